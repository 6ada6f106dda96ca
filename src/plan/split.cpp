#include "plan/split.h"

#include "base/parallel.h"

namespace ebb {
namespace {

constexpr int none = Program::none;
// A step whose operands are no larger than this for the whole batch runs from cache as it is.
constexpr double cached_bytes = 4 << 20;
// Each thread takes whole items, with scratch that is sized for all threads. Many threads would need too
// much.
constexpr int most_threads = 8;

double bytes_of(const Program& program, int slot) {
  return static_cast<double>(program.slots[slot].layout().bytes());
}

// Whether the primitive treats each position of axis 0 alone, given operands that all have that axis.
bool keeps_items_apart(const Program& program, const Program::Step& step) {
  const Primitive& kind = step.primitive;
  const auto is_constant = [&](int slot) { return program.slots[slot].is_constant(); };
  const int rank = program.slots[step.outputs[0]].layout().shape.rank();
  const auto has_same_rank_or_repeats = [&](int slot) {
    const Shape& shape = program.slots[slot].layout().shape;
    return is_constant(slot) ? shape.rank() < rank || shape[0] == 1 : shape.rank() == rank;
  };
  const bool alike = std::ranges::all_of(step.inputs, has_same_rank_or_repeats);
  if (kind.get_if<primitive::Map>() != nullptr) return alike;
  if (is_constant(step.inputs[0])) return false;
  if (kind.get_if<primitive::Conv>() != nullptr) {
    return is_constant(step.inputs[1]) &&
           std::all_of(step.inputs.begin() + 2, step.inputs.end(), has_same_rank_or_repeats);
  }
  if (const auto* concat = kind.get_if<primitive::Concat>()) {
    return concat->axis != 0 && std::ranges::none_of(step.inputs, is_constant);
  }
  if (const auto* reduce = kind.get_if<primitive::Reduce>())
    return reduce->axes.empty() || reduce->axes[0] != 0;
  if (const auto* transpose = kind.get_if<primitive::Transpose>()) return transpose->axes[0] == 0;
  if (const auto* slice = kind.get_if<primitive::Slice>()) return slice->step[0] == 1;
  return kind.get_if<primitive::Pool>() != nullptr || kind.get_if<primitive::Cast>() != nullptr ||
         kind.get_if<primitive::Pad>() != nullptr || kind.get_if<primitive::Reshape>() != nullptr;
}

bool is_separable(const Program& program, const Program::Step& step, int64_t items) {
  const auto has_batch = [&](int slot) {
    const Shape& shape = program.slots[slot].layout().shape;
    return program.slots[slot].is_constant() || (shape.rank() > 0 && shape[0] == items);
  };
  const auto is_constant = [&](int slot) { return program.slots[slot].is_constant(); };
  return !std::ranges::all_of(step.inputs, is_constant) && std::ranges::all_of(step.inputs, has_batch) &&
         std::ranges::all_of(step.outputs, has_batch) && keeps_items_apart(program, step);
}

// The number of steps for which splitting saves the most memory traffic.
size_t best_cut(const Program& program, int64_t items) {
  std::vector<int> unread;
  unread.reserve(program.slots.size());
  for (const Program::Slot& slot : program.slots) unread.push_back(slot.readers);
  double saved = 0;
  double live = 0;
  double best_saved = 0;
  size_t best = 0;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const Program::Step& step = program.steps[index];
    if (step.removed) continue;
    if (!is_separable(program, step, items)) break;
    double activations = bytes_of(program, step.outputs[0]);
    double weights = 0;
    live += activations;
    for (const int slot : step.inputs) {
      (program.slots[slot].is_constant() ? weights : activations) += bytes_of(program, slot);
      if (--unread[slot] == 0 && program.slots[slot].producer != none) live -= bytes_of(program, slot);
    }
    const bool moves_nothing =
        step.primitive.is_view() || step.primitive.get_if<primitive::Concat>() != nullptr;
    if (!moves_nothing && activations > cached_bytes) saved += activations;
    saved -= weights * static_cast<double>(items - 1);
    // What crosses the cut is copied to row-major order, and back.
    if (const double net = saved - 4 * live; net > best_saved)
      std::tie(best_saved, best) = std::pair(net, index + 1);
  }
  return best;
}

void shrink_to_one_item(Program& head) {
  for (Program::Slot& slot : head.slots) {
    Layout& layout = slot.tensor.layout;
    if (!slot.is_constant() && layout.shape.rank() > 0) layout.shape[0] = 1;
  }
  for (Program::Step& step : head.steps) {
    if (step.removed) continue;
    if (auto* reshape = step.primitive.get_if<primitive::Reshape>()) reshape->shape[0] = 1;
    if (auto* slice = step.primitive.get_if<primitive::Slice>()) slice->shape[0] = 1;
  }
}

}  // namespace

std::optional<BatchSplit> split_batch(Program& program) {
  const auto first = std::ranges::find(program.steps, false, &Program::Step::removed);
  if (first == program.steps.end() || program.pause != none || thread_count() > most_threads)
    return std::nullopt;
  const Shape& shape = program.slots[first->outputs[0]].layout().shape;
  const int64_t items = shape.rank() > 0 ? shape[0] : 0;
  const size_t cut = items > 1 ? best_cut(program, items) : 0;
  if (cut == 0) return std::nullopt;

  BatchSplit split{{.slots = program.slots}, items};
  split.head.steps.reserve(cut);
  for (Program::Step& step : std::span(program.steps).first(cut)) {
    split.head.steps.push_back(std::exchange(step, {.primitive = primitive::Cast{}, .removed = true}));
  }
  program.count_readers();
  for (const Program::Slot& slot : program.slots) {
    split.first_joined_input = std::max(split.first_joined_input, slot.input + 1);
  }
  for (int index = 0; index < static_cast<int>(program.slots.size()); ++index) {
    Program::Slot& slot = program.slots[index];
    if (slot.readers == 0 || slot.producer == none || std::cmp_greater_equal(slot.producer, cut)) continue;
    slot.tensor.layout = Layout::row_major(slot.layout());
    slot.input = split.first_joined_input + static_cast<int>(split.head.outputs.size());
    slot.producer = none;
    split.head.outputs.push_back(index);
  }
  shrink_to_one_item(split.head);
  return split;
}

}  // namespace ebb
