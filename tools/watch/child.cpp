#include "child.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "io/file.h"
#include "tables.h"

namespace ebb::watch {
namespace {

namespace fs = std::filesystem;

// The loader splits LD_PRELOAD at spaces and colons, so a path with one is given through a descriptor that
// stays open in the watcher.
std::string find_probe() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& place :
       {folder, folder.parent_path() / EBB_LIBRARY_FOLDER, folder.parent_path() / "lib"}) {
    std::string path = place / EBB_PROBE_NAME;
    if (access(path.c_str(), R_OK) != 0) continue;
    if (path.find_first_of(" :") == std::string::npos) return path;
    return text("/proc/{}/fd/{}", getpid(), open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }
  fail("there is no {} in {} or in ../lib", EBB_PROBE_NAME, quote_path(folder.native()));
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with_probe(const std::string& address) {
  const std::string address_prefix = text("{}=", shared::address_variable);
  std::vector<std::string> entries = {"LD_PRELOAD=" + find_probe(), address_prefix + address};
  for (char** given = environ; *given != nullptr; ++given) {
    const std::string entry = *given;
    if (entry.starts_with("LD_PRELOAD=")) {
      entries[0] += ":" + entry.substr(entry.find('=') + 1);
    } else if (!entry.starts_with(address_prefix)) {
      entries.push_back(entry);
    }
  }
  return entries;
}

}  // namespace

Child::Child(const std::vector<std::string>& command, const std::string& address, const sigset_t& mask) {
  std::vector<std::string> words = command;
  std::vector<std::string> entries = environment_with_probe(address);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(entries);

  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe: {}", std::strerror(errno));
  const Descriptor reader(ends[0]);
  // Children are not reaped for a parent that ignores this, and then have no status to pass on.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  pid_ = fork();
  if (pid_ == 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execvpe(arguments[0], arguments.data(), environment.data());
    const int error = errno;
    _exit(write(ends[1], &error, sizeof error) > 0 ? 127 : 126);
  }
  int error = errno;
  close(ends[1]);
  if (pid_ > 0 && read(reader.number(), &error, sizeof error) <= 0) return;
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
  throw LaunchError{error == ENOENT ? 127 : 126,
                    text("cannot run {}: {}", quote_path(command[0]), std::strerror(error))};
}

std::optional<int> Child::status() {
  if (int found = 0; !status_ && waitpid(pid_, &found, WNOHANG) == pid_) status_ = found;
  return status_;
}

std::string ending_text(int status) {
  if (WIFEXITED(status)) return text("exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "killed by SIGKILL, as when memory runs out";
  return text("ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

int pass_on(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  return 128 + signal;
}

}  // namespace ebb::watch
