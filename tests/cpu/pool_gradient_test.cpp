#include <gtest/gtest.h>

#include <numeric>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

PoolGradient random_gradient(Random& random, Pooling pooling, int64_t channels) {
  PoolGradient gradient = {{pooling}, {random.between(1, 3), channels}};
  Pool& pool = gradient.pool;
  for (int64_t axes = random.one_in(4) ? 3 : 2; axes > 0; --axes) {
    const int64_t kernel = random.between(1, 4);
    const int64_t stride = random.between(1, 3);
    const int64_t pad = random.between(0, kernel - 1);
    const int64_t extent = kernel + random.between(0, 5);
    pool.kernel.push_back(kernel);
    pool.window.stride.push_back(stride);
    pool.window.pad.push_back(pad);
    pool.window.dilation.push_back(1);
    pool.output.push_back((extent + 2 * pad - kernel + random.between(0, stride - 1)) / stride + 1);
    gradient.shape.push_back(extent);
  }
  return gradient;
}

Shape pooled_shape(const PoolGradient& gradient) {
  Shape shape = {gradient.shape[0], gradient.shape[1]};
  shape.append(gradient.pool.output.begin(), gradient.pool.output.end());
  return shape;
}

TEST(CpuPoolGradient, TheFirstOfEqualMaximaTakesAll) {
  const PoolGradient gradient = {{Pooling::maximum, {2, 2}, {{1, 1}, {0, 0}, {1, 1}}, {1, 3}}, {1, 1, 2, 4}};
  for (const DType dtype : {DType::float32, DType::float64}) {
    EXPECT_EQ(result(gradient, {Array({1, 1, 1, 3}, {1, 10, 100}, dtype),
                                Array({1, 1, 2, 4}, {0, 7, 7, nan, 7, 7, 2, 9}, dtype)}),
              (Numbers{0, 11, 0, 0, 0, 0, 0, 100}));
  }
}

// <pool(x), g> = <x, gradient(g)>, since pooling is linear once the maxima are chosen.
TEST(CpuPoolGradient, IsTheTransposeOfPooling) {
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const PoolGradient gradient = random_gradient(random, static_cast<Pooling>(round % 4), 2);
    const Array x = random.array(gradient.shape, DType::float64);
    Arrays inputs = {random.array(pooled_shape(gradient), DType::float64)};
    if (gradient.pool.pooling == Pooling::maximum) inputs.push_back(x);
    const auto dot = [](const Numbers& a, const Numbers& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    Numbers pooled = result(gradient.pool, {x});
    for (double& value : pooled) value = value < -1e300 ? 0 : value;  // a window with no input
    EXPECT_NEAR(dot(pooled, inputs[0].values()), dot(x.values(), result(gradient, inputs)), 1e-9);
  }
}

TEST(CpuPoolGradient, MatchesThePlainKernel) {
  Random random(2);
  for (int round = 0; round < 80; ++round) {
    const int64_t channels = std::array{1, 5, 16, 37, 72}[round % 5];
    const PoolGradient gradient = random_gradient(random, static_cast<Pooling>(round % 4), channels);
    Arrays inputs = {random.array(pooled_shape(gradient), DType::float32, Order::channels_last)};
    if (gradient.pool.pooling == Pooling::maximum) {
      inputs.push_back(random.array(gradient.shape, DType::float32, Order::channels_last));
      Numbers with_ties = inputs[1].values();
      for (double& value : with_ties) value = static_cast<int>(value);
      inputs[1].assign(with_ties);
    }
    expect_matches_reference(gradient, inputs, random, 1e-6);
  }
}

}  // namespace
}  // namespace ebb::strided
