// What an inference rule sees of one node, and the rules that many operators share.
#pragma once

#include <span>
#include <string>

#include "base/function_ref.h"
#include "tensor/layout.h"

namespace ebb {

// Shapes and types may be partly unknown. A rule states what it can, in both directions, and is run again
// when more is known. Stating something that contradicts what is known fails, naming the operand.
class Inference {
 public:
  using Operands = std::span<TensorType* const>;
  // Names an input for a message: "weight 'conv0_weight'".
  using Describe = FunctionRef<std::string(size_t input)>;

  Inference(Operands inputs, Operands outputs, Describe describe)
      : inputs_(inputs), outputs_(outputs), describe_(describe) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  const TensorType& input(size_t index) const { return *inputs_[index]; }
  const TensorType& output(size_t index = 0) const { return *outputs_[index]; }
  std::string describe_input(size_t index) const { return describe_(index); }

  void set_input(size_t index, const Shape& shape);
  void set_input(size_t index, DType dtype);
  void set_output(size_t index, const Shape& shape);
  void set_output(size_t index, DType dtype);

  // Whether any call above added something.
  bool learned() const { return learned_; }

 private:
  // Both return false for a contradiction.
  bool learn(Shape& known, const Shape& stated);
  bool learn(DType& known, DType stated);

  Operands inputs_;
  Operands outputs_;
  Describe describe_;
  bool learned_ = false;
};

// All inputs and outputs have one shape.
void same_shape(Inference& node);
// The first output has the first input's shape.
void shape_of_first(Inference& node);

// All inputs and outputs have one type. This is the rule of an operator that declares none.
void same_type(Inference& node);
// The outputs have the first input's type. Other inputs, such as indices, may have any.
void type_of_first(Inference& node);

}  // namespace ebb
