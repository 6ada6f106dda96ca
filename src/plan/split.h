// Takes a batch through a program's first steps one item at a time, so that their activations stay in cache.
#pragma once

#include <optional>

#include "plan/program.h"

namespace ebb {

struct BatchSplit {
  // The first steps, for one item. It has the whole program's inputs.
  Program head;
  int64_t items = 0;
  // What remains of the program reads the head's outputs, for all items, as its inputs from this one on.
  int first_joined_input = 0;
};

// Moves steps out of the program, as far as items do not mix and the activations outweigh the weights, which
// are then read once for each item. Empty, with the program unchanged, if that would gain nothing.
std::optional<BatchSplit> split_batch(Program& program);

}  // namespace ebb
