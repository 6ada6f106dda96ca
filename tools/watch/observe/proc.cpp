#include "observe/proc.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <sstream>

#include "io/file.h"

namespace ebb::watch::proc {
namespace {

template <class Visit>
void for_each_entry(const std::string& folder, const Visit& visit) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    visit(entry->path());
  }
}

}  // namespace

std::string read(int pid, std::string_view name) {
  const Descriptor file(open(text("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string contents;
  std::array<char, 1 << 14> buffer;
  for (ssize_t size = 0; (size = ::read(file.number(), buffer.data(), buffer.size())) > 0;) {
    contents.append(buffer.data(), size);
  }
  return contents;
}

std::optional<Status> status(int pid) {
  const std::string line = read(pid, "stat");
  // The name before it may hold anything, brackets and spaces included.
  const size_t name_end = line.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  std::istringstream fields(line.substr(name_end + 1));
  Status result;
  char state = 0;
  std::string skipped;
  fields >> state >> result.parent;
  for (int field = 5; field < 20; ++field) fields >> skipped;
  fields >> result.threads >> skipped >> result.start_time;
  // A process whose first thread alone has ended is a zombie too.
  if (!fields || state == 'X' || (state == 'Z' && result.threads <= 1)) return std::nullopt;
  return result;
}

std::string command(int pid) {
  std::string words = read(pid, "cmdline");
  words.erase(words.find_last_not_of('\0') + 1);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

int count_descriptors(int pid) {
  int count = 0;
  for_each_entry(text("/proc/{}/fd", pid), [&](const std::filesystem::path&) { ++count; });
  return count;
}

std::vector<int> descendants(std::vector<int> ancestors) {
  std::multimap<int, int> children;
  for_each_entry("/proc", [&](const std::filesystem::path& path) {
    const auto pid = static_cast<int>(std::strtol(path.filename().c_str(), nullptr, 10));
    if (pid <= 0 || std::ranges::find(ancestors, pid) != ancestors.end()) return;
    if (const std::optional<Status> found = status(pid)) children.emplace(found->parent, pid);
  });
  const size_t given = ancestors.size();
  for (size_t i = 0; i < ancestors.size(); ++i) {
    while (const auto child = children.extract(ancestors[i])) ancestors.push_back(child.mapped());
  }
  return {ancestors.begin() + static_cast<ptrdiff_t>(given), ancestors.end()};
}

}  // namespace ebb::watch::proc
