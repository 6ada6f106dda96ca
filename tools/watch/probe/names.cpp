#include "probe/names.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace ebb::watch::probe {
namespace {

struct Entry {
  uint32_t position;
  uint32_t module;  // if the text is the path of one
};

constexpr size_t entry_count = size_t{1} << 16;
constinit std::array<Entry, entry_count> entries{};
constinit size_t used_entries = 0;
constinit std::array<char, 512> program_path{};

uint64_t hash_of(std::string_view text) {
  uint64_t hash = text.size();
  for (size_t at = 0; at < text.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof word, text.size() - at));
    hash = mix(hash ^ word);
  }
  return mix(hash);
}

// Needs the lock. Null if the table is full.
Entry* entry_of(std::string_view text) {
  size_t slot = hash_of(text) >> 48U;
  for (; entries[slot].position != 0; slot = (slot + 1) % entry_count) {
    if (text == &tables->text[entries[slot].position]) return &entries[slot];
  }
  if (used_entries >= entry_count / 4 * 3 || tables->text_size + text.size() >= shared::text_bytes) {
    tables->ran_out_of_names.set(true);
    return nullptr;
  }
  ++used_entries;
  entries[slot].position = tables->text_size;
  std::memcpy(&tables->text[tables->text_size], text.data(), text.size());
  tables->text_size += text.size() + 1;
  return &entries[slot];
}

}  // namespace

uint32_t intern(std::string_view text) {
  const Lock lock;
  const Entry* entry = entry_of(text);
  return entry != nullptr ? entry->position : 0;
}

#if __GLIBC_PREREQ(2, 35)

Module find_module(const void* address) {
  dl_find_object found{};
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  return {reinterpret_cast<uintptr_t>(found.dlfo_map_start), reinterpret_cast<uintptr_t>(found.dlfo_map_end),
          found.dlfo_link_map->l_addr, found.dlfo_link_map->l_name};
}

#else

Module find_module(const void* address) {
  struct Search {
    const void* address;
    Module found;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        for (int i = 0; i < info->dlpi_phnum; ++i) {
          const auto& segment = info->dlpi_phdr[i];
          const uintptr_t start = info->dlpi_addr + segment.p_vaddr;
          const Module module{start, start + segment.p_memsz, info->dlpi_addr, info->dlpi_name};
          if (segment.p_type == PT_LOAD && module.holds(wanted.address)) wanted.found = module;
        }
        return wanted.found.path != nullptr ? 1 : 0;
      },
      &search);
  return search.found;
}

#endif

uint32_t index_of(const Module& module) {
  Text path;
  if (module.path[0] == '\0') {
    path << program_path.data();
  } else {
    std::array<char, 400> folder{};
    if (module.path[0] != '/' && getcwd(folder.data(), folder.size()) != nullptr)
      path << folder.data() << '/';
    path << module.path;
  }

  const Lock lock;
  Entry* entry = entry_of(path.view());
  if (entry == nullptr) return 0;
  if (const uint32_t count = tables->module_count; entry->module == 0 && count < shared::most_modules) {
    tables->modules[count] = entry->position;
    entry->module = count;
    tables->module_count = count + 1;
  }
  return entry->module;
}

void start_names(shared::Tables& fresh) {
  fresh.text_size = 1;
  fresh.module_count = 1;
  if (readlink("/proc/self/exe", program_path.data(), program_path.size() - 1) <= 0) program_path[0] = '?';
}

}  // namespace ebb::watch::probe
