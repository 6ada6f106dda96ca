#include "observe/symbols.h"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "io/file.h"
#include "observe/proc.h"

namespace ebb::watch {
namespace {

constexpr size_t most_open_modules = 512;

// Not blocking, in case the target names a pipe.
Descriptor open_module(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

// Only a privileged watcher may do this.
Descriptor open_deleted(const std::string& path, int pid) {
  std::istringstream maps(proc::read(pid, "maps"));
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(path + " (deleted)")) {
      return open_module(text("/proc/{}/map_files/{}", pid, line.substr(0, line.find(' '))));
    }
  }
  return Descriptor();
}

std::string demangled(std::string name) {
  name = name.substr(0, name.find('@'));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain != nullptr ? plain.get() : name;
}

}  // namespace

class Symbols::Module {
 public:
  Module(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  void name(NativeFrame& frame) {
    if (session_ == nullptr) load();
    if (module_ == nullptr) return;
    const auto next = std::ranges::upper_bound(functions_, frame.offset, {}, &Function::start);
    // In a stripped module, the nearest name may be that of some other function.
    if (next != functions_.begin() && frame.offset < next[-1].end) frame.function = demangled(next[-1].name);
    // Its lines tell nobody anything, and unpacking them takes longer than all the rest of a report.
    if (path_.ends_with("/libc.so.6")) return;
    int number = 0;
    Dwfl_Line* line = dwfl_module_getsrc(module_, frame.offset);
    const char* file =
        line != nullptr ? dwfl_lineinfo(line, nullptr, &number, nullptr, nullptr, nullptr) : nullptr;
    if (file == nullptr || number <= 0) return;
    const std::string_view source = file;
    frame.source = text("{}:{}", source.substr(source.rfind('/') + 1), number);
  }

 private:
  struct Function {
    uint64_t start;
    uint64_t end;
    const char* name;
  };

  void load() {
    // libdw would ask these servers for debug information, and a report must not wait on the network.
    unsetenv("DEBUGINFOD_URLS");
    static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_standard_find_debuginfo};
    session_.reset(dwfl_begin(&callbacks));
    if (session_ == nullptr || file_.number() < 0) return;
    const int copy = dup(file_.number());
    module_ = dwfl_report_elf(session_.get(), path_.c_str(), path_.c_str(), copy, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module_ == nullptr) {
      close(copy);
      return;
    }
    // libdw's own search reads the whole table for every address.
    for (int i = 0, count = dwfl_module_getsymtab(module_); i < count; ++i) {
      GElf_Sym symbol{};
      GElf_Addr start = 0;
      const char* name = dwfl_module_getsym_info(module_, i, &symbol, &start, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
        functions_.push_back({start, start + symbol.st_size, name});
      }
    }
    // Of several names for one function, the last is used: make that the shortest, such as "strdup".
    std::ranges::sort(functions_, [](const Function& a, const Function& b) {
      return a.start != b.start ? a.start < b.start
                                : std::string_view(a.name).size() > std::string_view(b.name).size();
    });
  }

  std::string path_;
  Descriptor file_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::vector<Function> functions_;
};

Symbols::Symbols() = default;
Symbols::~Symbols() = default;

void Symbols::keep(const std::string& path, int pid) {
  if (modules_.contains(path) || modules_.size() >= most_open_modules) return;
  Descriptor file = open_module(path);
  if (file.number() < 0) file = open_deleted(path, pid);
  if (file.number() >= 0) modules_[path] = std::make_unique<Module>(path, std::move(file));
}

void Symbols::name(NativeFrame& frame) {
  if (frame.module.empty()) return;
  std::unique_ptr<Module>& module = modules_[frame.module];
  if (module == nullptr) module = std::make_unique<Module>(frame.module, open_module(frame.module));
  module->name(frame);
}

}  // namespace ebb::watch
