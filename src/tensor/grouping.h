// Groups equal indices on the host, in linear time.
#pragma once

#include "tensor/index_list.h"

namespace ebb {

struct Grouping {
  // None of the indices is negative.
  explicit Grouping(IndexSpan indices);

  // For each of the indices, the number of its group.
  IndexList numbers() const;

  IndexList keys;     // the indices in rising order, each once
  IndexList members;  // positions among the indices, group by group, and rising within each
  IndexList starts;   // where each group begins in `members`, and then where the last one ends
};

// For runs that begin at `starts`, the last of which is their end: the number of the run that each position
// is in.
IndexList run_numbers(IndexSpan starts);

}  // namespace ebb
