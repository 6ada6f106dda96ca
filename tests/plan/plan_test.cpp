#include "plan/plan.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "cpu/device.h"
#include "plan/plan_cache.h"
#include "tensor/execute.h"
#include "trace/arrays.h"
#include "trace/layers.h"

namespace ebb {
namespace {

using testing::ElementsAre;
using Network = std::function<std::vector<Value>(const Value& input)>;

Tensor random_tensor(const Shape& shape, unsigned seed) {
  Tensor tensor = Tensor::empty({shape, DType::float32});
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-0.5F, 0.5F);
  std::generate_n(tensor.as<float>(), shape.elements(), [&] { return uniform(random); });
  return tensor;
}

Value weight(const Shape& shape) {
  return Value(random_tensor(shape, static_cast<unsigned>(shape.elements())));
}

Value convolve(const Value& x, const Value& filter, const Value& bias = {}) {
  const int64_t pad = filter.dim(2) / 2;
  return conv(x, filter, {{1, 1}, {pad, pad}, {1, 1}}, 1, bias);
}

Value convolve(const Value& x, int64_t channels, int64_t kernel = 1) {
  return convolve(x, weight({channels, x.dim(1), kernel, kernel}), weight({channels}));
}

std::shared_ptr<const Plan> plan_of(PlanCache& cache, const Network& network, const Shape& shape) {
  return cache.get({shape.begin(), shape.end()},
                   [&](Recorder& recorder) { return network(recorder.add_input({shape, DType::float32})); });
}

// Runs the plan on a poisoned arena, and expects what executing the network primitive by primitive gives.
// Returns the kinds of the plan's steps.
std::vector<std::string> expect_plan_matches_eager(const Network& network, const Shape& shape) {
  PlanCache cache(cpu_device(), 0);
  const std::shared_ptr<const Plan> plan = plan_of(cache, network, shape);
  const Tensor input = random_tensor(shape, 7);
  std::vector<Tensor> outputs;
  for (const TensorType& type : plan->output_types()) outputs.push_back(Tensor::empty(type));
  const Block arena(plan->arena_bytes(), Use::activations);
  std::memset(arena.data(), 0xFF, arena.size());
  std::vector<std::string> kinds;
  for (const Plan::Step& step : plan->steps()) {
    plan->run(step, {arena.data(), {&input, 1}, outputs});
    const Primitive& kind = step.primitive;
    kinds.emplace_back(kind.get_if<primitive::Conv>() != nullptr  ? "conv"
                       : kind.get_if<primitive::Map>() != nullptr ? "map"
                                                                  : "other");
  }
  std::erase(kinds, "other");

  const EagerTracer tracer(cpu_device());
  const std::vector<Value> expected = network(Value(random_tensor(shape, 7)));
  for (size_t i = 0; i < expected.size(); ++i) {
    const Tensor want = in_order(cpu_device(), expected[i].tensor(), Order::row_major);
    double error = 0;
    double norm = 1e-6;
    for (int64_t k = 0; k < want.shape().elements(); ++k) {
      error += std::abs(outputs[i].as<float>()[k] - want.as<float>()[k]);
      norm += std::abs(want.as<float>()[k]);
    }
    EXPECT_LT(error / norm, 1e-4) << "output " << i;
  }
  return kinds;
}

// One operation on values that it picks from those made so far. All keep the batch and the image's size.
Value random_step(std::mt19937& random, const std::vector<Value>& values) {
  const auto pick = [&] { return values[values.size() - 1 - random() % std::min<size_t>(values.size(), 4)]; };
  const Value x = pick();
  const Value y = pick();
  const auto channels = static_cast<int64_t>(1 + random() % 20);
  switch (x.dim(1) > 40 ? 0 : random() % 14) {
    case 0:
    case 1:
      return convolve(x, channels, random() % 2 == 0 ? 1 : 3);
    case 2:
      return relu(x);
    case 3:
      return x * weight({1, x.dim(1), 1, 1}) - weight({x.dim(1), 1, 1});
    case 4:
      return convolve(y, x.dim(1)) + x;
    case 5:
    case 6:
      return concat({x, y}, 1);
    case 7:
      return slice_axis(x, 1, x.dim(1) / 2, x.dim(1));
    case 8:
      return pool(x, Pooling::maximum, {3, 3}, {1, 1}, {1, 1}, {x.dim(2), x.dim(3)});
    case 9:
      return random() % 2 == 0 ? swap_axes(x, 2, 3) : flip(x, 1);
    case 10:
      return reshape(tanh(reshape(x, {x.dim(0), x.elements() / x.dim(0)})), x.shape());
    case 11:
      return slice_axis(concat({x, relu(x), x / 3}, 0), 0, 1, 1 + x.dim(0));
    case 12:
      return leaky_relu(x, 0.1) * x;
    default:
      return minimum(leaky_relu(x, weight({x.dim(1), 1, 1})), 0.25);
  }
}

TEST(Plan, RandomNetworksGiveWhatEagerExecutionGives) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = [&](const Value& input) {
      std::mt19937 random(seed);
      std::vector<Value> values = {input};
      for (int step = 0; step < 14; ++step) values.push_back(random_step(random, values));
      return std::vector{values.back(), values[random() % values.size()]};
    };
    const int64_t side = seed % 5 == 0 ? 1 : 5;
    expect_plan_matches_eager(network, {1 + seed % 2, 3, side, side});
  }
}

