#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

Map map_of(Function function) {
  Map map;
  Instruction last = {function};
  for (int i = 0; i < operand_count(function); ++i) last.operands[i] = map.expression.append_input(i);
  map.expression.append(last);
  return map;
}

Numbers apply(Function function, const std::vector<Numbers>& operands, DType dtype) {
  Arrays inputs;
  for (const Numbers& operand : operands) inputs.emplace_back(Shape{std::ssize(operand)}, operand, dtype);
  return result(map_of(function), inputs);
}

// Each instruction reads the one before it, so all are used.
Map random_exact_map(Random& random, int inputs) {
  using enum Function;
  constexpr std::array functions = {add,     add,     subtract, multiply, multiply,   relu,       clamp,
                                    maximum, negate,  where,    less,     leaky_relu, sin,        where,
                                    divide,  minimum, abs,      equal,    not_equal,  less_equal, sqrt};
  Map map;
  auto& code = map.expression.code;
  const auto push = [&](const Instruction& instruction) {
    code.push_back(instruction);
    return static_cast<uint8_t>(code.size() - 1);
  };
  int loaded = 1;
  uint8_t last = push({input, {0}});
  for (int64_t left = random.between(0, 8); left > 0 || loaded < inputs; --left) {
    Instruction next = {left > 0 ? functions[random.between(0, functions.size() - 1)] : add, {last}};
    for (int i = 1; i < operand_count(next.function); ++i) {
      if (loaded < inputs && (left <= 0 || random.one_in(2))) {
        next.operands[i] = push({input, {static_cast<uint8_t>(loaded++)}});
      } else if (random.one_in(2)) {
        next.operands[i] = push({constant, {}, static_cast<double>(random.between(-3, 3))});
      } else {
        next.operands[i] = static_cast<uint8_t>(random.between(0, last));
      }
    }
    if (operand_count(next.function) == 2 && random.one_in(3)) std::swap(next.operands[0], next.operands[1]);
    last = push(next);
  }
  return map;
}

TEST(CpuMap, FusedStepsGiveThePlainBitsOnAnyLayouts) {
  Random random(2);
  for (int round = 0; round < 250; ++round) {
    SCOPED_TRACE(round);
    const Shape shape = random.shape(round % 5, round % 25 == 13 ? 50000 : 3000);
    const DType dtype = round % 7 == 0 ? DType::float16 : DType::float32;
    Arrays inputs = {random.array(shape, dtype)};
    for (int64_t more = random.between(0, 3); more > 0; --more) {
      inputs.push_back(random.array(random.one_in(3) ? shape : random.broadcastable(shape), dtype));
    }
    expect_matches_reference(random_exact_map(random, static_cast<int>(inputs.size())), inputs, random, 0);
  }
}

TEST(CpuMap, TheGradientOfANormalisationGivesThePlainBitsAtAnyWidth) {
  using enum Function;
  // (x, dy, mean, a, b): the relu's mask is found again from x.
  const Map map = {{{{input, {0}},
                     {input, {1}},
                     {input, {2}},
                     {input, {3}},
                     {input, {4}},
                     {constant},
                     {subtract, {0, 2}},
                     {multiply, {6, 3}},
                     {add, {7, 4}},
                     {less, {5, 8}},
                     {where, {9, 1, 5}},
                     {multiply, {6, 4}},
                     {subtract, {10, 11}},
                     {multiply, {3, 12}}}}};
  Random random(6);
  for (const int64_t channels : {3, 24, 32, 40, 64, 96, 127, 224, 300}) {
    for (const Order order : {Order::channels_last, Order::row_major}) {
      const Shape shape = {3, channels, 7, random.between(1, 9)};
      Arrays inputs = {random.array(shape, DType::float32, order),
                       random.array(shape, DType::float32, Order::channels_last)};
      while (inputs.size() < 5)
        inputs.push_back(random.array({1, channels, 1, 1}, DType::float32, Order::row_major));
      expect_matches_reference(map, inputs, random, 0);
    }
  }
}

TEST(CpuMap, TheLongestExpressionFits) {
  Map map = {{{{Function::input}, {Function::negate}, {Function::abs}}}};
  auto& code = map.expression.code;
  for (uint8_t i = 3; i < Expression::most_instructions; ++i) {
    const auto back = [&](int steps) { return static_cast<uint8_t>(i - steps); };
    code.push_back({i % 2 == 0 ? Function::clamp : Function::subtract, {back(2), back(1), back(3)}});
  }
  Random random(7);
  expect_matches_reference(map, {random.array({5, 77})}, random, 0);
}

TEST(CpuMap, BroadcastsFromTheLastAxis) {
  EXPECT_EQ(result(map_of(Function::subtract), {Array({2, 1}, {10, 20}), Array({3}, {1, 2, 3})}),
            (Numbers{9, 8, 7, 19, 18, 17}));
}

