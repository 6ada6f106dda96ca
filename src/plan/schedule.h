// A program with its layouts chosen: kernels only, and the buffers that they read and write.
#pragma once

#include "plan/program.h"

namespace ebb {

struct Schedule {
  static constexpr int none = -1;

  // A lane is the part of the arena in which one thread takes the items of a split batch.
  enum class Space : uint8_t { arena, constant, input, output, key, lane };

  struct Buffer {
    Space space = Space::arena;
    int index = none;  // of the input or output
    size_t bytes = 0;
    // A buffer that lies inside another, as a part of a concatenation does, or that takes over a dying one.
    int parent = none;
    int64_t offset = 0;  // within the parent; without one, within the arena once offsets are assigned
  };

  // What one slot of the program became. Its layout, and its offset in the buffer, are in the slot's tensor.
  struct Place {
    int buffer = none;
    // Whether the producer and all readers would accept a wider pitch, and no view depends on the strides.
    bool may_widen = false;
  };

  struct Step {
    Program::Step* step;  // in the program, or in `copies`
    uint32_t overwritable = 0;
  };

  std::vector<Buffer> buffers;
  std::vector<Place> places;  // by slot
  std::vector<Step> steps;
  std::vector<std::unique_ptr<Program::Step>> copies;
  size_t pause = 0;  // the steps before the program's pause, or all of them
  size_t arena_bytes = 0;

  // The outermost buffer that holds `buffer`, and the offset in it.
  std::pair<int, int64_t> root(int buffer) const {
    int64_t offset = 0;
    for (; buffers[buffer].parent != none; buffer = buffers[buffer].parent) offset += buffers[buffer].offset;
    return {buffer, offset};
  }
};

// Turns views into strides, and adds a copy wherever a kernel needs an order that its input lacks.
// Elsewhere values keep the layout that their producer chose, so a convolutional network stays channels-last.
Schedule assign_layouts(Program& program, ConstantCache& constants);

// Has the producers of a concatenation's parts write straight into the whole.
void place_concatenations(Program& program, Schedule& schedule);

// Gives each buffer a place in the arena, which buffers share when their lifetimes do not overlap.
void assign_offsets(const Program& program, Schedule& schedule);

// Whether a slot is the whole of its buffer.
bool fills_buffer(const Program& program, const Schedule& schedule, int slot);

}  // namespace ebb