TEST(Plan, NormalisationResidualAndActivationJoinTheConvolution) {
  const Network block = [](const Value& input) {
    const Value x = convolve(input, 8);
    const Value normalised = convolve(x, 8, 3) * weight({1, 8, 1, 1}) + weight({8, 1, 1});
    const Value sum = normalised + x;
    return std::vector<Value>{clamp(sum, 0, 6)};
  };
  EXPECT_THAT(expect_plan_matches_eager(block, {2, 3, 6, 6}), ElementsAre("conv", "conv"));
}

TEST(Plan, WorkAfterAnActivationStaysOutOfTheEpilogueAndBecomesOneMap) {
  const Network network = [](const Value& input) {
    const Value active = relu(convolve(input, 8));
    const Value shifted = active + 1;
    return std::vector<Value>{exp(shifted)};
  };
  EXPECT_THAT(expect_plan_matches_eager(network, {1, 3, 4, 4}), ElementsAre("conv", "map"));
}

TEST(Plan, NestedConcatenationsAreWrittenInPlace) {
  const Network dense = [](const Value& input) {
    Value x = convolve(input, 8);
    for (int layer = 0; layer < 3; ++layer) x = concat({x, convolve(x, 8)}, 1);
    return std::vector{convolve(x, 4)};
  };
  PlanCache cache(cpu_device(), 0);
  const std::shared_ptr<const Plan> plan = plan_of(cache, dense, {2, 3, 5, 5});
  int parts = 0;
  for (const Plan::Step& step : plan->steps()) {
    if (step.primitive.get_if<primitive::Concat>() == nullptr) continue;
    int64_t offset = plan->operands()[step.outputs[0]].offset;
    for (const int input : step.inputs) {
      EXPECT_EQ(plan->operands()[input].offset, offset);
      EXPECT_EQ(plan->operands()[input].layout.pitch(), 32);
      offset += plan->operands()[input].layout.shape[1] * 4;
      ++parts;
    }
  }
  EXPECT_EQ(parts, 6);
}

TEST(Plan, ALongChainNeedsNoMoreArenaThanAShortOne) {
  const auto arena_bytes = [](int layers) {
    PlanCache cache(cpu_device(), 0);
    const Network chain = [&](Value x) {
      for (int layer = 0; layer < layers; ++layer) x = convolve(x, 16);
      return std::vector{x};
    };
    return plan_of(cache, chain, {1, 16, 8, 8})->arena_bytes();
  };
  EXPECT_EQ(arena_bytes(30), arena_bytes(3));
}

TEST(PlanCache, ManyShapesFoldOnceAndPackEachFormatOnce) {
  const Value filter = weight({32, 32, 3, 3});
  const Value variance = weight({32});
  const Network network = [&](const Value& x) {
    return std::vector<Value>{convolve(x, filter) * along_axis(exp(variance), 1, 4)};
  };
  PlanCache cache(cpu_device(), 0);
  std::map<uint64_t, const std::byte*> packings;
  size_t folded = 0;
  size_t packed = 0;
  for (int64_t round = 0; round < 120; ++round) {
    const int64_t side = 1 + round % 40;
    const std::shared_ptr<const Plan> plan = plan_of(cache, network, {1, 32, side, side});
    for (const Plan::Step& step : plan->steps()) {
      if (step.packed == nullptr) continue;
      const auto [first, is_new] = packings.emplace(step.kernel.packing.format, step.packed);
      ASSERT_EQ(first->second, step.packed);
      if (is_new) packed = ledger::statistics()[Use::packed];
    }
    if (round == 0) folded = ledger::statistics()[Use::weights];
    ASSERT_EQ(ledger::statistics()[Use::weights], folded);
    ASSERT_EQ(ledger::statistics()[Use::packed], packed);
  }
  EXPECT_THAT(packings.size(), testing::AnyOf(1U, 2U));
}

TEST(PlanCache, ConstantsThatDependOnTheShapeGoWithTheirPlans) {
  const Network network = [](const Value& x) {
    return std::vector<Value>{x + iota(x.dim(0), DType::float32)};
  };
  const size_t before = ledger::statistics().tensor_bytes;
  PlanCache cache(cpu_device(), 0);
  for (int64_t length = 500; length < 1024; ++length) plan_of(cache, network, {length});
  EXPECT_LE(ledger::statistics().tensor_bytes - before, PlanCache::capacity * 4096);
}

}  // namespace
}  // namespace ebb
