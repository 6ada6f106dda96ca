// Each primitive on gpu(0) against the CPU, over random shapes and strides. The suite `Large` takes the paths
// that small arrays do not, and is too slow for a simulator.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cpu/device.h"
#include "gpu/devices.h"
#include "support/refusal.h"
#include "support/strided_array.h"
#include "tensor/execute.h"

namespace ebb::gpu {
namespace {

using namespace primitive;
using strided::Array;
using strided::Arrays;
using strided::inf;
using strided::nan;
using Draw = strided::Random;

constexpr DType all_types[] = {DType::float32, DType::float64, DType::float16, DType::uint8, DType::int32,
                               DType::int8,    DType::int64,   DType::boolean, DType::int16, DType::uint16,
                               DType::uint32,  DType::uint64,  DType::bfloat16};
constexpr DType real_types[] = {DType::float32, DType::float64};

// With its gaps, and its very strides.
Tensor copy_at(Location location, Array& array) {
  const auto [first, last] = array.layout().reach();
  Tensor tensor{std::make_shared<Storage>(Block(last - first, Use::weights, location)), -first,
                array.layout()};
  transfer(tensor.storage->data(), array.view().data + first, last - first);
  return tensor;
}

strided::Numbers values_of(const Tensor& tensor) {
  Array array(tensor.layout);
  const auto [first, last] = tensor.layout.reach();
  transfer(array.view().data + first, tensor.data() + first, last - first);
  return array.values();
}

Tensors run_on(const Device& where, const Primitive& kind, Arrays inputs) {
  Tensors tensors;
  for (Array& input : inputs) tensors.push_back(copy_at(where.location(), input));
  return execute(where, kind, tensors, Use::weights);
}

double tolerance_of(DType dtype) {
  if (!is_float(dtype)) return 0;
  return dtype == DType::float64   ? 1e-11
         : dtype == DType::float32 ? 2e-5
         : dtype == DType::float16 ? 2e-3
                                   : 1.6e-2;
}

// `terms` is the length of the sums, whose rounding errors grow with its root.
void expect_agreement(const Primitive& kind, const Arrays& inputs, int64_t terms = 1) {
  std::string shapes;
  for (const Array& input : inputs)
    shapes += text("{} {} by {}; ", input.layout().dtype, input.layout().shape, input.layout().strides);
  SCOPED_TRACE(shapes);
  const Tensors expected = run_on(cpu_device(), kind, inputs);
  const Tensors actual = run_on(device(0), kind, inputs);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_EQ(actual[i].shape(), expected[i].shape());
    strided::expect_close(values_of(actual[i]), values_of(expected[i]),
                          tolerance_of(actual[i].dtype()) * std::sqrt(static_cast<double>(terms)));
  }
}

Array whole_numbers(Draw& draw, const Shape& shape, DType dtype, int64_t low, int64_t high) {
  Array array = draw.array(shape, dtype);
  strided::Numbers values = array.values();
  for (double& value : values) value = static_cast<double>(draw.between(low, high));
  array.assign(values);
  return array;
}

Shape small_shape(Draw& draw, int64_t most = 200) {
  return draw.shape(static_cast<int>(draw.between(1, 4)), most);
}
int axis_of(Draw& draw, const Shape& shape) { return static_cast<int>(draw.between(0, shape.rank() - 1)); }

Expression formula_of(Function function) {
  Expression formula;
  Instruction last{function};
  for (int i = 0; i < operand_count(function); ++i) last.operands[i] = formula.append_input(i);
  formula.append(last);
  return formula;
}

TEST(GpuPrimitives, CastsBetweenEveryTwoTypes) {
  Draw draw(1);
  for (const DType from : all_types) {
    for (const DType to : all_types) {
      expect_agreement(Cast{to}, {draw.array(small_shape(draw, 40), from, Order::any, -300, 300)});
      expect_agreement(Cast{to}, {Array({7}, {0, 1e-7, -3e-5, 7e4, 1e30, -inf, nan}, from)});
    }
  }
}

TEST(GpuPrimitives, MakesAndJoinsArrays) {
  Draw draw(2);
  for (const DType dtype : all_types) {
    const Shape shape = small_shape(draw, 80);
    const int axis = axis_of(draw, shape);
    expect_agreement(Literal{{shape, dtype}, draw.array(shape).values()}, {});
    expect_agreement(Iota{draw.between(1, 300), dtype}, {});
    expect_agreement(Concat{axis}, {draw.array(shape, dtype), draw.array(shape.with(axis, 0), dtype),
                                    draw.array(shape.with(axis, 3), dtype)});
    const auto counts = [&] {
      Dims dims(shape.size());
      for (int64_t& count : dims) count = draw.between(0, 1);
      return dims;
    };
    expect_agreement(Pad{counts(), counts(), counts(), 3}, {draw.array(shape, dtype)});
  }
}

TEST(GpuPrimitives, DrawsTheCpusRandomNumbers) {
  for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
    const Random random{{{3, 101}, dtype}, 5};
    const Arrays key = {Array({2}, {-12345678901, 7}, DType::int64)};
    EXPECT_EQ(values_of(run_on(device(0), random, key)[0]), strided::result(random, key));
  }
}

