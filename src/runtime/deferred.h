// Work that has to wait for other processes. The call that asks for it returns at once, and it is done, in
// order, when an array that it writes is next named. A step may call the host, so this is for the start of a
// C function only.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "runtime/array.h"

namespace ebb::deferred {

bool has_work();
// `step` writes the `destinations`.
void add(std::function<void()> step, std::span<const Array> destinations = {});

// If a step fails, the rest are dropped. Within a step these do nothing.
void finish_for(const Array& array);
void finish_all();

}  // namespace ebb::deferred
