// Lays buffers out in the arena.
#include "plan/schedule.h"

namespace ebb {
namespace {

// Hands out ranges of an arena that grows as far as it must.
class RangeAllocator {
 public:
  int64_t allocate(int64_t bytes) {
    Gap* best = nullptr;
    for (Gap& gap : gaps_) {
      if (gap.size() >= bytes && (best == nullptr || gap.size() < best->size())) best = &gap;
    }
    if (best == nullptr) {
      const bool ends_in_gap = !gaps_.empty() && gaps_.back().end == top_;
      const int64_t start = ends_in_gap ? gaps_.back().begin : top_;
      if (ends_in_gap) gaps_.pop_back();
      top_ = start + bytes;
      return start;
    }
    const int64_t start = std::exchange(best->begin, best->begin + bytes);
    if (best->size() == 0) gaps_.erase(best);
    return start;
  }

  void release(int64_t start, int64_t bytes) {
    const auto before = [](const Gap& gap, int64_t offset) { return gap.begin < offset; };
    Gap* next = std::lower_bound(gaps_.begin(), gaps_.end(), start, before);
    const bool joins_previous = next != gaps_.begin() && (next - 1)->end == start;
    const bool joins_next = next != gaps_.end() && next->begin == start + bytes;
    if (joins_previous) (next - 1)->end = joins_next ? next->end : start + bytes;
    if (joins_previous && joins_next) gaps_.erase(next);
    if (!joins_previous && joins_next) next->begin = start;
    if (!joins_previous && !joins_next) gaps_.insert(next, {start, start + bytes});
  }

  int64_t top() const { return top_; }

 private:
  struct Gap {
    int64_t begin;
    int64_t end;
    int64_t size() const { return end - begin; }
  };

  SmallVector<Gap, 16> gaps_;  // in order, and never adjacent
  int64_t top_ = 0;
};

// The steps from a root buffer's first write to its last use, both included.
struct Lifetime {
  int first = Schedule::none;
  int last = Schedule::none;
};

int root_of(const Schedule& schedule, int slot) { return schedule.root(schedule.places[slot].buffer).first; }

// Points every buffer straight at its root, so that a long chain of concatenations is walked once. A parent
// is made after its parts.
void flatten(Schedule& schedule) {
  for (size_t index = schedule.buffers.size(); index-- > 0;) {
    Schedule::Buffer& buffer = schedule.buffers[index];
    if (buffer.parent != Schedule::none)
      std::tie(buffer.parent, buffer.offset) = schedule.root(static_cast<int>(index));
  }
}

std::vector<Lifetime> find_lifetimes(const Schedule& schedule) {
  std::vector<Lifetime> lifetimes(schedule.buffers.size());
  for (int index = 0; index < static_cast<int>(schedule.steps.size()); ++index) {
    const Program::Step& step = *schedule.steps[index].step;
    for (const int slot : step.inputs) lifetimes[root_of(schedule, slot)].last = index;
    for (const int slot : step.outputs) {
      Lifetime& lifetime = lifetimes[root_of(schedule, slot)];
      if (lifetime.first == Schedule::none) lifetime.first = index;
      lifetime.last = index;
    }
  }
  return lifetimes;
}

// Lets a step write over an input that dies there, which keeps the working set in cache.
void reuse_dying_input(const Program& program, Schedule& schedule, std::vector<Lifetime>& lifetimes,
                       int index) {
  const auto [step, overwritable] = schedule.steps[index];
  const int target = schedule.places[step->outputs[0]].buffer;
  Schedule::Buffer& buffer = schedule.buffers[target];
  if (buffer.space != Schedule::Space::arena || buffer.parent != Schedule::none ||
      lifetimes[target].first != index) {
    return;
  }
  for (size_t i = 0; i < std::min<size_t>(step->inputs.size(), 32); ++i) {
    const int slot = step->inputs[i];
    const int root = root_of(schedule, slot);
    const auto shares_root = [&](int other) { return root_of(schedule, other) == root; };
    if ((overwritable >> i & 1U) == 0 || lifetimes[root].last != index ||
        schedule.buffers[root].space != Schedule::Space::arena ||
        schedule.buffers[root].bytes != buffer.bytes ||
        !(program.slots[slot].layout() == program.slots[step->outputs[0]].layout()) ||
        std::count_if(step->inputs.begin(), step->inputs.end(), shares_root) > 1) {
      continue;
    }
    buffer.parent = root;
    lifetimes[root].last = lifetimes[target].last;
    return;
  }
}

}  // namespace

void assign_offsets(const Program& program, Schedule& schedule) {
  flatten(schedule);
  std::vector<Lifetime> lifetimes = find_lifetimes(schedule);
  const auto step_count = static_cast<int>(schedule.steps.size());
  for (int index = 0; index < step_count; ++index) reuse_dying_input(program, schedule, lifetimes, index);

  RangeAllocator arena;
  for (int index = 0; index < step_count; ++index) {
    const Program::Step& step = *schedule.steps[index].step;
    // Calls `action` once for each arena root among `slots` whose lifetime has `end` at this step.
    const auto for_roots = [&](std::span<const int> slots, int Lifetime::* end, const auto& action) {
      for (const int slot : slots) {
        const int root = root_of(schedule, slot);
        Schedule::Buffer& buffer = schedule.buffers[root];
        if (buffer.space != Schedule::Space::arena || buffer.bytes == 0 || lifetimes[root].*end != index)
          continue;
        lifetimes[root].*end = Schedule::none;
        action(buffer.offset, round_up(static_cast<int64_t>(buffer.bytes), Block::alignment));
      }
    };
    const auto release = [&](int64_t offset, int64_t bytes) { arena.release(offset, bytes); };
    for_roots(step.outputs, &Lifetime::first,
              [&](int64_t& offset, int64_t bytes) { offset = arena.allocate(bytes); });
    for_roots(step.inputs, &Lifetime::last, release);
    for_roots(step.outputs, &Lifetime::last, release);
  }
  schedule.arena_bytes = static_cast<size_t>(arena.top());
}

}  // namespace ebb