TEST(GpuPrimitives, MapsEveryFunction) {
  Draw draw(3);
  for (int row = static_cast<int>(Function::negate); row <= static_cast<int>(Function::clamp); ++row) {
    SCOPED_TRACE(row);
    const auto function = static_cast<Function>(row);
    for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::int32, DType::uint8}) {
      // The C library's gamma of a whole number may fall just short of it.
      if (function == Function::gamma && !is_float(dtype)) continue;
      const Shape shape = small_shape(draw, 60);
      Arrays inputs;
      for (int i = 0; i < operand_count(function); ++i) {
        inputs.push_back(draw.array(i == 0 ? shape : draw.broadcastable(shape), dtype, Order::any,
                                    is_float(dtype) ? -2 : -6, is_float(dtype) ? 2 : 6));
      }
      expect_agreement(Map{formula_of(function)}, inputs);
    }
    expect_agreement(Map{formula_of(function)},
                     Arrays(operand_count(function), Array({5}, {0, 1, inf, -inf, nan})));
  }
}

TEST(GpuPrimitives, MapsAFormulaWithMoreConstantsThanItsArgumentsHold) {
  Draw draw(4);
  Expression formula = {{{Function::input, {0}}}};
  for (int i = 0; i < 25; ++i) {
    const auto last = static_cast<uint8_t>(formula.code.size() - 1);
    formula.append({i % 2 == 0 ? Function::add : Function::multiply,
                    {last, formula.append({Function::constant, {}, 1 + i / 64.0})}});
  }
  expect_agreement(Map{formula}, {draw.array({9, 7})});
}

TEST(GpuPrimitives, ReducesScansAndSortsEveryType) {
  Draw draw(5);
  for (const DType dtype : all_types) {
    for (const Reduction reduction :
         {Reduction::sum, Reduction::product, Reduction::maximum, Reduction::minimum}) {
      const Shape shape = small_shape(draw, 60);
      const int axis = axis_of(draw, shape);
      const Arrays input = {whole_numbers(draw, shape, dtype, reduction == Reduction::product ? -1 : -3,
                                          reduction == Reduction::product ? 1 : 3)};
      expect_agreement(Reduce{reduction, draw.axes(shape.rank())}, input);
      expect_agreement(Reduce{reduction, {1}}, {draw.array({2, 0}, dtype)});
      expect_agreement(Scan{reduction, axis}, input);
      expect_agreement(ArgReduce{draw.one_in(2), axis}, input);
      expect_agreement(Sort{axis, draw.one_in(2)}, input);
    }
  }
  const Arrays wild = {Array({2, 5}, {1, nan, -inf, nan, inf, -0.0, 0, 2, 2, -inf})};
  for (const bool flag : {false, true}) {
    expect_agreement(Reduce{flag ? Reduction::maximum : Reduction::minimum, {1}}, wild);
    expect_agreement(ArgReduce{flag, 1}, wild);
    expect_agreement(Sort{1, flag}, wild);
  }
}

void check_normalizations(Draw& draw, const Shape& shape, const Dims& axes, DType dtype) {
  Shape kept = shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  const Array x = draw.array(shape, dtype, Order::any, 10, 14);
  expect_agreement(Moments{axes}, {x});
  expect_agreement(
      Norm{axes, 0.1},
      {x, draw.array(draw.broadcastable(shape), dtype), draw.array(draw.broadcastable(shape), dtype)}, 4);
  const Expression gated = {
      {{Function::input, {2}}, {Function::constant, {}, 0.5}, {Function::leaky_relu, {0, 1}}}};
  expect_agreement(CrossSums{axes, gated}, {x, draw.array(kept, dtype), draw.array(shape, dtype)},
                   shape.elements() / kept.elements());
  expect_agreement(Softmax{static_cast<int>(axes.empty() ? 0 : axes.back()), draw.one_in(2)}, {x});
}

TEST(GpuPrimitives, Normalizes) {
  Draw draw(6);
  for (int round = 0; round < 10; ++round) {
    const Shape shape = small_shape(draw);
    check_normalizations(draw, shape, draw.axes(shape.rank()), real_types[round % 2]);
  }
  expect_agreement(Softmax{1, false}, {Array({2, 3}, {-inf, -inf, 1, 1000, -1000, 999})});
  // Several groups share this sum.
  expect_agreement(Moments{{0}}, {draw.array({8200})});
}

