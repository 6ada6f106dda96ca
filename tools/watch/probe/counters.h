// The exact count of the bytes that malloc has handed out.
#pragma once

#include "probe/probe.h"

namespace ebb::watch::probe {

void count_slowly(bool in_arena, int64_t bytes);

inline void count(bool in_arena, int64_t bytes) {
  if (self.counter == nullptr) return count_slowly(in_arena, bytes);
  (in_arena ? self.counter->arena_bytes : self.counter->mapped_bytes).add(bytes);
}

// Before `tables` is set.
void start_counting(shared::Tables& fresh);
// The first is for the parent. The second is for the child, whose only thread is the caller.
void gather_counts_before_fork();
void resume_counting_after_fork(shared::Tables& fresh);

}  // namespace ebb::watch::probe
