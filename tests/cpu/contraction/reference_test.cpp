#include <gmock/gmock.h>

#include <cmath>

#include "cpu/device.h"
#include "tensor/execute.h"

namespace ebb::cpu {
namespace {

using testing::ElementsAre;
using testing::IsNan;

struct Numbers {
  Shape shape;
  std::vector<double> values;
};

std::vector<double> evaluate(const Primitive& primitive, DType dtype, const std::vector<Numbers>& operands) {
  std::vector<Tensor> inputs;
  inputs.reserve(operands.size());
  for (const Numbers& operand : operands) {
    inputs.push_back(
        execute(cpu_device(), primitive::Literal{{operand.shape, dtype}, operand.values}, Tensors())[0]);
  }
  const Tensors result = execute(cpu_device(), primitive, inputs);
  const Tensor numbers = Tensor::empty({result[0].shape(), DType::float64});
  copy(cpu_device(), result[0].view(), numbers.view());
  return {numbers.as<double>(), numbers.as<double>() + numbers.shape().elements()};
}

// A convolution in float64 runs the reference, and the others a tuned kernel.
using Contraction = testing::TestWithParam<DType>;

TEST_P(Contraction, AppliesTheEpilogueInOrderAndPassesNan) {
  const primitive::Epilogue epilogue{true, true, true, true, -3, 20};
  const std::vector<Numbers> operands = {
      {{2, 2}, {1, 2, 3, 4}}, {{2, 3}, {1, -1, 0, 2, -2, 0}}, {{3}, {2, 1, 1}},
      {{3}, {1, 0, 0}},       {{2, 3}, {1, 1, NAN, 1, 1, 7}}, {{3}, {9, 0.5, 9}}};
  EXPECT_THAT(evaluate(primitive::MatMul{epilogue}, GetParam(), operands),
              ElementsAre(12, -2, IsNan(), 20, -3, 7));
}

TEST_P(Contraction, ConvolvesEachGroupWithStridePadAndDilation) {
  const primitive::Conv conv{{{1, 2}, {0, 1}, {1, 2}}, 2};
  EXPECT_THAT(
      evaluate(conv, GetParam(), {{{1, 2, 1, 4}, {1, 2, 3, 4, 5, 6, 7, 8}}, {{2, 1, 1, 2}, {1, 10, 100, 1}}}),
      ElementsAre(20, 42, 6, 608));
}

TEST_P(Contraction, SpreadsTheGradientOverEachWindow) {
  const primitive::ConvInputGradient gradient{{{1, 2}, {0, 1}, {1, 1}}, 1, {1, 1, 1, 4}};
  EXPECT_THAT(evaluate(gradient, GetParam(), {{{1, 1, 1, 2}, {1, 2}}, {{1, 1, 1, 3}, {1, 10, 100}}}),
              ElementsAre(10, 102, 20, 200));
}

TEST_P(Contraction, SumsTheWeightsGradientOverImagesAndWindows) {
  const primitive::ConvWeightGradient gradient{{{1, 2}, {0, 1}, {1, 1}}, 1, {1, 1, 1, 3}};
  EXPECT_THAT(evaluate(gradient, GetParam(),
                       {{{2, 1, 1, 4}, {1, 2, 3, 4, 5, 6, 7, 8}}, {{2, 1, 1, 2}, {1, 10, 100, 1000}}}),
              ElementsAre(6020, 7531, 8642));
}

INSTANTIATE_TEST_SUITE_P(Type, Contraction, testing::Values(DType::float32, DType::float64),
                         [](const auto& test) { return std::string(to_string(test.param)); });

}  // namespace
}  // namespace ebb::cpu
