#include <gmock/gmock.h>

#include <cmath>

#include "base/error.h"
#include "cpu/device.h"
#include "support/strided_array.h"
#include "tensor/check/mode.h"
#include "tensor/execute.h"

namespace ebb::strided {
namespace {

using namespace primitive;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A kernel that is right but for its last output's first element.
void (*sound_kernel)(const KernelCall&) = nullptr;
float fault = 0;

void faulty_kernel(const KernelCall& call) {
  sound_kernel(call);
  *call.outputs.back().as<float>() += fault;
}

class KernelCheck : public testing::Test {
 protected:
  KernelCheck() { check::set_mode(check::Mode::on); }
  ~KernelCheck() override { check::set_mode(before); }

  // With `in_place`, the output is the first input.
  static void launch_with_fault(float size, const Primitive& primitive, Arrays inputs,
                                bool in_place = false) {
    Arrays outputs = prepare(primitive, inputs);
    const std::vector<View> sources = views_of(inputs);
    const std::vector<View> targets = in_place ? std::vector{sources[0]} : views_of(outputs);
    Kernel kernel = cpu_device().select({primitive, layouts_of(sources), layouts_of(targets)});
    ASSERT_NE(kernel.reference, nullptr) << kernel.name;
    sound_kernel = std::exchange(kernel.run, faulty_kernel);
    fault = size;
    const Block scratch(scratch_with_packing(kernel), Use::arrays);
    launch({primitive, kernel, sources, targets, scratch.data()});
  }

  static void expect_catches(float size, const Primitive& primitive, const Arrays& inputs) {
    SCOPED_TRACE(primitive.kind());
    on_every_isa([&] { EXPECT_NO_THROW(launch_with_fault(0, primitive, inputs)); });
    EXPECT_THROW(launch_with_fault(size, primitive, inputs), Error);
    EXPECT_THROW(launch_with_fault(NAN, primitive, inputs), Error);
  }

  Array noise(const Shape& shape) { return random.array(shape, DType::float32, Order::row_major, -1, 1); }
  static Array filled(const Shape& shape, double value) { return {shape, Numbers(shape.elements(), value)}; }

  check::Mode before = check::mode();
  Random random{1};
};

const Window same = {{1, 1}, {1, 1}, {1, 1}};
const Map square = {{{{Function::input}, {Function::multiply, {0, 0}}}}};

TEST_F(KernelCheck, NamesTheKernelTheShapesAndTheWorstElement) {
  EXPECT_THAT([] { launch_with_fault(1, square, {filled({2, 3}, 3)}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("'map_"), HasSubstr("(2, 3)"), HasSubstr("1 of 6"),
                                         HasSubstr("at (0, 0): 10 instead of 9"))));
  check::set_mode(check::Mode::off);
  EXPECT_NO_THROW(launch_with_fault(1, square, {filled({2, 3}, 3)}));
}

TEST_F(KernelCheck, ReadsInputsAsTheyWereBeforeTheKernelOverwroteThem) {
  EXPECT_NO_THROW(launch_with_fault(0, square, {noise({50})}, true));
  EXPECT_THROW(launch_with_fault(1e-6F, square, {noise({50})}, true), Error);
}

// Each fault is far smaller than one lost term.
TEST_F(KernelCheck, CatchesASmallFaultInEachKindOfKernel) {
  const Array image = noise({2, 16, 12, 12});
  const Array weight = noise({16, 16, 3, 3});
  const Pool pool = {Pooling::average, {3, 3}, same, {12, 12}};
  const Array channels = noise({1, 16, 1, 1});
  expect_catches(1e-6F, Cast{}, {image});
  expect_catches(1e-6F, Concat{1}, {image, image});
  expect_catches(1e-6F, Pad{{0, 0, 1, 1}, {0, 0, 1, 1}, {0, 0, 0, 0}}, {image});
  expect_catches(1e-5F, Map{{{{Function::input}, {Function::tanh, {0}}}}}, {image});
  expect_catches(2e-3F, Reduce{Reduction::sum, {0, 2, 3}}, {image});
  expect_catches(1e-3F, MatMul{}, {noise({9, 200}), noise({200, 33})});
  expect_catches(2e-2F, Conv{same}, {image, weight});
  expect_catches(2e-2F, ConvInputGradient{same, 1, {2, 16, 12, 12}}, {image, weight});
  expect_catches(1e-5F, pool, {image});
  expect_catches(1e-5F, PoolGradient{pool, {2, 16, 12, 12}}, {image});
  expect_catches(1e-5F, Softmax{1}, {image});
  expect_catches(1e-5F, Moments{{0, 2, 3}}, {image});
  expect_catches(1e-5F, Norm{{0, 2, 3}, 1e-5}, {image, channels, channels});
  expect_catches(2e-3F, CrossSums{{0, 2, 3}, {{{Function::input, {2}}}}}, {image, channels, image});
}

TEST_F(KernelCheck, AllowsErrorsThatAllFallOneWay) {
  for (const double value : {0.1, 1.0 / 3, 1e-22, 1e17}) {
    launch_with_fault(0, MatMul{}, {filled({7, 20000}, value), filled({20000, 2}, value)});
    launch_with_fault(0, Conv{same}, {filled({1, 64, 12, 12}, value), filled({16, 64, 3, 3}, value)});
  }
}

TEST_F(KernelCheck, AllowsWhatAnOutlierDoesToItsNeighbours) {
  for (const double outlier : {1e6, 3e38, inf, nan}) {
    Numbers values(32 * 24 * 24, 0);
    values[100] = outlier;
    launch_with_fault(0, Conv{same}, {Array({1, 32, 24, 24}, values), noise({32, 32, 3, 3})});
  }
}

TEST_F(KernelCheck, AllowsAnApproximationToBeMagnifiedOrToCrossAStep) {
  using enum Function;
  const Array x = random.array({3000}, DType::float32, Order::row_major, 0, 12);
  const Instruction in = {input};
  launch_with_fault(0, Map{{{in, {exp, {0}}, {log, {1}}, {subtract, {2, 0}}}}}, {x});
  launch_with_fault(0, Map{{{in, {exp, {0}}, {floor, {1}}}}}, {x});
  launch_with_fault(0, Map{{{in, {log, {0}}, {exp, {1}}, {equal, {2, 0}}}}}, {x});
  launch_with_fault(0, Map{{{in, {tanh, {0}}, {constant, {}, 1}, {less, {1, 2}}}}}, {x});
}

}  // namespace
}  // namespace ebb::strided
