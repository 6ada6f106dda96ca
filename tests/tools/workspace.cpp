#include "workspace.h"

#include <rapidjson/reader.h>
#include <sys/wait.h>

#include <filesystem>
#include <map>

#include "ebb/files.h"

namespace ebb::cli {
namespace {

// Records the text of every value under its JSON pointer. RapidJSON finds these methods by name.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
class Flattener : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Flattener> {
 public:
  bool Null() { return add("null"); }
  bool Bool(bool truth) { return add(truth ? "true" : "false"); }
  bool RawNumber(const char* digits, unsigned size, bool) { return add({digits, size}); }
  bool String(const char* string, unsigned size, bool) { return add({string, size}, "\""); }
  bool Key(const char* string, unsigned size, bool) {
    open_.back().key.assign(string, size);
    return true;
  }
  bool StartObject() { return open("{"); }
  bool StartArray() { return open("["); }
  bool EndObject(unsigned) { return close('}'); }
  bool EndArray(unsigned) { return close(']'); }

  std::map<std::string, std::string> values;

 private:
  struct Container {
    std::string contents;
    std::string key;  // empty in an array
    int count = 0;
  };

  bool open(const char* bracket) {
    open_.push_back({bracket});
    return true;
  }
  bool close(char bracket) {
    const std::string contents = open_.back().contents + bracket;
    open_.pop_back();
    return add(contents);
  }
  bool add(const std::string& value, const char* quotes = "") {
    std::string pointer;
    for (const Container& outer : open_)
      pointer += "/" + (outer.key.empty() ? text("{}", outer.count) : outer.key);
    values[pointer] = value;
    if (open_.empty()) return true;
    Container& parent = open_.back();
    if (parent.count++ > 0) parent.contents += ',';
    parent.contents +=
        text("{0}{1}{2}{1}", parent.key.empty() ? "" : text("\"{}\":", parent.key), quotes, value);
    return true;
  }

  std::vector<Container> open_;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

}  // namespace

std::string Finished::at(const std::string& pointer) const {
  constexpr unsigned flags = rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  Flattener flat;
  rapidjson::StringStream stream(out.c_str());
  if (rapidjson::Reader().Parse<flags>(stream, flat).IsError()) return "not JSON: " + out + err;
  return flat.values.contains(pointer) ? flat.values[pointer] : "nothing at " + pointer;
}

void Workspace::SetUp() {
  folder_ = testing::TempDir() + "ebb test XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  std::filesystem::create_directory_symlink(demo_folder, path("demo"));
}

void Workspace::TearDown() { std::filesystem::remove_all(folder_); }

void Workspace::write(const std::string& name, std::string_view contents) const {
  write_file(path(name), contents);
}

std::string Workspace::read(const std::string& name) const { return read_file(path(name)); }

Finished Workspace::ebb(const std::string& arguments, const std::string& environment) const {
  const std::string line =
      text("cd '{}' && {} '{}' {} >stdout 2>stderr", folder_, environment, EBB_PROGRAM, arguments);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("stdout"), read("stderr")};
}

}  // namespace ebb::cli
