// Chooses each value's strides and buffer.
#include <map>

#include "plan/schedule.h"

namespace ebb {
namespace {

using Space = Schedule::Space;

class LayoutPass {
 public:
  LayoutPass(Program& program, ConstantCache& constants) : program_(program), constants_(constants) {
    schedule_.places.resize(program.slots.size());
    schedule_.buffers.reserve(program.steps.size());
    schedule_.steps.reserve(program.steps.size());
  }

  Schedule run() {
    const std::span steps = program_.steps;
    const bool pauses = program_.pause != Program::none;
    const size_t pause = pauses ? program_.pause : steps.size();
    const size_t early = pauses ? program_.early_outputs : program_.outputs.size();
    add_part(steps.first(pause), 0, early);
    schedule_.pause = schedule_.steps.size();
    add_part(steps.subspan(pause), early, program_.outputs.size());
    return std::move(schedule_);
  }

 private:
  void add_part(std::span<Program::Step> steps, size_t first_output, size_t end_output) {
    for (Program::Step& step : steps) {
      if (step.removed) continue;
      for (const int slot : step.inputs) place_source(slot);
      step.primitive.is_view() ? add_view(step) : add_kernel(step);
    }
    for (size_t index = first_output; index < end_output; ++index) add_output(static_cast<int>(index));
  }

  Tensor& tensor(int slot) { return program_.slots[slot].tensor; }

  int add_buffer(Schedule::Buffer buffer) {
    schedule_.buffers.push_back(buffer);
    return static_cast<int>(schedule_.buffers.size()) - 1;
  }

  int add_slot(Tensor value) {
    schedule_.places.emplace_back();
    return program_.add_slot({std::move(value)});
  }

  // Constants and inputs get their buffers when they are first read.
  void place_source(int slot) {
    if (schedule_.places[slot].buffer != Schedule::none) return;
    const Program::Slot& value = program_.slots[slot];
    const Space space = value.is_constant()    ? Space::constant
                        : slot == program_.key ? Space::key
                                               : Space::input;
    schedule_.places[slot].buffer = add_buffer({space, value.input});
  }

  void place_result(int slot, Layout layout, Order order) {
    schedule_.places[slot] = {add_buffer({.bytes = layout.bytes()}), order != Order::row_major};
    tensor(slot).layout = std::move(layout);
  }

  int add_copy(int source, Order order, int origin) {
    const TensorType type = tensor(source).layout;
    const int slot = add_slot({});
    place_result(slot, layout_in_order(type, order), order);
    schedule_.copies.push_back(std::make_unique<Program::Step>(
        Program::Step{primitive::Cast{type.dtype}, {source}, {slot}, origin}));
    schedule_.steps.push_back({schedule_.copies.back().get()});
    return slot;
  }

  // The slot itself if it has `order`, and otherwise a copy, which later readers share.
  int in_order(int slot, Order order, int origin) {
    const Tensor& value = tensor(slot);
    if (!value.layout.has_order(order)) {
      const auto [found, is_new] = copies_.try_emplace({slot, order});
      if (is_new && value && ConstantCache::worth_keeping(value.bytes(), value.storage->size())) {
        found->second = add_slot(constants_.in_order(value, order, program_.retained));
        place_source(found->second);
      } else if (is_new) {
        found->second = add_copy(slot, order, origin);
      }
      slot = found->second;
    }
    if (order == Order::row_major) schedule_.places[slot].may_widen = false;
    return slot;
  }

  void add_view(const Program::Step& step) {
    int source = step.inputs[0];
    std::optional<ViewLayout> view = view_layout(step.primitive, tensor(source).layout);
    if (!view) {
      source = in_order(source, Order::row_major, step.origin);
      view = view_layout(step.primitive, tensor(source).layout);
    }
    schedule_.places[source].may_widen = false;
    schedule_.places[step.outputs[0]].buffer = schedule_.places[source].buffer;
    tensor(step.outputs[0]) = {tensor(source).storage, tensor(source).offset + view->offset,
                               std::move(view->layout)};
  }

  void add_kernel(Program::Step& step) {
    const StepInputs requested(program_, step);
    const Arrangement arrangement =
        constants_.device().arrange({step.primitive, requested.layouts, {}, requested.constant});
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      step.inputs[i] = in_order(step.inputs[i], arrangement.input(i), step.origin);
    }
    const StepInputs arranged(program_, step);
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const int slot = step.outputs[i];
      place_result(slot, output_layout(arrangement, i, tensor(slot).layout, arranged.layouts),
                   i == 0 ? arrangement.output : Order::row_major);
    }
    schedule_.steps.push_back({&step, arrangement.overwritable});
  }

  // A result that is already row-major is computed in the caller's array. Any other is copied there.
  void add_output(int index) {
    int slot = program_.outputs[index];
    place_source(slot);
    const bool in_arena = schedule_.buffers[schedule_.places[slot].buffer].space == Space::arena;
    if (!in_arena || !tensor(slot).layout.has_order(Order::row_major) ||
        !fills_buffer(program_, schedule_, slot)) {
      const int producer = program_.slots[slot].producer;
      slot = add_copy(slot, Order::row_major,
                      producer == Program::none ? producer : program_.steps[producer].origin);
    }
    Schedule::Buffer& buffer = schedule_.buffers[schedule_.places[slot].buffer];
    buffer.space = Space::output;
    buffer.index = index;
  }

  Program& program_;
  ConstantCache& constants_;
  Schedule schedule_;
  std::map<std::pair<int, Order>, int> copies_;
};

}  // namespace

Schedule assign_layouts(Program& program, ConstantCache& constants) {
  return LayoutPass(program, constants).run();
}

bool fills_buffer(const Program& program, const Schedule& schedule, int slot) {
  const Tensor& value = program.slots[slot].tensor;
  const Layout& layout = value.layout;
  if (value.offset != 0 || layout.bytes() != schedule.buffers[schedule.places[slot].buffer].bytes)
    return false;
  return layout.has_order(Order::row_major) || layout == Layout::like(layout, layout);
}

void place_concatenations(Program& program, Schedule& schedule) {
  // Backwards, so that a concatenation which is itself a part has its final strides before its own parts do.
  for (size_t index = schedule.steps.size(); index-- > 0;) {
    const Program::Step& step = *schedule.steps[index].step;
    const auto* concat = step.primitive.get_if<primitive::Concat>();
    if (concat == nullptr) continue;
    const Layout& whole = program.slots[step.outputs[0]].layout();
    const int64_t axis_bytes = whole.strides[concat->axis] * static_cast<int64_t>(size_of(whole.dtype));
    int64_t position = 0;
    for (const int slot : step.inputs) {
      Layout& layout = program.slots[slot].tensor.layout;
      const int64_t offset = position * axis_bytes;
      position += layout.shape[concat->axis];
      Schedule::Buffer& buffer = schedule.buffers[schedule.places[slot].buffer];
      if (buffer.space != Space::arena || buffer.parent != Schedule::none || buffer.bytes == 0 ||
          !fills_buffer(program, schedule, slot)) {
        continue;
      }
      const Layout part{layout, whole.strides};
      const bool widens = schedule.places[slot].may_widen && layout.has_order(Order::channels_last) &&
                          part.has_order(Order::channels_last);
      if (!widens && !(part == layout)) continue;
      layout = part;
      buffer.parent = schedule.places[step.outputs[0]].buffer;
      buffer.offset = offset;
    }
  }
}

}  // namespace ebb
