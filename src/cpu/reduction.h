// What each Reduction does to two numbers, in double, int64_t or uint64_t.
#pragma once

#include <cmath>

#include "base/element.h"
#include "tensor/primitives.h"

namespace ebb::cpu {

template <class Wide>
Wide identity(primitive::Reduction reduction, DType dtype) {
  using primitive::Reduction;
  if (reduction == Reduction::sum) return 0;
  if (reduction == Reduction::product) return 1;
  const bool lowest = reduction == Reduction::maximum;
  if constexpr (std::is_floating_point_v<Wide>) {
    return (lowest ? -1 : 1) * std::numeric_limits<Wide>::infinity();
  } else {
    return visit_element(dtype, [&]<class T>() -> Wide {
      if constexpr (std::is_integral_v<T>) {
        return convert<Wide>(lowest ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max());
      }
      return lowest ? 0 : 1;
    });
  }
}

template <class Wide>
Wide combine(primitive::Reduction reduction, Wide total, Wide value) {
  using primitive::Reduction;
  // Unsigned arithmetic wraps.
  using Number = std::conditional_t<std::is_integral_v<Wide>, uint64_t, Wide>;
  switch (reduction) {
    case Reduction::sum:
      return static_cast<Wide>(static_cast<Number>(total) + static_cast<Number>(value));
    case Reduction::product:
      return static_cast<Wide>(static_cast<Number>(total) * static_cast<Number>(value));
    case Reduction::maximum:
      return value > total || std::isnan(value) ? value : total;
    case Reduction::minimum:
      break;
  }
  return value < total || std::isnan(value) ? value : total;
}

}  // namespace ebb::cpu
