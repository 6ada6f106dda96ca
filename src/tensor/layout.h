// Where an array's elements lie. Shapes are always in the operator's order; only strides tell layouts apart.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "base/dtype.h"
#include "base/shape.h"

namespace ebb {

struct TensorType {
  Shape shape = Shape::unknown();
  DType dtype = DType::unknown;

  size_t bytes() const { return static_cast<size_t>(shape.elements()) * size_of(dtype); }
  bool operator==(const TensorType&) const = default;
};

// What a kernel needs of an operand's strides.
enum class Order : uint8_t {
  any,        // any strides, zero and negative included
  row_major,  // dense, in the shape's own order
  // For (batch, channels, spatial...): channels are adjacent, and pixels follow each other in row-major
  // order at one pitch. The pitch may exceed the channel count, as it does in a part of a concatenation.
  channels_last,
};

struct Layout : TensorType {
  Dims strides;  // in elements; that of a dimension of extent 1 means nothing

  static Layout row_major(const TensorType& type);
  static Layout channels_last(const TensorType& type);
  // Dense, with its axes nested as they are in `model`, which has the same rank.
  static Layout like(const TensorType& type, const Layout& model);

  bool has_order(Order order) const;
  // The distance between pixels of a channels-last layout.
  int64_t pitch() const;
  // The bytes that the elements span, as [first, last) from the one whose indices are all zero.
  std::pair<int64_t, int64_t> reach() const;
  // The same elements under another shape, if strides can express that.
  std::optional<Layout> reshaped(const Shape& new_shape) const;

  // Ignores the strides that mean nothing.
  bool operator==(const Layout& other) const;
};

// An array as a kernel sees it. It owns nothing.
struct View {
  std::byte* data = nullptr;  // the element whose indices are all zero
  const Layout* layout = nullptr;

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  const Shape& shape() const { return layout->shape; }
  const Dims& strides() const { return layout->strides; }
  DType dtype() const { return layout->dtype; }
};

}  // namespace ebb
