#include "ops/numpy_mode.h"

#include <atomic>
#include <utility>

namespace ebb {
namespace {

constexpr int no_override = -1;

constinit std::atomic<bool> on_everywhere = false;
constinit thread_local bool on_here = false;
constinit thread_local int overridden = no_override;

}  // namespace

NumpyMode numpy_mode() {
  if (overridden != no_override) return static_cast<NumpyMode>(overridden);
  if (on_everywhere.load(std::memory_order_relaxed)) return NumpyMode::all_threads;
  return on_here ? NumpyMode::this_thread : NumpyMode::off;
}

NumpyMode set_numpy_mode(NumpyMode mode) {
  const NumpyMode previous = numpy_mode();
  on_here = mode != NumpyMode::off;
  // MXNet quirk: switching off on any thread ends the mode for all.
  if (mode != NumpyMode::this_thread) on_everywhere = on_here;
  return previous;
}

NumpyModeScope::NumpyModeScope(bool on) : outer_(std::exchange(overridden, int{on})) {}

NumpyModeScope::~NumpyModeScope() { overridden = outer_; }

}  // namespace ebb
