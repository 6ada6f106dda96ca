// All the memory that the library keeps only in the hope of reusing it.
#pragma once

#include "memory/page_cache.h"
#include "memory/slab.h"

namespace ebb {

// Unmaps it, and ends the thread that would have done so later. The library must not be unloaded without
// this.
inline void release_spare_memory() noexcept {
  page_cache::empty();
  slab::trim();
}

}  // namespace ebb
