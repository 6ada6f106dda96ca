#include "ops/nn/rules.h"

#include "base/error.h"
#include "trace/gradient.h"

namespace ebb {
namespace {

void default_other_inputs(Inference& node, DType type) {
  for (size_t i = 1; i < node.input_count(); ++i) {
    if (node.input(i).dtype == DType::unknown) node.set_input(i, type);
  }
}

}  // namespace

void require_extent(const char* name, int64_t value, int64_t least) {
  require(value >= least && value <= largest_extent, "{} must be between {} and {}, but is {}", name, least,
          largest_extent, value);
}

void require_extents(const char* name, const Dims& values, int64_t least) {
  for (const int64_t value : values) {
    require(value >= least && value <= largest_extent,
            "each element of {} must be between {} and {}, but it is {}", name, least, largest_extent,
            values);
  }
}

void require_pair(const char* name, const Dims& values, int64_t least) {
  require(values.size() == 2, "{} must have two elements, but is {}", name, values);
  require_extents(name, values, least);
}

void require_positive(const char* name, int64_t value) {
  require(value > 0, "{} must be positive, but is {}", name, value);
}

bool has_rank(const Inference& node, size_t input, int least, int most, const char* form) {
  const Shape& shape = node.input(input).shape;
  if (!shape.has_rank()) return false;
  if (shape.rank() < least || shape.rank() > most) {
    fail("{} has shape {}, but must have the form {}", node.describe_input(input), shape, form);
  }
  return true;
}

int64_t times(int64_t a, int64_t b) { return Shape{a, b}.product(0, 2); }

void type_follows_data(Inference& node) {
  type_of_first(node);
  default_other_inputs(node, node.input(0).dtype);
}

void type_with_statistics(Inference& node) {
  node.set_input(0, node.output().dtype);
  const DType type = node.input(0).dtype;
  node.set_output(0, type);
  for (size_t i = 1; i < node.output_count(); ++i) node.set_output(i, widened(type));
  default_other_inputs(node, widened(type));
}

Value without_derivative(const Value& value, std::span<const Value> sources) {
  return with_gradient(sources, {&value, 1}, {}, [](const Backward&) -> Values {
    fail(ErrorKind::not_implemented, "second derivatives of LSTM, GRU and CTCLoss are not implemented");
  })[0];
}

}  // namespace ebb
