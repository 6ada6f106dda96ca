// MXNet's switch between its two conventions for shapes.
#pragma once

namespace ebb {

// Numbered as in the C API.
enum class NumpyMode : int { off, this_thread, all_threads };

NumpyMode numpy_mode();
// Returns the previous mode.
NumpyMode set_numpy_mode(NumpyMode mode);

// Whether an extent of 0 and a rank of 0 are real, as in NumPy. Otherwise both mean "unknown".
inline bool numpy_shapes() { return numpy_mode() != NumpyMode::off; }

// Overrides the mode on this thread, for work that must not depend on what the caller has set.
class NumpyModeScope {
 public:
  explicit NumpyModeScope(bool on);
  ~NumpyModeScope();
  NumpyModeScope(const NumpyModeScope&) = delete;
  NumpyModeScope& operator=(const NumpyModeScope&) = delete;

 private:
  int outer_;
};

}  // namespace ebb
