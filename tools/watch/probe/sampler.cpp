#include "probe/sampler.h"

#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "probe/managed.h"
#include "probe/names.h"
#include "probe/samples.h"

namespace ebb::watch::probe {
namespace {

using shared::Source;

constinit Module own_module;
constinit uintptr_t loader_bias = 0;

struct Walk {
  shared::Stack stack{};
  Module module;
  uint32_t module_index = 0;
  bool in_loader = false;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  // Within the call, since what follows it may belong to another line or function.
  const uintptr_t address = _Unwind_GetIP(context) - 1;
  if (own_module.holds(address)) return _URC_NO_REASON;
  if (!walk.module.holds(address)) {
    walk.module = find_module(reinterpret_cast<const void*>(address));
    // Code that a compiler made at run time moves as it is recompiled, which would split a site.
    if (walk.module.path == nullptr) return _URC_END_OF_STACK;
    walk.module_index = index_of(walk.module);
    walk.in_loader |= loader_bias != 0 && walk.module.bias == loader_bias;
  }
  walk.stack.native[walk.stack.native_count++] = shared::place(walk.module_index, address - walk.module.bias);
  return walk.stack.native_count < shared::native_depth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint64_t nanoseconds_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

void spend_quota(shared::Stratum& stratum, unsigned shift, size_t bytes) {
  stratum.bytes.set(static_cast<uint32_t>(std::min<size_t>(bytes, UINT32_MAX)));
  stratum.samples.add(1);
  const unsigned quota = shared::quota_for(tables->quota.get(), stratum);
  if (stratum.samples.get() < quota || shift == 31) return;
  stratum.shift.set(shift + 1);
  stratum.samples.set(quota / 4);
}

// Needs the lock.
void keep(Source source, const void* start, Sample sample) {
  if (source == Source::malloc || source == Source::ledger) {
    blocks::add(start, sample);
  } else {
    ranges::add(reinterpret_cast<uintptr_t>(start), sample);
  }
}

}  // namespace

void record(shared::Stratum& stratum, unsigned shift, unsigned weight_shift, Source source, const void* start,
            size_t bytes) {
  if (self.busy || self.locked || bytes == 0 || bytes >> 42U != 0) return;
  self.busy = true;
  const int error = errno;
  const uint64_t began = nanoseconds_now();
  spend_quota(stratum, shift, bytes);

  Walk walk;
  walk.stack.source = source;
  _Unwind_Backtrace(add_frame, &walk);
  // The loader allocates halfway through changing thread-local storage, which the runtimes would read.
  if (!walk.in_loader) {
    python::add_frames(walk.stack);
    java::add_frames(walk.stack);
  }

  {
    const Lock lock;
    const Sample sample{.bytes = bytes, .site = sites::site_of(walk.stack), .shift = weight_shift};
    tables->holdings[sample.site].stratum.set(static_cast<uint16_t>(&stratum - tables->strata.data()));
    keep(source, start, sample);
    // Anything longer was spent waiting for a core.
    tables->nanoseconds.add(std::min<uint64_t>(nanoseconds_now() - began, 200'000));
  }
  errno = error;
  self.busy = false;
}

// Choosing afresh each time would make one growing buffer flicker between nothing and many times its size. So
// a sampled block stays sampled. Its weight halves, as does that of a newly chosen one, which keeps the
// expected total, until it stands for itself alone.
void consider_resized(Source source, const void* start, size_t bytes, const void* caller,
                      std::optional<Sample> earlier) {
  if (tables == nullptr) return;
  shared::Stratum& stratum = stratum_of(bytes, caller);
  const unsigned shift = stratum.shift.get() & 31U;
  const unsigned weight_shift = std::max<unsigned>(earlier ? earlier->shift : shift, 1) - 1;
  const bool chosen = start != nullptr && wins(shift);
  if (chosen) record(stratum, shift, weight_shift, source, start, bytes);
  if (!earlier) return;
  const Lock lock;
  if (start != nullptr && !chosen)
    keep(source, start, {.bytes = bytes, .site = earlier->site, .shift = weight_shift});
  sites::debit(*earlier);
}

void start_sampler() {
  own_module = find_module(reinterpret_cast<const void*>(&start_sampler));
  loader_bias = getauxval(AT_BASE);
}

}  // namespace ebb::watch::probe
