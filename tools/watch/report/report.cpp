#include "report/report.h"

#include <fmt/format.h>

#include <cmath>

namespace ebb::watch {

std::string_view to_string(Verdict verdict) {
  constexpr std::array names = {"flat", "retained", "inconclusive", "growing"};
  return names.at(static_cast<size_t>(verdict));
}

std::string_view to_string(Part part) {
  constexpr std::array<std::string_view, part_count> names = {
      "live heap", "allocator slack", "mappings", "Java heap", "JVM runtime", "stacks", "files", "other"};
  return names.at(static_cast<size_t>(part));
}

std::string_view to_string(Site::Kind kind) {
  constexpr std::array names = {"malloc", "mmap", "brk", "ebbnet"};
  return names.at(static_cast<size_t>(kind));
}

std::string size_text(double bytes) {
  if (std::abs(bytes) < 999.5) return fmt::format("{} B", std::lround(bytes));
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  bytes /= 1024;
  for (; std::abs(bytes) >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, std::abs(bytes) < 99.95 ? 1 : 0, units.at(unit));
}

std::string duration_text(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  if (seconds < 180) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace ebb::watch