// Every pair of awkward values, then numbers of every size and many of ordinary size.
std::vector<Numbers> hard_operands() {
  const Numbers special = {0,         -0.0, 1,    -1,      0.5,  -2.5, 3,    -3, 0x1p-149,
                           -0x1p-130, 88.7, -103, 8388609, 3e38, inf,  -inf, nan};
  std::vector<Numbers> operands(3);
  const auto push = [&](double a, double b) {
    operands[0].push_back(static_cast<float>(a));
    operands[1].push_back(static_cast<float>(b));
    operands[2].push_back(2);
  };
  for (const double a : special) {
    for (const double b : special) push(a, b);
  }
  Random random(3);
  const auto within = [&](double size) {
    return size * 1e-9 * static_cast<double>(random.between(-1e9, 1e9));
  };
  for (int i = 0; i < 400; ++i) {
    push(std::ldexp(within(1), static_cast<int>(random.between(-149, 127))), within(2));
    push(within(i % 2 == 0 ? 4 : 110), within(40));
    push(1 + within(0.5), within(200));
  }
  return operands;
}

void expect_within_four_ulp(const Numbers& actual, const Numbers& exact, const Numbers& arguments) {
  for (size_t i = 0; i < actual.size(); ++i) {
    const auto expected = static_cast<float>(exact[i]);
    if (actual[i] == expected || (std::isnan(actual[i]) && std::isnan(expected))) continue;
    const double unit = std::ldexp(1, std::max(std::ilogb(expected), -126) - 23);
    ASSERT_TRUE(std::isfinite(expected) && std::abs(actual[i] - exact[i]) <= 4 * unit)
        << "element " << i << ", at " << arguments[i] << ", is " << actual[i] << ", not " << exact[i];
  }
}

TEST(CpuMap, EveryFloatFunctionIsWithinFourUlpOfDouble) {
  const std::vector<Numbers> all = hard_operands();
#define EBB_ROW(name, ...) std::pair{Function::name, #name},
  for (const auto& [function, name] : {EBB_SCALAR_FUNCTIONS(EBB_ROW)}) {
#undef EBB_ROW
    SCOPED_TRACE(name);
    const Function row = function;
    const std::vector<Numbers> operands(all.begin(), all.begin() + operand_count(row));
    const Numbers exact = apply(row, operands, DType::float64);
    on_every_isa([&] { expect_within_four_ulp(apply(row, operands, DType::float32), exact, all[0]); });
  }
}

TEST(CpuMap, ConstantPowersAreWithinFourUlpOfPow) {
  const Numbers bases = hard_operands()[0];
  for (const double exponent : {0., 1., 2., 3., -1., 0.5, -0.5, -0.75, 1.25, -5.}) {
    SCOPED_TRACE(exponent);
    const Map map = {{{{Function::input}, {Function::constant, {}, exponent}, {Function::power, {0, 1}}}}};
    Numbers exact;
    for (const double base : bases) exact.push_back(std::pow(base, exponent));
    on_every_isa(
        [&] { expect_within_four_ulp(result(map, {Array({std::ssize(bases)}, bases)}), exact, bases); });
  }
}

TEST(CpuMap, SpecialFunctionsHaveTheirKnownValues) {
  expect_close(
      apply(Function::erfinv, {{0, std::erf(1e-3), std::erf(0.5), std::erf(-2), 1, 2}}, DType::float64),
      {0, 1e-3, 0.5, -2, inf, nan}, 1e-14);
  constexpr double euler = 0.5772156649015329;
  const double at_half = -euler - std::log(4);
  expect_close(apply(Function::digamma, {{1, 0.5, -0.5, -2}}, DType::float64),
               {-euler, at_half, at_half + 2, inf}, 1e-14);
  expect_close(apply(Function::log_gamma, {{1, 5}}, DType::float64), {0, std::log(24)}, 1e-14);
  EXPECT_EQ(apply(Function::modulo, {{5.5, -5.5, 5.5, 1}, {2, 2, -2, 0}}, DType::float64),
            (Numbers{1.5, 0.5, -0.5, 0}));
}

TEST(CpuMap, IntegerArithmeticWrapsAndNeverTraps) {
  constexpr double lowest = -0x1p63;
  EXPECT_EQ(apply(Function::divide, {{-7, 7, lowest}, {2, 0, -1}}, DType::int64), (Numbers{-3, 0, lowest}));
  EXPECT_EQ(apply(Function::modulo, {{-7, 7, 7, lowest}, {2, -2, 0, -1}}, DType::int64),
            (Numbers{1, -1, 0, 0}));
  EXPECT_EQ(apply(Function::power, {{3, 2, 2, -1}, {4, 64, -1, -3}}, DType::int64), (Numbers{81, 0, 0, -1}));
  EXPECT_EQ(apply(Function::abs, {{-3, lowest}}, DType::int64), (Numbers{3, lowest}));
  EXPECT_EQ(apply(Function::add, {{200}, {100}}, DType::uint8), Numbers{44});
  EXPECT_EQ(apply(Function::sqrt, {{17}}, DType::int32), Numbers{4});
}

}  // namespace
}  // namespace ebb::strided
