#include "ops/inference.h"

#include "base/error.h"

namespace ebb {

void Inference::set_input(size_t index, const Shape& shape) {
  if (!learn(inputs_[index]->shape, shape)) {
    fail("{} has shape {}, but the other operands and the parameters call for {}", describe_(index),
         inputs_[index]->shape, shape);
  }
}

void Inference::set_input(size_t index, DType dtype) {
  if (!learn(inputs_[index]->dtype, dtype)) {
    fail("{} has type {}, but the other operands and the parameters call for {}", describe_(index),
         inputs_[index]->dtype, dtype);
  }
}

void Inference::set_output(size_t index, const Shape& shape) {
  if (!learn(outputs_[index]->shape, shape)) {
    fail("output {} has shape {}, but the nodes that read it need {}", index, shape, outputs_[index]->shape);
  }
}

void Inference::set_output(size_t index, DType dtype) {
  if (!learn(outputs_[index]->dtype, dtype)) {
    fail("output {} has type {}, but the nodes that read it need {}", index, dtype, outputs_[index]->dtype);
  }
}

bool Inference::learn(Shape& known, const Shape& stated) {
  if (known == stated) return true;
  const Shape before = known;
  if (!known.merge(stated)) return false;
  learned_ |= known != before;
  return true;
}

bool Inference::learn(DType& known, DType stated) {
  if (stated == DType::unknown || known == stated) return true;
  if (known != DType::unknown) return false;
  known = stated;
  learned_ = true;
  return true;
}

void same_shape(Inference& node) {
  Shape shape = Shape::unknown();
  for (size_t i = 0; i < node.input_count(); ++i) shape.merge(node.input(i).shape);
  for (size_t i = 0; i < node.output_count(); ++i) shape.merge(node.output(i).shape);
  for (size_t i = 0; i < node.input_count(); ++i) node.set_input(i, shape);
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, shape);
}

void shape_of_first(Inference& node) {
  node.set_output(0, node.input(0).shape);
  node.set_input(0, node.output(0).shape);
}

void same_type(Inference& node) {
  DType dtype = DType::unknown;
  for (size_t i = 0; i < node.input_count() && dtype == DType::unknown; ++i) dtype = node.input(i).dtype;
  for (size_t i = 0; i < node.output_count() && dtype == DType::unknown; ++i) dtype = node.output(i).dtype;
  for (size_t i = 0; i < node.input_count(); ++i) node.set_input(i, dtype);
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, dtype);
}

void type_of_first(Inference& node) {
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, node.input(0).dtype);
  node.set_input(0, node.output(0).dtype);
}

}  // namespace ebb
