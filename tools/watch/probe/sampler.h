// Chooses which allocations to record, and records them with their stacks.
#pragma once

#include <bit>

#include "probe/samples.h"

namespace ebb::watch::probe {

// `shift` is the one that it was chosen under, and `weight_shift` gives what it stands for.
void record(shared::Stratum& stratum, unsigned shift, unsigned weight_shift, shared::Source source,
            const void* start, size_t bytes);

// Steps of 8 bytes up to 128, and then four to each doubling.
constexpr uint64_t size_class(size_t bytes) {
  if (bytes <= 128) return (bytes + 7) / 8;
  const auto top = static_cast<unsigned>(std::bit_width(bytes));
  return uint64_t{4} * top + (bytes >> (top - 3) & 3U);
}

inline shared::Stratum& stratum_of(size_t bytes, const void* caller) {
  const uint64_t hash = mix(reinterpret_cast<uintptr_t>(caller) << 8U | size_class(bytes));
  return tables->strata[(hash >> 40U) % shared::stratum_count];
}

// This runs for every allocation.
[[gnu::always_inline]] inline void consider(shared::Source source, const void* start, size_t bytes,
                                            const void* caller) {
  if (tables == nullptr) return;
  shared::Stratum& stratum = stratum_of(bytes, caller);
  if (const unsigned shift = stratum.shift.get() & 31U; wins(shift)) [[unlikely]] {
    record(stratum, shift, shift, source, start, bytes);
  }
}

// For what realloc or mremap has made of a block, whose sample was detached before. `start` is null if it is
// gone.
void consider_resized(shared::Source source, const void* start, size_t bytes, const void* caller,
                      std::optional<Sample> earlier);

void start_sampler();

}  // namespace ebb::watch::probe
