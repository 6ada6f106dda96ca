// Recorded primitives, on their way to becoming a plan.
#pragma once

#include <vector>

#include "plan/constants.h"

namespace ebb {

struct Program {
  static constexpr int none = -1;

  // One value. It is a constant, an input, or the output of a step.
  struct Slot {
    Tensor tensor;  // only a constant has storage; the others have no strides until layouts are assigned
    int input = none;
    int producer = none;
    int readers = 0;  // steps and outputs, counting repeats

    const Layout& layout() const { return tensor.layout; }
    bool is_constant() const { return static_cast<bool>(tensor); }
  };

  struct Step {
    Primitive primitive;
    SmallVector<int, 6> inputs;
    SmallVector<int, 2> outputs;
    int origin = none;  // the caller's number for the operator that this came from
    bool removed = false;
  };

  std::vector<Slot> slots;
  std::vector<Step> steps;  // each after the producers of its inputs
  std::vector<int> outputs;
  int key = none;  // the slot of the random key, which each run supplies
  // A run may stop before step `pause`, with the first `early_outputs` complete, and go on later.
  int pause = none;
  size_t early_outputs = 0;
  int segments = 1;  // for recompute_segments()
  Retained retained;
  std::shared_ptr<const void> notes;

  // Also removes the steps that the outputs do not need.
  void count_readers();

  int add_slot(Slot slot) {
    slots.push_back(std::move(slot));
    return static_cast<int>(slots.size()) - 1;
  }
};

// A step's inputs as a device is asked about them. Valid until a slot is added.
struct StepInputs {
  SmallVector<const Layout*, 6> layouts;
  uint32_t constant = 0;

  StepInputs(const Program& program, const Program::Step& step) {
    for (const int slot : step.inputs) {
      if (layouts.size() < 32 && program.slots[slot].is_constant()) constant |= 1U << layouts.size();
      layouts.push_back(&program.slots[slot].layout());
    }
  }
};

}  // namespace ebb
