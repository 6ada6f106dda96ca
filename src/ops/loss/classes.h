// Class labels as the gradients of losses read them.
#pragma once

#include "trace/arrays.h"

namespace ebb {

// `labels` has extent 1 along `axis`. The result has `count` there: 1 at each label's class, and 0 elsewhere.
inline Value class_indicator(const Value& labels, int64_t axis, int64_t count, DType dtype) {
  const Value classes = along_axis(iota(count, DType::int64), axis, labels.rank());
  // Comparing in the result's type saves a pass over it, where that type holds every class exactly.
  const bool exact = dtype == DType::float64 || (dtype == DType::float32 && count <= 1 << 24);
  const DType type = exact ? dtype : DType::int64;
  return cast(equal(cast(cast(labels, DType::int64), type), cast(classes, type)), dtype);
}

}  // namespace ebb
