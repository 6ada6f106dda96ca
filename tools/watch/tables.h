// The memory that a probe shares with its watcher. The probe writes under a lock of its own. The watcher
// reads without one, and trusts no index that it finds here, since the target may have overwritten anything.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ebb::watch::shared {

// Holds a socket's abstract name, then a secret, each of `word_length` characters. A probe sends the secret
// to that socket, along with a descriptor of its tables.
inline constexpr char address_variable[] = "EBB_WATCH_ADDRESS";
inline constexpr size_t word_length = 32;
inline constexpr char mapping_name[] = "ebb-watch-tables";

inline constexpr size_t most_sites = 8192;
inline constexpr size_t native_depth = 48;
inline constexpr size_t managed_depth = 24;
inline constexpr size_t stratum_count = 2048;
inline constexpr size_t most_modules = 1024;
inline constexpr size_t most_java_frames = 16384;
inline constexpr size_t counter_count = 512;
inline constexpr size_t text_bytes = size_t{2} << 20;

// The first site has no stack. It inherits the blocks of those that the table had no room to keep.
inline constexpr uint32_t overflow_site = 0;

// A value that one side changes while the other reads it, with no order implied.
template <class T>
class Relaxed {
 public:
  T get() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }
  // For a value with one writer at a time, or one that may lose an update.
  void add(T amount) { set(get() + amount); }
  void add_atomically(T amount) { value_.fetch_add(amount, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_{};
};

enum class Source : uint8_t { malloc, mapping, file_mapping, brk, ledger };

enum class Allocator : uint8_t {
  glibc,
  library,   // another, in a shared library that the probe passes calls on to
  built_in,  // the program defines malloc itself, so the probe never sees it called
};

// A place in the code: a module's index, and an offset within it.
constexpr uint64_t place(uint64_t module, uint64_t offset) { return module << 48U | offset; }
constexpr size_t module_of(uint64_t place) { return place >> 48U; }
constexpr uint64_t offset_of(uint64_t place) { return place & ((uint64_t{1} << 48U) - 1); }

// A managed frame is the position of its text, or with this bit an index into `java_frames`.
inline constexpr uint32_t java_frame_bit = 1U << 31U;

// Both stacks start at the allocation, and what they do not use is zero.
struct Stack {
  std::array<uint64_t, native_depth> native;
  std::array<uint32_t, managed_depth> managed;
  uint16_t native_count;
  uint16_t managed_count;
  Source source;

  bool operator==(const Stack&) const = default;
};

// Estimates of what one stack holds. A block that was sampled with chance p counts as 1/p blocks.
struct Holding {
  // Odd while the site is in use, and raised each time that it is taken or given up.
  std::atomic<uint32_t> generation;
  Relaxed<int64_t> bytes;
  Relaxed<int64_t> blocks;
  Relaxed<double> variance;   // of `bytes`, from the sampling
  Relaxed<uint16_t> stratum;  // of its last sample
};

// Allocations of a like size from one caller. Each is sampled with a chance of 2^-shift, so that a busy
// stratum cannot crowd out a quiet one. The probe raises the shift, and the watcher lowers it.
struct Stratum {
  Relaxed<uint8_t> shift;
  Relaxed<uint8_t> favour;    // counts down from when one of its sites last grew
  Relaxed<uint16_t> samples;  // since the shift last changed
  Relaxed<uint32_t> bytes;    // of the last sample
};

// The quota is larger where blocks are large, since missing one costs more, and where they have been
// surviving.
inline unsigned quota_for(unsigned quota, const Stratum& stratum) {
  for (uint64_t size = 64; size < stratum.bytes.get() && size <= 1024; size *= 4) quota *= 2;
  return stratum.favour.get() > 0 ? 4 * quota + 64 : quota;
}

// The sums over all counters are exact. A thread has one to itself, but the first is shared.
struct alignas(64) Counter {
  Relaxed<int64_t> arena_bytes;   // blocks that glibc keeps in its heaps
  Relaxed<int64_t> mapped_bytes;  // other blocks from malloc
};

struct Tables {
  Allocator allocator;
  // The probe's private tables, which are no part of the program's memory.
  uint64_t private_start;
  uint64_t private_end;

  Relaxed<uint16_t> quota;         // the samples after which a stratum's shift rises
  Relaxed<uint64_t> nanoseconds;   // spent in sampling
  Relaxed<bool> ran_out_of_names;  // some frames have no text
  Relaxed<bool> has_unknown_python;
  Relaxed<bool> has_java_frames;

  std::atomic<uint32_t> site_count;
  std::atomic<uint32_t> module_count;
  uint32_t text_size;

  alignas(64) std::array<Stratum, stratum_count> strata;
  std::array<Counter, counter_count> counters;
  std::array<Holding, most_sites> holdings;
  std::array<Stack, most_sites> stacks;
  // These two hold positions in `text`. A Java frame's is zero until its name has been looked up.
  std::array<uint32_t, most_modules> modules;
  std::array<std::atomic<uint32_t>, most_java_frames> java_frames;
  std::array<char, text_bytes> text;  // strings that end in a zero; the first is empty
};

}  // namespace ebb::watch::shared
