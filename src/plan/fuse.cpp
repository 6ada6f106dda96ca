#include "plan/fuse.h"

#include "plan/epilogue.h"
#include "plan/formulas.h"

namespace ebb {
namespace {

bool fuse_into_contraction(Program& program, Recorder& recorder, Program::Step& map) {
  const Layout& result = program.slots[map.outputs[0]].layout();
  if (result.dtype != DType::float32) return false;
  // Of two candidates take the later, whose operands are the more likely to be in cache.
  int latest = Program::none;
  for (const int slot : map.inputs) {
    const Program::Slot& value = program.slots[slot];
    if (value.producer > latest && value.readers == 1 && value.layout().shape == result.shape &&
        has_epilogue(program.steps[value.producer].primitive)) {
      latest = value.producer;
    }
  }
  return latest != Program::none && absorb_into_epilogue(program, recorder, program.steps[latest], map);
}

void join_maps(Program& program, Program::Step& reader) {
  for (size_t position = 0; position < reader.inputs.size();) {
    const int slot = reader.inputs[position];
    const bool joined = program.slots[slot].readers == 1 && producing_map(program, slot) != nullptr &&
                        can_inline(program, reader, slot) && inline_map(program, reader, slot);
    position = joined ? 0 : position + 1;
  }
}

// Whether evaluating the slot's map in each of its readers moves fewer bytes than storing it would.
bool is_better_repeated(Program& program, int slot, std::span<const int> readers) {
  const int producer = program.slots[slot].producer;
  const auto& operands = program.steps[producer].inputs;
  const auto is_big = [&](int operand) { return is_large(program, operand, slot); };
  int64_t saved = std::ranges::count_if(operands, is_big) + 1;
  for (const int index : readers) {
    const Program::Step& reader = program.steps[index];
    // Operands must not be kept through the pause for this.
    if (!can_inline(program, reader, slot) || (index < program.pause) != (producer < program.pause)) {
      return false;
    }
    saved += 1 - std::ranges::count_if(operands, [&](int operand) {
               return is_big(operand) && std::ranges::find(reader.inputs, operand) == reader.inputs.end();
             });
  }
  return saved > 0;
}

void repeat_shared_maps(Program& program) {
  constexpr int most_readers = 3;
  std::vector<SmallVector<int, most_readers>> readers;
  for (int index = 0; index < static_cast<int>(program.steps.size()); ++index) {
    if (program.steps[index].removed) continue;
    for (const int slot : program.steps[index].inputs) {
      const int count = program.slots[slot].readers;
      const Program::Step* map = count > 1 && count <= most_readers ? producing_map(program, slot) : nullptr;
      if (map == nullptr || !is_cheap(*map)) continue;
      readers.resize(program.slots.size());
      readers[slot].push_back(index);
    }
  }
  // A map gains readers only when a later one is inlined, so these lists are still whole when they are used.
  for (int slot = 0; slot < static_cast<int>(readers.size()); ++slot) {
    const auto& list = readers[slot];
    if (list.empty() || std::cmp_not_equal(list.size(), program.slots[slot].readers) ||
        std::ranges::adjacent_find(list) != list.end() || !is_better_repeated(program, slot, list)) {
      continue;
    }
    for (const int index : list) inline_map(program, program.steps[index], slot);
  }
}

}  // namespace

void fuse(Program& program, Recorder& recorder) {
  for (Program::Step& step : program.steps) {
    if (step.removed) continue;
    const bool is_map = step.primitive.get_if<primitive::Map>() != nullptr;
    if (is_map && fuse_into_contraction(program, recorder, step)) continue;
    if (is_map || step.primitive.get_if<primitive::CrossSums>() != nullptr) join_maps(program, step);
  }
  repeat_shared_maps(program);
}

}  // namespace ebb
