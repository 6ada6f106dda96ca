// What the profiler records, and how its names are made safe to write.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace ebb::profile {

// All times are nanoseconds of this clock.
inline int64_t now() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

struct Duration {
  std::string_view domain;
  std::string_view name;
  int64_t start;
  int64_t end;
  std::string_view node = {};
  std::string_view kernel = {};
  // Not 0 for a duration that need not nest in the others of its thread. It then has a track by this number.
  uint64_t track = 0;
};

struct Count {
  std::string_view domain;
  std::string_view name;
  int64_t value;
};

struct Marker {
  std::string_view domain;
  std::string_view name;
  char scope;  // 'g' for global, 'p' for the process, 't' for the thread
};

// The domain whose counts are bytes.
inline constexpr std::string_view memory_domain = "Device Storage";

inline constexpr size_t longest_name = 256;

// Valid UTF-8 of at most longest_name bytes. A byte that is no part of a character becomes U+FFFD.
std::string clean_name(std::string_view name);

// Appends the clean name as a JSON string.
void append_quoted(std::string& json, std::string_view name);

}  // namespace ebb::profile
