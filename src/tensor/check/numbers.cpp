#include "tensor/check/numbers.h"

#include <cmath>
#include <cstring>

#include "base/element.h"

namespace ebb::check {
namespace {

struct Axis {
  int64_t extent;
  int64_t first;
  int64_t second;
};

int64_t stride_along(const Layout& layout, int axis, int rank) {
  const int own = axis - (rank - layout.shape.rank());
  return own < 0 || layout.shape[own] == 1 ? 0 : layout.strides[own];
}

// Calls visitor(i, j) with the offsets of each element of `shape` in two layouts that broadcast to it.
template <class Visitor>
void for_each_pair(const Shape& shape, const Layout& first, const Layout& second, Visitor visitor) {
  if (shape.elements() == 0) return;
  SmallVector<Axis, 6> axes = {{1, 0, 0}};
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    const Axis next = {shape[axis], stride_along(first, axis, shape.rank()),
                       stride_along(second, axis, shape.rank())};
    Axis& last = axes.back();
    if (last.extent == 1) {
      last = next;
    } else if (next.first == last.first * last.extent && next.second == last.second * last.extent) {
      last.extent *= next.extent;
    } else {
      axes.push_back(next);
    }
  }
  const Axis inner = axes[0];
  Dims index(axes.size(), 0);
  for (int64_t i = 0, j = 0;;) {
    for (int64_t k = 0; k < inner.extent; ++k) visitor(i + k * inner.first, j + k * inner.second);
    size_t axis = 1;
    for (; axis < axes.size() && ++index[axis] == axes[axis].extent; ++axis) {
      index[axis] = 0;
      i -= (axes[axis].extent - 1) * axes[axis].first;
      j -= (axes[axis].extent - 1) * axes[axis].second;
    }
    if (axis == axes.size()) return;
    i += axes[axis].first;
    j += axes[axis].second;
  }
}

template <class Visitor>
void visit_bits(DType dtype, Visitor visitor) {
  const size_t size = size_of(dtype);
  if (size == 1) visitor(uint8_t{});
  if (size == 2) visitor(uint16_t{});
  if (size == 4) visitor(uint32_t{});
  if (size == 8) visitor(uint64_t{});
}

Numbers zeros(const Shape& shape) {
  Numbers result;
  result.layout = Layout::row_major({shape, DType::float64});
  result.values.assign(static_cast<size_t>(shape.elements()), 0);
  return result;
}

Shape without(Shape shape, FunctionRef<bool(int)> is_reduced) {
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = is_reduced(axis) ? 1 : shape[axis];
  return shape;
}

template <class Operation>
Numbers combine(Numbers a, const Numbers& b, Operation operation) {
  const Shape shape = broadcast_shapes(a.layout.shape, b.layout.shape);
  if (shape != a.layout.shape) {
    Numbers wide = zeros(shape);
    for_each_pair(shape, wide.layout, a.layout, [&](int64_t i, int64_t j) { wide.values[i] = a.values[j]; });
    a = std::move(wide);
  }
  for_each_pair(shape, a.layout, b.layout,
                [&](int64_t i, int64_t j) { a.values[i] = operation(a.values[i], b.values[j]); });
  return a;
}

double or_infinity(double value) { return std::isnan(value) ? INFINITY : value; }

}  // namespace

Tensor blank_like(const Layout& model, DType dtype) {
  return Tensor::allocate(Layout::like({model.shape, dtype}, model), Use::metadata);
}

Tensor copy_of(const View& view) {
  Tensor copy = blank_like(*view.layout, view.dtype());
  std::byte* target = copy.data();
  visit_bits(view.dtype(), [&]<class T>(T) {
    for_each_pair(view.shape(), copy.layout, *view.layout, [&](int64_t i, int64_t j) {
      std::memcpy(reinterpret_cast<T*>(target) + i, view.as<T>() + j, sizeof(T));
    });
  });
  return copy;
}

bool are_identical(const View& a, const View& b) {
  bool same = true;
  visit_bits(a.dtype(), [&]<class T>(T) {
    for_each_pair(a.shape(), *a.layout, *b.layout, [&](int64_t i, int64_t j) {
      same &= std::memcmp(a.as<T>() + i, b.as<T>() + j, sizeof(T)) == 0;
    });
  });
  return same;
}

Numbers::Numbers(const View& view) : Numbers(zeros(view.shape())) {
  visit_element(view.dtype(), [&]<class T>() {
    for_each_pair(view.shape(), layout, *view.layout,
                  [&](int64_t i, int64_t j) { values[i] = convert<double>(view.as<T>()[j]); });
  });
}

Numbers map(Numbers a, FunctionRef<double(double)> function) {
  for (double& value : a.values) value = function(value);
  return a;
}

Numbers magnitude(const View& view) {
  Numbers result(view);
  for (double& value : result.values) value = std::abs(value);
  return result;
}

Numbers reshaped(Numbers a, const Shape& shape) {
  a.layout = Layout::row_major({shape, DType::float64});
  return a;
}

Numbers operator+(Numbers a, const Numbers& b) { return combine(std::move(a), b, std::plus()); }
Numbers operator*(Numbers a, const Numbers& b) { return combine(std::move(a), b, std::multiplies()); }

Numbers euclidean_norm(const View& view, FunctionRef<bool(int)> is_reduced) {
  Numbers squares = zeros(without(view.shape(), is_reduced));
  const auto add_squares = [&](const auto* data) {
    for_each_pair(view.shape(), squares.layout, *view.layout,
                  [&](int64_t i, int64_t j) { squares.values[i] += double{data[j]} * data[j]; });
  };
  view.dtype() == DType::float64 ? add_squares(view.as<double>()) : add_squares(view.as<float>());
  return map(std::move(squares), [](double sum) { return or_infinity(std::sqrt(sum)); });
}

Numbers largest(const Numbers& a, FunctionRef<bool(int)> is_reduced) {
  Numbers result = zeros(without(a.layout.shape, is_reduced));
  for_each_pair(a.layout.shape, result.layout, a.layout, [&](int64_t i, int64_t j) {
    result.values[i] = std::max(result.values[i], or_infinity(a.values[j]));
  });
  return result;
}

void drop_signs(const Tensor& dense) {
  visit_bits(dense.dtype(), [&]<class T>(T) {
    T* data = dense.as<T>();
    for (int64_t i = 0, count = dense.shape().elements(); i < count; ++i) {
      data[i] &= std::numeric_limits<T>::max() >> 1;
    }
  });
}

}  // namespace ebb::check
