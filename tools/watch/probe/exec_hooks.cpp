// Keeps the probe in the programs that this one starts, even if it clears the environment or sets LD_PRELOAD.
// These run in the child of a vfork, so they use only the stack.

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cstring>
#include <string_view>

#include "probe/hooks.h"
#include "probe/names.h"

namespace ebb::watch::probe {
namespace {

using Strings = char* const*;
using Exec = int(const char*, Strings, Strings);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Strings,
                  Strings);

constexpr std::string_view preload_prefix = "LD_PRELOAD=";
constexpr std::string_view address_name = shared::address_variable;

constinit std::array<char, address_name.size() + 2 * shared::word_length + 2> address_entry{};
constinit const char* probe_path = nullptr;
constinit Exec* next_execve = nullptr;
constinit Exec* next_execvpe = nullptr;
constinit Spawn* next_spawn = nullptr;
constinit Spawn* next_spawnp = nullptr;

template <class Start>
int with_probe(Strings given, const Start& start) {
  size_t count = 0;
  const char* preloaded = "";
  bool has_address = false;
  for (; given != nullptr && given[count] != nullptr; ++count) {
    const std::string_view entry = given[count];
    if (entry.starts_with(preload_prefix)) preloaded = given[count] + preload_prefix.size();
    has_address |= entry.starts_with({address_entry.data(), address_name.size() + 1});
  }
  if (probe_path == nullptr) return start(given);
  const bool has_probe = std::strncmp(preloaded, probe_path, std::strlen(probe_path)) == 0;
  constexpr size_t most = 4096;
  if ((has_address && has_probe) || count > most || std::strlen(preloaded) > most) return start(given);

  auto** entries = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  char** end = entries;
  for (size_t i = 0; i < count; ++i) {
    if (has_probe || !std::string_view(given[i]).starts_with(preload_prefix)) *end++ = given[i];
  }
  if (!has_probe) {
    *end = static_cast<char*>(
        alloca(preload_prefix.size() + std::strlen(probe_path) + std::strlen(preloaded) + 2));
    char* at = stpcpy(stpcpy(*end++, "LD_PRELOAD="), probe_path);
    if (*preloaded != '\0') stpcpy(stpcpy(at, ":"), preloaded);
  }
  if (!has_address) *end++ = address_entry.data();
  *end = nullptr;
  return start(entries);
}

int exec(Exec* next, const char* program, Strings arguments, Strings environment) {
  return with_probe(environment, [&](Strings entries) { return next(program, arguments, entries); });
}

}  // namespace

void remember_environment(const char* address) {
  stpcpy(stpcpy(stpcpy(address_entry.data(), shared::address_variable), "="), address);
  probe_path = find_module(reinterpret_cast<const void*>(&remember_environment)).path;
  next_of(next_execve, "execve");
  next_of(next_execvpe, "execvpe");
  next_of(next_spawn, "posix_spawn");
  next_of(next_spawnp, "posix_spawnp");
}

}  // namespace ebb::watch::probe

using namespace ebb::watch::probe;

EBB_EXPORT int execve(const char* path, char* const arguments[], char* const environment[]) noexcept {
  return exec(next_of(next_execve, "execve"), path, arguments, environment);
}

EBB_EXPORT int execv(const char* path, char* const arguments[]) noexcept {
  return exec(next_of(next_execve, "execve"), path, arguments, environ);
}

EBB_EXPORT int execvpe(const char* name, char* const arguments[], char* const environment[]) noexcept {
  return exec(next_of(next_execvpe, "execvpe"), name, arguments, environment);
}

EBB_EXPORT int execvp(const char* name, char* const arguments[]) noexcept {
  return exec(next_of(next_execvpe, "execvpe"), name, arguments, environ);
}

EBB_EXPORT int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, char* const arguments[],
                           char* const environment[]) {
  return with_probe(environment, [&](Strings entries) {
    return next_of(next_spawn, "posix_spawn")(child, path, actions, attributes, arguments, entries);
  });
}

EBB_EXPORT int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const arguments[],
                            char* const environment[]) {
  return with_probe(environment, [&](Strings entries) {
    return next_of(next_spawnp, "posix_spawnp")(child, name, actions, attributes, arguments, entries);
  });
}
