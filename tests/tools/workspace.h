// A scratch folder for each test, and a way to run ebb in it.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.h"

namespace ebb::cli {

inline constexpr const char* demo_folder = EBB_SOURCE_DIR "/examples/demo";

struct Finished {
  int status = 0;
  std::string out;
  std::string err;

  // The value at a JSON pointer into `out`: a string's contents, or any other value as JSON.
  std::string at(const std::string& pointer) const;
};

// The folder's name has a space. In it, "demo" links to the demo's folder.
class Workspace : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void write(const std::string& name, std::string_view contents = "") const;
  std::string read(const std::string& name) const;
  // Both arguments go to a shell.
  Finished ebb(const std::string& arguments, const std::string& environment = "") const;

 private:
  std::string folder_;
};

inline auto fails_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace ebb::cli
