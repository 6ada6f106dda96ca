// Lazy updates: an optimizer's step on only those rows that a row-sparse gradient stores.
#pragma once

#include "ops/sparse/storage.h"

namespace ebb {

// The values hold the listed rows alone.
struct RowUpdate {
  IndexList rows;
  Value weight;
  std::vector<Write> states;
};

// Whether the site is an update that is lazy. Its inputs are then the weight, the gradient and the states.
bool is_lazy_update(const StorageSite& site);
RowUpdate update_rows(const Operation& operation, std::span<const Value> inputs);

}  // namespace ebb
