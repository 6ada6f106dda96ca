// Adds up the gradients that reach one value.
#pragma once

#include <vector>

#include "trace/tape.h"

namespace ebb {

class GradientSum {
 public:
  void add(Value gradient);
  // The gradient of a slice of the value. Slices that tile it cost one concatenation, however many they are.
  void add_part(const TapeNode::Part& part, Value gradient);
  // Empty if nothing was added.
  Value take();

 private:
  // A run of positions along `axis_`, whole along the other axes.
  struct Band {
    int64_t start;
    Value gradient;
  };

  void join_bands();

  Value total_;
  std::vector<Band> bands_;
  int axis_ = 0;
  int64_t extent_ = 0;
  int64_t covered_ = 0;
};

}  // namespace ebb