TEST(GpuPrimitives, GathersAndScatters) {
  Draw draw(7);
  for (const DType dtype : all_types) {
    const Shape shape = small_shape(draw);
    const int axis = axis_of(draw, shape);
    const Shape picked = shape.with(axis, draw.between(1, 6));
    const Array indices = whole_numbers(draw, draw.broadcastable(picked), DType::int64, 0, shape[axis] - 1);
    expect_agreement(Gather{axis}, {draw.array(shape, dtype), indices});
    for (const bool adds : {false, true})
      expect_agreement(Scatter{axis, adds}, {draw.array(shape, dtype), indices, draw.array(picked, dtype)});
  }
}

TEST(GpuPrimitives, AnIndexOutOfRangeIsAnError) {
  const Array data({3}, {1, 2, 3});
  const Array indices({3}, {0, 7, 7}, DType::int64);
  EXPECT_THAT(refusal([&] { run_on(device(0), Gather{0}, {data, indices}); }),
              testing::HasSubstr("index 7 is out of range"));
  EXPECT_THAT(refusal([&] { run_on(device(0), Scatter{0}, {data, indices, data}); }),
              testing::HasSubstr("index 7 is out of range"));
}

Epilogue add_epilogue(Draw& draw, Arrays& inputs, const Shape& output, int64_t channels) {
  const DType dtype = inputs[0].layout().dtype;
  Epilogue epilogue{draw.one_in(2), draw.one_in(2), draw.one_in(2), draw.one_in(2)};
  if (draw.one_in(2)) std::tie(epilogue.low, epilogue.high) = std::pair(-20.F, 30.F);
  for (int i = 0; i < int{epilogue.scale} + int{epilogue.bias}; ++i)
    inputs.push_back(draw.array({channels}, dtype, Order::any, -1, 1));
  if (epilogue.residual) inputs.push_back(draw.array(output, dtype));
  if (epilogue.slope) inputs.push_back(draw.array({channels}, dtype, Order::any, -1, 1));
  return epilogue;
}

void check_matmul(Draw& draw, const Shape& left, const Shape& right, DType dtype) {
  Arrays inputs = {draw.array(left, dtype, draw.one_in(2) ? Order::any : Order::row_major, -1, 1),
                   draw.array(right, dtype, draw.one_in(2) ? Order::any : Order::row_major, -1, 1)};
  const Shape output = broadcast_shapes(left.with(left.rank() - 1, 1), right.with(left.rank() - 2, 1));
  const MatMul matmul{add_epilogue(draw, inputs, output, output.back())};
  expect_agreement(matmul, inputs, std::max<int64_t>(left.back(), 1));
}

TEST(GpuPrimitives, MultipliesMatrices) {
  Draw draw(8);
  for (const DType dtype : real_types) {
    check_matmul(draw, {67, 19}, {19, 5}, dtype);
    check_matmul(draw, {2, 1, 3, 4}, {1, 2, 4, 1}, dtype);
    check_matmul(draw, {3, 0}, {0, 2}, dtype);
  }
  check_matmul(draw, {1, 520}, {520, 66}, DType::float32);
}

void check_convolution(Draw& draw, const Shape& image, const Shape& weight, const Window& window,
                       DType dtype) {
  const int64_t groups = image[1] / weight[1];
  Arrays inputs = {draw.array(image, dtype, Order::any, -1, 1), draw.array(weight, dtype, Order::any, -1, 1)};
  const Layout* const layouts[] = {&inputs[0].layout(), &inputs[1].layout()};
  const Shape output = output_types(Conv{window, groups}, layouts)[0].shape;
  const Array gradient = draw.array(output, dtype, Order::any, -1, 1);
  expect_agreement(ConvInputGradient{window, groups, image}, {gradient, inputs[1]},
                   weight.elements() / weight[1]);
  expect_agreement(ConvWeightGradient{window, groups, weight}, {inputs[0], gradient},
                   output.elements() / output[1]);
  const Conv conv{window, groups, add_epilogue(draw, inputs, output, output[1])};
  expect_agreement(conv, inputs, weight.elements() / weight[0]);
}

void check_random_convolutions(unsigned seed, int rounds, int64_t most_channels, int64_t most_extent) {
  Draw draw(seed);
  for (int round = 0; round < rounds; ++round) {
    const int64_t groups = draw.one_in(2) ? 1 : draw.between(2, 3);
    const int64_t channels = draw.one_in(3) ? 2 : most_channels;
    Shape weight = {groups * draw.between(1, channels), draw.between(1, channels)};
    Shape image = {draw.between(1, 2), groups * weight[1]};
    Window window;
    for (int axis = 0; axis < (round % 4 == 3 ? 3 : 2); ++axis) {
      weight.push_back(draw.between(1, 3));
      window.stride.push_back(draw.between(1, 2));
      window.pad.push_back(draw.between(0, 2));
      window.dilation.push_back(draw.between(1, 2));
      image.push_back((weight.back() - 1) * window.dilation.back() +
                      draw.between(1, round % 4 == 3 ? 2 : most_extent));
    }
    check_convolution(draw, image, weight, window, real_types[round % 5 == 4 ? 1 : 0]);
  }
}

