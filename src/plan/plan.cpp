#include "plan/plan.h"

#include <unordered_set>

#include "base/parallel.h"
#include "plan/fuse.h"
#include "plan/recompute.h"
#include "tensor/execute.h"

namespace ebb {

using Space = Schedule::Space;

Plan::Plan(Recorder& recorder, std::span<const Value> outputs, ConstantCache& constants)
    : device_(constants.device()) {
  for (const Value& output : outputs) output_types_.push_back(output.type());
  Program& program = recorder.finish(outputs);
  fuse(program, recorder);
  if (program.pause != Program::none) recompute_cheap_values(program);
  if (program.segments > 1) recompute_segments(program, program.segments);
  is_random_ = program.key != Program::none;
  notes_ = std::move(program.notes);
  steps_.reserve(program.steps.size());
  // A GPU wants the whole batch at once.
  if (std::optional<BatchSplit> split = device_.location().is_host() ? split_batch(program) : std::nullopt) {
    add_split_program(*split, program, constants);
  } else {
    scratch_offset_ = add_program(program, constants);
  }
}

size_t Plan::add_program(Program& program, ConstantCache& constants) {
  Schedule schedule = assign_layouts(program, constants);
  place_concatenations(program, schedule);
  assign_offsets(program, schedule);
  std::ranges::move(program.retained, std::back_inserter(retained_));
  operands_.reserve(operands_.size() + schedule.buffers.size());
  std::vector<int> operand_of_slot(program.slots.size(), Program::none);
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    add_step(program, schedule, *schedule.steps[index].step, constants, operand_of_slot);
    if (index < schedule.pause) pause_ = steps_.size();
  }
  return schedule.arena_bytes;
}

// The arena starts with the head's outputs for all items. The lanes follow, and later the rest's activations.
void Plan::add_split_program(BatchSplit& split, Program& rest, ConstantCache& constants) {
  const auto aligned = [](size_t bytes) { return static_cast<size_t>(round_up(bytes, Block::alignment)); };
  items_ = split.items;
  std::vector<size_t> input_bytes(split.first_joined_input);
  for (const Program::Slot& slot : split.head.slots) {
    if (slot.input != Program::none) input_bytes[slot.input] = slot.layout().bytes();
  }
  std::vector<size_t> joined_offsets;
  std::vector<size_t> joined_bytes;
  for (const int slot : split.head.outputs) {
    joined_offsets.push_back(lanes_offset_);
    joined_bytes.push_back(split.head.slots[slot].layout().bytes());
    lanes_offset_ += aligned(items_ * joined_bytes.back());
  }
  const auto move_to_joined = [&](Operand& operand, int index) {
    operand.space = Space::arena;
    operand.offset += joined_offsets[index];
  };

  lane_scratch_offset_ = add_program(split.head, constants);
  lane_bytes_ = aligned(lane_scratch_offset_ + std::exchange(scratch_bytes_, 0));
  head_steps_ = steps_.size();
  const size_t head_operands = operands_.size();
  for (Operand& operand : operands_) {
    if (operand.space == Space::arena) operand.space = Space::lane;
    if (operand.space == Space::input) operand.item_bytes = input_bytes[operand.index];
    if (operand.space != Space::output) continue;
    operand.item_bytes = joined_bytes[operand.index];
    move_to_joined(operand, operand.index);
  }

  const size_t rest_bytes = add_program(rest, constants);
  for (Operand& operand : std::span(operands_).subspan(head_operands)) {
    if (operand.space == Space::arena) operand.offset += lanes_offset_;
    if (operand.space == Space::input && operand.index >= split.first_joined_input) {
      move_to_joined(operand, operand.index - split.first_joined_input);
    }
  }
  const size_t lanes = items_ >= thread_count() ? thread_count() : 1;
  scratch_offset_ = lanes_offset_ + std::max(lanes * lane_bytes_, rest_bytes);
}

void Plan::add_step(Program& program, const Schedule& schedule, Program::Step& step, ConstantCache& constants,
                    std::vector<int>& operand_of_slot) {
  SmallVector<const Layout*, 2> outputs;
  for (const int slot : step.outputs) outputs.push_back(&program.slots[slot].layout());
  const auto is_empty = [](const Layout* layout) { return layout->shape.elements() == 0; };
  if (std::all_of(outputs.begin(), outputs.end(), is_empty)) return;

  const StepInputs inputs(program, step);
  const Kernel kernel = constants.device().select({step.primitive, inputs.layouts, outputs, inputs.constant});
  const std::byte* packed = nullptr;
  if (kernel.packing.input >= 0) {
    const Tensor& source = program.slots[step.inputs[kernel.packing.input]].tensor;
    if (source) packed = constants.packed(step.primitive, kernel, source, retained_).data();
  }
  scratch_bytes_ =
      std::max(scratch_bytes_, packed != nullptr ? kernel.scratch_bytes : scratch_with_packing(kernel));

  const auto to_operand = [&](int& slot) {
    if (operand_of_slot[slot] == Program::none) operand_of_slot[slot] = add_operand(program, schedule, slot);
    slot = operand_of_slot[slot];
  };
  std::for_each(step.inputs.begin(), step.inputs.end(), to_operand);
  std::for_each(step.outputs.begin(), step.outputs.end(), to_operand);
  steps_.push_back({std::move(step.primitive), kernel, std::move(step.inputs), std::move(step.outputs),
                    packed, step.origin});
}

int Plan::add_operand(const Program& program, const Schedule& schedule, int slot) {
  const Tensor& tensor = program.slots[slot].tensor;
  const auto [root, offset] = schedule.root(schedule.places[slot].buffer);
  const Schedule::Buffer& buffer = schedule.buffers[root];
  const int index = tensor ? static_cast<int>(constants_.size()) : buffer.index;
  if (tensor) constants_.push_back(tensor.storage);
  operands_.push_back({tensor.layout, buffer.space, index, buffer.offset + offset + tensor.offset});
  return static_cast<int>(operands_.size()) - 1;
}

size_t Plan::packed_bytes() const {
  std::unordered_set<const std::byte*> seen;
  size_t bytes = 0;
  for (const Step& step : steps_) {
    if (step.packed != nullptr && seen.insert(step.packed).second) bytes += step.kernel.packing.bytes;
  }
  return bytes;
}

double Plan::operation_count(const Step& step) const {
  SmallVector<const Layout*, 6> inputs;
  for (const int operand : step.inputs) inputs.push_back(&operands_[operand].layout);
  return static_cast<double>(repeats(step)) *
         ebb::operation_count(step.primitive, inputs, operands_[step.outputs[0]].layout);
}

}  // namespace ebb
