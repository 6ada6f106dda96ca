#include "observe/residency.h"

#include <algorithm>
#include <charconv>

#include "tables.h"

namespace ebb::watch {
namespace {

struct Region {
  uint64_t start = 0;
  uint64_t end = 0;
  std::string_view access;
  std::string_view name;
  double resident = 0;

  uint64_t size() const { return end - start; }
  bool is_anonymous() const { return name.empty() || name.starts_with("[anon:"); }
  bool is_reserve() const { return is_anonymous() && access.starts_with("---"); }
};

std::string_view next_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
  return word;
}

uint64_t number_in(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

double bytes_after_colon(std::string_view line) {
  return 1024 * static_cast<double>(number_in(line.substr(line.find(':') + 1), 10));
}

std::vector<Region> parse(std::string_view smaps) {
  std::vector<Region> regions;
  while (!smaps.empty()) {
    std::string_view line = smaps.substr(0, smaps.find('\n'));
    smaps.remove_prefix(std::min(line.size() + 1, smaps.size()));
    if (line.empty()) continue;
    if (line[0] >= 'A' && line[0] <= 'Z') {
      const bool counts = line.starts_with("Rss:") || line.starts_with("Swap:");
      if (counts && !regions.empty()) regions.back().resident += bytes_after_colon(line);
      continue;
    }
    const std::string_view range = next_word(line);
    Region& region =
        regions.emplace_back(number_in(range, 16), number_in(range.substr(range.find('-') + 1), 16));
    region.access = next_word(line);
    for (int skipped = 0; skipped < 3; ++skipped) next_word(line);
    region.name = line;
  }
  return regions;
}

// glibc reserves 64 MiB on such a boundary for each of a thread's heaps, and opens it from the start.
bool is_thread_arena(const Region& region, const Region* next) {
  constexpr uint64_t size = uint64_t{64} << 20;
  if (!region.is_anonymous() || !region.access.starts_with("rw-") || region.start % size != 0) return false;
  return region.end % size == 0 || (next != nullptr && next->start == region.end && next->is_reserve() &&
                                    next->end % size == 0 && next->size() < size);
}

// A thread's stack lies just above its guard.
bool is_stack(const Region& region, const Region* previous) {
  if (region.name.starts_with("[stack")) return true;
  return region.is_anonymous() && region.access.starts_with("rw") && previous != nullptr &&
         previous->end == region.start && previous->is_reserve() && previous->size() <= 128 << 10;
}

bool is_shared_memory(std::string_view name) {
  return name.starts_with("/dev/zero") || name.starts_with("/dev/shm/") || name.starts_with("/memfd:") ||
         name.starts_with("/SYSV") || name.starts_with("[anon_shmem");
}

// With compressed references the heap lies below 32 GiB, where the kernel puts nothing unasked. Otherwise it
// is the largest stretch of anonymous mappings.
std::pair<uint64_t, uint64_t> find_java_heap(const std::vector<Region>& regions) {
  constexpr uint64_t low_end = uint64_t{32} << 30;
  std::pair<uint64_t, uint64_t> best;
  std::pair<uint64_t, uint64_t> stretch;
  const auto size = [](std::pair<uint64_t, uint64_t> range) { return range.second - range.first; };
  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    if (region.start >= low_end && size(best) >= 8 << 20 && best.first < low_end) return {0, low_end};
    if (region.name.starts_with("/memfd:java_heap")) return {};
    if (!region.is_anonymous()) continue;
    const bool ends_stretch =
        region.start >= low_end && (is_stack(region, i > 0 ? &regions[i - 1] : nullptr) ||
                                    (region.size() < 64 << 20 && region.is_reserve()));
    if (ends_stretch) continue;
    stretch = {region.start == stretch.second ? stretch.first : region.start, region.end};
    if (size(stretch) > size(best)) best = stretch;
  }
  return best;
}

}  // namespace

Residency residency_from_smaps(std::string_view smaps, uint64_t private_start, uint64_t private_end) {
  const std::vector<Region> regions = parse(smaps);
  Residency result;
  result.is_jvm = std::ranges::any_of(
      regions, [](const Region& region) { return region.name.find("/libjvm.so") != std::string_view::npos; });
  const auto [java_start, java_end] =
      result.is_jvm ? find_java_heap(regions) : std::pair<uint64_t, uint64_t>();

  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    const Region* previous = i > 0 ? &regions[i - 1] : nullptr;
    const Region* next = i + 1 < regions.size() ? &regions[i + 1] : nullptr;
    double resident = region.resident;
    if (region.name.find(shared::mapping_name) != std::string_view::npos) {
      result.has_probe = true;
      continue;
    }
    // The kernel may have joined the private tables to a mapping of the program's.
    if (region.is_anonymous() && region.start < private_end && region.end > private_start) {
      const uint64_t overlap = std::min(region.end, private_end) - std::max(region.start, private_start);
      resident = std::max(resident - static_cast<double>(overlap), 0.0);
    }

    if (region.name == "[heap]") {
      result.main_arena += resident;
    } else if (region.name.starts_with("/memfd:java_heap") ||
               (region.is_anonymous() && region.start >= java_start && region.end <= java_end)) {
      result.java_heap += resident;
    } else if (is_thread_arena(region, next)) {
      result.thread_arenas += resident;
    } else if (is_stack(region, previous)) {
      result.stacks += resident;
    } else if (region.is_anonymous() && region.access.starts_with("rwx") && result.is_jvm) {
      result.generated_code += resident;
    } else if (region.is_anonymous() && next != nullptr && next->name == "[heap]") {
      result.static_data += resident;
    } else if (region.is_anonymous() || is_shared_memory(region.name)) {
      result.anonymous += resident;
    } else {
      result.files += resident;
    }
  }
  return result;
}

Residency residency_from_status(std::string_view status) {
  const auto field = [&](std::string_view name) {
    const size_t at = status.find(name);
    return at == std::string_view::npos ? 0 : bytes_after_colon(status.substr(at));
  };
  return {.anonymous = field("\nRssAnon:") + field("\nRssShmem:") + field("\nVmSwap:"),
          .files = field("\nRssFile:")};
}

Parts split(const Residency& residency, const std::optional<Allocated>& allocated) {
  Parts parts{};
  const auto part = [&](Part which) -> double& { return parts[static_cast<size_t>(which)]; };
  part(Part::heap) = residency.main_arena + residency.thread_arenas;
  part(Part::mappings) = residency.anonymous;
  part(Part::java_heap) = residency.java_heap;
  part(Part::runtime) = residency.generated_code;
  part(Part::stacks) = residency.stacks;
  part(Part::files) = residency.files;
  part(Part::other) = residency.static_data;
  if (!allocated) return parts;

  const auto move = [&](Part from, Part to, double bytes) {
    bytes = std::clamp(bytes, 0.0, part(from));
    part(from) -= bytes;
    part(to) += bytes;
  };
  move(Part::heap, Part::slack, part(Part::heap) - allocated->in_arenas);
  move(Part::mappings, Part::heap, allocated->in_large_blocks);
  if (residency.is_jvm) move(Part::mappings, Part::runtime, part(Part::mappings) - allocated->in_mappings);
  move(Part::slack, Part::mappings, allocated->through_brk);
  return parts;
}

}  // namespace ebb::watch
