// Any one primitive, and what holds for it on every device.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "tensor/primitives.h"

namespace ebb {

// A class rather than an alias, so that the variant's large special members are compiled once.
class Primitive {
 public:
  using Variant =
      std::variant<primitive::Reshape, primitive::Transpose, primitive::Slice, primitive::Broadcast,
                   primitive::Literal, primitive::Iota, primitive::Random, primitive::Cast, primitive::Concat,
                   primitive::Pad, primitive::Map, primitive::Reduce, primitive::Scan, primitive::ArgReduce,
                   primitive::Sort, primitive::Gather, primitive::Scatter, primitive::MatMul, primitive::Conv,
                   primitive::ConvInputGradient, primitive::ConvWeightGradient, primitive::Pool,
                   primitive::PoolGradient, primitive::Softmax, primitive::Norm, primitive::Moments,
                   primitive::CrossSums, primitive::HostCall>;

  template <class Kind>
  Primitive(Kind kind) : variant_(std::in_place_type<Kind>, std::move(kind)) {}
  Primitive(const Primitive& other);
  Primitive(Primitive&& other) noexcept;
  Primitive& operator=(const Primitive& other);
  Primitive& operator=(Primitive&& other) noexcept;
  ~Primitive();

  // Null if this is another kind.
  template <class Kind>
  const Kind* get_if() const {
    return std::get_if<Kind>(&variant_);
  }
  template <class Kind>
  Kind* get_if() {
    return std::get_if<Kind>(&variant_);
  }
  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(variant_);
  }
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return std::visit(std::forward<Visitor>(visitor), variant_);
  }

  size_t kind() const { return variant_.index(); }
  bool is_view() const { return kind() <= 3; }
  bool operator==(const Primitive& other) const;

 private:
  Variant variant_;
};

using TensorTypes = SmallVector<TensorType, 1>;
using LayoutList = std::span<const Layout* const>;

// The outputs' shapes and types, from those of the inputs. Fails if the primitive cannot take the inputs,
// so kernels need not check again. Strides are not read.
TensorTypes output_types(const Primitive& primitive, LayoutList inputs);

// Arithmetic operations, counting a multiply-add as two and assuming the direct algorithm.
double operation_count(const Primitive& primitive, LayoutList inputs, const TensorType& output);

struct ViewLayout {
  Layout layout;
  int64_t offset = 0;  // in bytes, from the input's first element
};

// Applies a view primitive to a layout. Empty if the input must first be copied to row-major order.
std::optional<ViewLayout> view_layout(const Primitive& view, const Layout& input);

}  // namespace ebb
