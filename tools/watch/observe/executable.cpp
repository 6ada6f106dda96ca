#include "observe/executable.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "io/file.h"

namespace ebb::watch {
namespace {

std::string obstacle_in_elf(const Descriptor& file) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ, nullptr), elf_end);
  size_t count = 0;
  if (elf == nullptr || elf_kind(elf.get()) != ELF_K_ELF || elf_getphdrnum(elf.get(), &count) != 0) return {};
  if (gelf_getclass(elf.get()) != ELFCLASS64) return "is a 32-bit program";
  for (size_t i = 0; i < count; ++i) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf.get(), static_cast<int>(i), &segment) == nullptr || segment.p_type != PT_INTERP)
      continue;
    std::array<char, 128> loader{};
    const ssize_t size =
        pread(file.number(), loader.data(), loader.size() - 1, static_cast<off_t>(segment.p_offset));
    const bool is_musl =
        size > 0 && std::string_view(loader.data()).find("ld-musl") != std::string_view::npos;
    return is_musl ? "is linked with musl, not glibc" : "";
  }
  return "is statically linked";
}

}  // namespace

std::string obstacle_to_probe(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) return "is setuid";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) return "is setgid";
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)
    return "has capabilities";
  return obstacle_in_elf(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
}

std::string find_on_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string file = text("{}/{}", folder.empty() ? "." : folder, name);
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

}  // namespace ebb::watch