TEST(GpuPrimitives, Convolves) { check_random_convolutions(9, 5, 4, 3); }

TEST(GpuPrimitives, Pools) {
  Draw draw(10);
  for (int round = 0; round < 24; ++round) {
    const DType dtype = real_types[round % 3 == 2 ? 1 : 0];
    Pool pool{static_cast<Pooling>(round % 4)};
    Shape image = {2, draw.between(1, 3)};
    for (int axis = 0; axis < (round % 5 == 4 ? 3 : 2); ++axis) {
      pool.kernel.push_back(draw.between(1, 3));
      pool.window.stride.push_back(draw.between(1, 3));
      pool.window.pad.push_back(draw.between(0, 1));
      pool.window.dilation.push_back(1);
      image.push_back(draw.between(3, 6));
      // The last window may overhang.
      pool.output.push_back((image.back() + 2 * pool.window.pad.back() - pool.kernel.back()) /
                                pool.window.stride.back() +
                            draw.between(1, 2));
    }
    const Array input = whole_numbers(draw, image, dtype, -2, 2);
    expect_agreement(pool, {input});
    Shape output = image;
    std::ranges::copy(pool.output, output.begin() + 2);
    Arrays operands = {draw.array(output, dtype)};
    if (pool.pooling == Pooling::maximum) operands.push_back(input);
    expect_agreement(PoolGradient{pool, image}, operands);
  }
}

TEST(Large, CompiledFormulasAgreeForEveryFunction) {
  Draw draw(11);
  // A few at a time, since each formula is a compilation.
  constexpr int together = 14;
  for (int first = static_cast<int>(Function::negate); first <= static_cast<int>(Function::clamp);
       first += together) {
    Expression formula = {{{Function::input, {0}}, {Function::input, {1}}, {Function::constant, {}, 0.75}}};
    uint8_t sum = 2;
    for (int row = first; row < first + together && row <= static_cast<int>(Function::clamp); ++row) {
      const auto function = static_cast<Function>(row);
      Instruction step{function};
      for (int i = 0; i < operand_count(function); ++i)
        step.operands[i] = function == Function::acosh ? 1 : i;
      sum = formula.append({Function::add, {sum, formula.append(step)}});
    }
    expect_agreement(Map{formula}, {draw.array({3, 170, 131}, DType::float32, Order::any, 0.3, 0.9),
                                    draw.array({170, 1}, DType::float32, Order::any, 1.5, 2)});
  }
  expect_agreement(Map{formula_of(Function::modulo)},
                   {draw.array({70000}, DType::int32, Order::any, -99, 99), draw.array({1}, DType::int32)});
}

TEST(Large, FoldsThatSeveralGroupsShare) {
  Draw draw(12);
  for (const auto& [shape, axes] : std::initializer_list<std::pair<Shape, Dims>>{
           {{4, 37, 30, 31}, {0, 2, 3}}, {{3, 20000}, {1}}, {{9000, 5}, {0}}}) {
    check_normalizations(draw, shape, axes, DType::float32);
    const Arrays whole = {whole_numbers(draw, shape, DType::float32, -500, 500)};
    expect_agreement(Reduce{Reduction::sum, axes}, whole);
    expect_agreement(ArgReduce{true, static_cast<int>(axes[0])}, whole);
    expect_agreement(Sort{static_cast<int>(axes[0]), true}, whole);
  }
}

TEST(Large, Contractions) {
  check_random_convolutions(13, 30, 40, 9);
  Draw draw(14);
  const Window same{{1, 1}, {1, 1}, {1, 1}};
  check_convolution(draw, {2, 70, 5, 5}, {70, 70, 3, 3}, same, DType::float32);
  check_convolution(draw, {3, 24, 20, 21}, {24, 1, 3, 3}, same, DType::float32);
  check_convolution(draw, {2, 3, 40, 40}, {16, 3, 7, 7}, {{2, 2}, {3, 3}, {1, 1}}, DType::float32);
  for (int round = 0; round < 12; ++round) {
    const int64_t depth = draw.between(1, 700);
    check_matmul(draw, {draw.between(1, 2), draw.between(1, 140), depth}, {1, depth, draw.between(1, 140)},
                 real_types[round % 2]);
  }
}

}  // namespace
}  // namespace ebb::gpu
