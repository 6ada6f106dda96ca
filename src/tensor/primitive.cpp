#include "tensor/primitive.h"

#include <cstring>

namespace ebb {

bool primitive::Literal::operator==(const Literal& other) const {
  return type == other.type && values.size() == other.values.size() &&
         (values.empty() ||
          std::memcmp(values.data(), other.values.data(), values.size() * sizeof(double)) == 0);
}

Primitive::Primitive(const Primitive& other) = default;
Primitive::Primitive(Primitive&& other) noexcept = default;
Primitive& Primitive::operator=(const Primitive& other) = default;
Primitive& Primitive::operator=(Primitive&& other) noexcept = default;
Primitive::~Primitive() = default;

bool Primitive::operator==(const Primitive& other) const { return variant_ == other.variant_; }

double operation_count(const Primitive& primitive, LayoutList inputs, const TensorType& output) {
  const auto count = [](const Shape& shape, int first = 0) {
    return static_cast<double>(shape.product(first, shape.rank()));
  };
  if (primitive.get_if<primitive::MatMul>() != nullptr) {
    return 2 * count(output.shape) * static_cast<double>(inputs[0]->shape.back());
  }
  if (primitive.get_if<primitive::Conv>() != nullptr)
    return 2 * count(output.shape) * count(inputs[1]->shape, 1);
  if (primitive.get_if<primitive::ConvInputGradient>() != nullptr) {
    return 2 * count(inputs[0]->shape) * count(inputs[1]->shape, 1);
  }
  if (primitive.get_if<primitive::ConvWeightGradient>() != nullptr) {
    return 2 * count(inputs[1]->shape) * count(output.shape, 1);
  }
  if (const auto* pool = primitive.get_if<primitive::Pool>())
    return count(output.shape) * count(pool->kernel);
  if (primitive.get_if<primitive::Reduce>() != nullptr) return count(inputs[0]->shape);
  if (const auto* map = primitive.get_if<primitive::Map>()) {
    const auto& code = map->expression.code;
    const auto computes = [](const Instruction& instruction) {
      return operand_count(instruction.function) > 0;
    };
    return count(output.shape) * static_cast<double>(std::count_if(code.begin(), code.end(), computes));
  }
  return 0;
}

std::optional<ViewLayout> view_layout(const Primitive& view, const Layout& input) {
  if (const auto* reshape = view.get_if<primitive::Reshape>()) {
    auto layout = input.reshaped(reshape->shape);
    return layout ? std::optional(ViewLayout{std::move(*layout)}) : std::nullopt;
  }
  ViewLayout result{input};
  Layout& layout = result.layout;
  if (const auto* transpose = view.get_if<primitive::Transpose>()) {
    for (size_t axis = 0; axis < transpose->axes.size(); ++axis) {
      layout.shape[axis] = input.shape[transpose->axes[axis]];
      layout.strides[axis] = input.strides[transpose->axes[axis]];
    }
  } else if (const auto* slice = view.get_if<primitive::Slice>()) {
    layout.shape = slice->shape;
    if (layout.shape.elements() == 0) return result;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
      result.offset += slice->start[axis] * input.strides[axis] * static_cast<int64_t>(size_of(input.dtype));
      if (layout.shape[axis] > 1) layout.strides[axis] *= slice->step[axis];
    }
  } else {
    layout.shape = view.as<primitive::Broadcast>().shape;
    layout.strides = Dims(layout.shape.size(), 0);
    const int lead = layout.shape.rank() - input.shape.rank();
    for (int axis = 0; axis < input.shape.rank(); ++axis) {
      if (input.shape[axis] != 1) layout.strides[lead + axis] = input.strides[axis];
    }
  }
  return result;
}

}  // namespace ebb
