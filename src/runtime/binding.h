// Finds or makes the arrays that an executor is bound to.
#pragma once

#include <set>

#include "runtime/executor.h"

namespace ebb {

using NamedShapes = std::map<std::string, Shape, std::less<>>;
using NamedArrays = std::map<std::string, Array, std::less<>>;

// For the caller's own arrays, in the order of the symbol's arguments and of its auxiliary states. A gradient
// may be none.
std::vector<BoundVariable> bind_arrays(const Symbol& symbol, std::span<const Array> arguments,
                                       std::span<const Array> gradients,
                                       std::span<const GradientRequest> requests,
                                       std::span<const Array> states);

// What the arrays that are to be made should be like. Names that the graph lacks are ignored.
struct ArrayWishes {
  NamedShapes shapes;
  // Without these, each argument that has no type of its own is float32.
  std::optional<std::map<std::string, DType, std::less<>>> dtypes;
  std::map<std::string, StorageType, std::less<>> storages;  // in place of what the variables declare
  std::vector<GradientRequest> requests;                     // one for each argument

  // With `buffers`, the arguments in `parameters` and all auxiliary states are those of `sharing`, if there
  // is one. Each other array uses the buffer of its name, which is added or replaced if it is absent or too
  // small.
  NamedArrays* buffers = nullptr;
  std::set<std::string, std::less<>> parameters;
  const Executor* sharing = nullptr;
};

// New arrays hold zeros.
std::vector<BoundVariable> make_arrays(const Symbol& symbol, const ArrayWishes& wishes,
                                       const Placement& placement);

struct ReshapeRules {
  bool others_may_change = false;  // those variables whose shapes were not given
  bool may_grow = false;
};

// The executor's arrays under new shapes. Only one that has grown is a new array.
std::vector<BoundVariable> reshape_arrays(const Executor& executor, const NamedShapes& shapes,
                                          ReshapeRules rules);

}  // namespace ebb
