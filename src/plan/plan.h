// A program compiled for one set of input shapes: a list of kernels, and where their operands lie.
#pragma once

#include <atomic>

#include "base/error.h"
#include "plan/recorder.h"
#include "plan/schedule.h"
#include "plan/split.h"

namespace ebb {

struct Graph;

// An error in a kernel, with the origin of its step.
struct StepError : Error {
  StepError(const Error& error, int step_origin) : Error(error), origin(step_origin) {}
  int origin;
};

// Immutable, so any number of threads may run one plan, each in its own Frame.
class Plan {
 public:
  // The memory of one run. All but the key lie on the plan's device.
  struct Frame {
    std::byte* arena;                 // arena_bytes()
    std::span<const Tensor> inputs;   // row-major
    std::span<const Tensor> outputs;  // row-major
    RandomKey* key = nullptr;         // if is_random()
    std::byte* scratch = nullptr;  // if given, scratch_bytes(), and the arena needs only activation_bytes()
    std::atomic<double>* seconds = nullptr;  // if given, each step adds its time to its own element
    const Graph* graph = nullptr;  // if given, the steps' origins are its items, which name them in a profile
  };

  struct Operand {
    Layout layout;
    Schedule::Space space;
    int index;  // of the input, the output, or the constant's storage
    int64_t offset;
    int64_t item_bytes = 0;  // how far it moves with each item of a split batch
  };

  struct Step {
    Primitive primitive;
    Kernel kernel;
    SmallVector<int, 6> inputs;  // into operands()
    SmallVector<int, 2> outputs;
    const std::byte* packed = nullptr;
    int origin = Program::none;
  };

  // Fuses and lays out what the recorder holds, selects kernels, and packs weights that the cache lacks.
  Plan(Recorder& recorder, std::span<const Value> outputs, ConstantCache& constants);

  const Device& device() const { return device_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Operand>& operands() const { return operands_; }
  const std::vector<TensorType>& output_types() const { return output_types_; }
  // Activations, then the largest scratch.
  size_t arena_bytes() const { return scratch_offset_ + scratch_bytes_; }
  size_t activation_bytes() const { return scratch_offset_; }
  size_t scratch_bytes() const { return scratch_bytes_; }
  size_t packed_bytes() const;
  // The number of steps before the recorder's pause, or of all steps.
  size_t pause() const { return pause_; }
  const void* notes() const { return notes_.get(); }
  bool is_random() const { return is_random_; }
  double operation_count(const Step& step) const;

  // The first steps may take a batch one item at a time. They then all run with the last of them, and this is
  // the number of items. For other steps it is 1.
  int64_t repeats(const Step& step) const { return &step < steps_.data() + head_steps_ ? items_ : 1; }

  // Throws a StepError.
  void run(const Step& step, const Frame& frame) const;

 private:
  // Where a step finds the memory that is not its frame's alone.
  struct Turn {
    std::byte* lane = nullptr;
    std::byte* scratch = nullptr;
    int64_t item = 0;
    int threads = 1;  // that take turns of their own meanwhile
  };

  // Returns the bytes of arena that its steps need.
  size_t add_program(Program& program, ConstantCache& constants);
  void add_split_program(BatchSplit& split, Program& rest, ConstantCache& constants);
  void add_step(Program& program, const Schedule& schedule, Program::Step& step, ConstantCache& constants,
                std::vector<int>& operand_of_slot);
  int add_operand(const Program& program, const Schedule& schedule, int slot);
  View view(int operand, const Frame& frame, const Turn& turn) const;
  void run_once(const Step& step, const Frame& frame, const Turn& turn) const;
  void run_head(const Frame& frame) const;

  const Device& device_;
  std::vector<Step> steps_;
  std::vector<Operand> operands_;
  std::vector<TensorType> output_types_;
  std::vector<std::shared_ptr<Storage>> constants_;
  Retained retained_;
  std::shared_ptr<const void> notes_;
  size_t pause_ = 0;
  size_t head_steps_ = 0;
  int64_t items_ = 1;
  size_t lanes_offset_ = 0;
  size_t lane_scratch_offset_ = 0;
  size_t lane_bytes_ = 0;
  size_t scratch_offset_ = 0;
  size_t scratch_bytes_ = 0;
  bool is_random_ = false;
};

}  // namespace ebb
