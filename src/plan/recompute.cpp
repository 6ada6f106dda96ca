#include "plan/recompute.h"

#include <set>

#include "plan/formulas.h"

namespace ebb {
namespace {

constexpr int none = Program::none;
using Marks = std::vector<bool>;  // by slot

// The results of the first part that the second reads, other than the program's outputs.
Marks kept_slots(const Program& program) {
  Marks kept(program.slots.size());
  for (const Program::Step& step : std::span(program.steps).subspan(program.pause)) {
    if (step.removed) continue;
    for (const int slot : step.inputs) {
      const int producer = program.slots[slot].producer;
      if (producer != none && producer < program.pause) kept[slot] = true;
    }
  }
  for (const int slot : program.outputs) kept[slot] = false;
  return kept;
}

// Has the second part read copies of the dropped slots, each computed just before it is first needed.
class Recomputation {
 public:
  Recomputation(Program& program, Marks dropped)
      : program_(program), dropped_(std::move(dropped)), copies_(dropped_.size(), none) {}

  void apply() {
    std::vector<Program::Step> later(std::make_move_iterator(program_.steps.begin() + program_.pause),
                                     std::make_move_iterator(program_.steps.end()));
    program_.steps.erase(program_.steps.begin() + program_.pause, program_.steps.end());
    for (Program::Step& step : later) {
      if (step.removed) continue;
      for (const int index : missing_steps(step)) add_copy(index);
      append(std::move(step));
    }
    program_.count_readers();
  }

 private:
  // The steps of the first part that must run again before this one can.
  std::set<int> missing_steps(const Program::Step& step) const {
    std::set<int> missing;
    std::vector<int> open(step.inputs.begin(), step.inputs.end());
    while (!open.empty()) {
      const int slot = open.back();
      open.pop_back();
      const int producer = program_.slots[slot].producer;
      if (!dropped_[slot] || copies_[slot] != none || !missing.insert(producer).second) continue;
      open.insert(open.end(), program_.steps[producer].inputs.begin(), program_.steps[producer].inputs.end());
    }
    return missing;
  }

  void add_copy(int index) {
    Program::Step copy = program_.steps[index];
    for (int& slot : copy.outputs) slot = copies_[slot] = program_.add_slot(program_.slots[slot]);
    append(std::move(copy));
  }

  void append(Program::Step step) {
    for (int& slot : step.inputs) {
      if (dropped_[slot]) slot = copies_[slot];
    }
    for (const int slot : step.outputs)
      program_.slots[slot].producer = static_cast<int>(program_.steps.size());
    program_.steps.push_back(std::move(step));
  }

  Program& program_;
  Marks dropped_;
  std::vector<int> copies_;
};

// For each step of the first part, its segment.
std::vector<int> cut(const Program& program, const Marks& kept, int count) {
  std::vector<double> before;
  double total = 0;
  for (const Program::Step& step : std::span(program.steps).first(program.pause)) {
    before.push_back(total);
    for (const int slot : step.outputs) {
      if (!step.removed && kept[slot]) total += static_cast<double>(program.slots[slot].layout().bytes());
    }
  }
  std::vector<int> segments;
  segments.reserve(before.size());
  for (const double bytes : before) segments.push_back(static_cast<int>(bytes * count / (total + 1)));
  return segments;
}

}  // namespace

void recompute_cheap_values(Program& program) {
  const Marks kept = kept_slots(program);
  Marks dropped(kept.size());
  for (int slot = 0; slot < static_cast<int>(kept.size()); ++slot) {
    const Program::Step* map = kept[slot] ? producing_map(program, slot) : nullptr;
    if (map == nullptr || !is_cheap(*map)) continue;
    // With two large operands, as in a residual sum, reading them costs more than the result's memory is
    // worth.
    const auto is_big = [&](int operand) { return is_large(program, operand, slot); };
    const int* source = std::ranges::find_if(map->inputs, is_big);
    dropped[slot] = std::ranges::count_if(map->inputs, is_big) == 1 && !dropped[*source] &&
                    (kept[*source] || program.slots[*source].producer == none);
  }
  for (Program::Step& step : std::span(program.steps).subspan(program.pause)) {
    for (size_t position = 0; !step.removed && position < step.inputs.size();) {
      const int slot = step.inputs[position];
      const bool inlined =
          dropped[slot] && can_inline(program, step, slot) && inline_map(program, step, slot);
      position = inlined ? 0 : position + 1;
    }
  }
  Recomputation(program, std::move(dropped)).apply();
}

void recompute_segments(Program& program, int count) {
  const Marks kept = kept_slots(program);
  const std::vector<int> segments = cut(program, kept, count);
  size_t kept_bytes = 0;
  size_t kept_count = 1;
  for (size_t slot = 0; slot < kept.size(); ++slot) {
    kept_bytes += kept[slot] ? program.slots[slot].layout().bytes() : 0;
    kept_count += kept[slot] ? 1 : 0;
  }
  // Statistics and the like take a pass over a large array to compute, and no room to keep.
  const size_t negligible = kept_bytes / kept_count / 16;

  Marks dropped(kept.size());
  for (int index = 0; index < program.pause; ++index) {
    const Program::Step& step = program.steps[index];
    if (step.removed) continue;
    for (const int slot : step.outputs) {
      dropped[slot] = segments[index] < segments.back() && program.slots[slot].layout().bytes() > negligible;
    }
    for (const int slot : step.inputs) {
      if (dropped[slot] && segments[program.slots[slot].producer] != segments[index]) dropped[slot] = false;
    }
  }
  for (const int slot : program.outputs) dropped[slot] = false;
  Recomputation(program, std::move(dropped)).apply();
}

}  // namespace ebb
