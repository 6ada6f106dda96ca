#include "cpu/contraction/comparison.h"

#include <cmath>
#include <cstring>
#include <memory>

#include "cpu/device.h"
#include "tensor/execute.h"

namespace ebb::cpu {
namespace {

using primitive::Epilogue;

// An allocation that ends where the elements do, so that a sanitizer sees any overrun. Gaps hold NaN.
template <class T>
struct Operand {
  Layout layout;
  std::vector<T> memory;
  int64_t first = 0;

  explicit Operand(Layout shape) : layout(std::move(shape)) {
    int64_t size = 1;
    for (int axis = 0; axis < layout.shape.rank(); ++axis) {
      const int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis];
      size += std::abs(reach);
      first -= std::min<int64_t>(reach, 0);
    }
    if (layout.shape.elements() == 0) size = first = 0;
    memory.assign(size, NAN);
  }

  // Multiples of 1/32768 in [-1, 1).
  void fill(T* at, int axis, uint32_t& state) {
    const int64_t stride = layout.strides[axis];
    const bool innermost = axis + 1 == layout.shape.rank();
    for (int64_t i = 0, extent = layout.shape[axis]; i < extent; ++i) {
      state = state * 1664525 + 1013904223;
      if (innermost) {
        at[i * stride] = static_cast<T>(state >> 16) / 32768 - 1;
      } else {
        fill(at + i * stride, axis + 1, state);
      }
    }
  }

  View view() { return {reinterpret_cast<std::byte*>(memory.data() + first), &layout}; }
};

Epilogue epilogue_of(const Primitive& primitive) {
  if (const auto* conv = primitive.get_if<primitive::Conv>()) return conv->epilogue;
  if (const auto* matmul = primitive.get_if<primitive::MatMul>()) return matmul->epilogue;
  return {};
}

// Runs the kernel on scratch full of NaN, and checks the bytes after it.
void run_guarded(const Primitive& primitive, const Kernel& kernel, std::span<const View> inputs,
                 View output) {
  constexpr size_t guard = 256;
  const size_t bytes = scratch_with_packing(kernel);
  const Block scratch(bytes + guard, Use::arrays);
  std::memset(scratch.data(), 0xFF, bytes + guard);
  launch({primitive, kernel, inputs, {&output, 1}, scratch.data()});
  EXPECT_EQ(std::count(scratch.data() + bytes, scratch.data() + bytes + guard, std::byte{0xFF}), guard);
}

template <class T>
void expect_close(const std::vector<T>& actual, const std::vector<T>& expected, double tolerance) {
  const T* got = actual.data();
  const T* wanted = expected.data();
  for (size_t i = 0, count = expected.size(); i < count; ++i) {
    if (std::isnan(wanted[i]) ? !std::isnan(got[i]) : !(std::abs(got[i] - wanted[i]) <= tolerance)) {
      FAIL() << "element " << i << " is " << got[i] << ", not " << wanted[i];
    }
  }
}

}  // namespace

Layout ContractionComparison::channels_last(const Shape& shape) {
  const int64_t pitch = shape[1] + one_of({0, 0, 1, 13});
  Layout layout = Layout::channels_last({shape.with(1, pitch), dtype_});
  layout.shape = shape;
  return layout;
}

Epilogue ContractionComparison::random_epilogue() {
  Epilogue epilogue{coin(), coin(), coin(), coin()};
  if (coin()) epilogue.low = -0.75F;
  if (coin() && coin()) epilogue.high = 1.5F;
  return epilogue;
}

Kernel ContractionComparison::compare(const Primitive& primitive, const Layout& input, const Layout& weight,
                                      bool constant_weight) {
  return dtype_ == DType::float64 ? compare_as<double>(primitive, input, weight, constant_weight)
                                  : compare_as<float>(primitive, input, weight, constant_weight);
}

template <class T>
Kernel ContractionComparison::compare_as(const Primitive& primitive, const Layout& input,
                                         const Layout& weight, bool constant_weight) {
  Primitive bare = primitive;
  if (auto* conv = bare.get_if<primitive::Conv>()) conv->epilogue = {};
  auto* matmul = bare.get_if<primitive::MatMul>();
  if (matmul != nullptr) matmul->epilogue = {};
  const Shape shape = output_types(bare, std::array{&input, &weight})[0].shape;
  const bool sums_pixels = primitive.get_if<primitive::ConvWeightGradient>() != nullptr;
  const auto like_output = [&] {
    return matmul != nullptr || sums_pixels ? row_major(shape) : channels_last(shape);
  };
  const Layout vector = row_major({matmul != nullptr ? shape.back() : shape[1]});

  const Epilogue epilogue = epilogue_of(primitive);
  const bool in_place = epilogue.residual && coin();
  Operand<T> expected(like_output());
  Operand<T> actual = expected;
  std::vector<Operand<T>> operands{Operand<T>(input), Operand<T>(weight)};
  if (epilogue.scale) operands.emplace_back(vector);
  if (epilogue.bias) operands.emplace_back(vector);
  if (epilogue.residual) operands.emplace_back(in_place ? expected.layout : like_output());
  if (epilogue.slope) operands.emplace_back(vector);
  std::vector<View> views;
  std::vector<const Layout*> layouts;
  uint32_t state = random_();
  for (Operand<T>& operand : operands) {
    if (!operand.memory.empty()) operand.fill(operand.view().template as<T>(), 0, state);
    views.push_back(operand.view());
    layouts.push_back(&operand.layout);
  }

  const uint32_t constants = constant_weight ? 2 : 0;
  const Arrangement arrangement = cpu_device().arrange({primitive, layouts, {}, constants});
  for (size_t i = 0; i < layouts.size(); ++i) EXPECT_TRUE(layouts[i]->has_order(arrangement.input(i)));
  const Kernel kernel =
      cpu_device().select({primitive, layouts, std::array<const Layout*, 1>{&actual.layout}, constants});
  SCOPED_TRACE(std::string(kernel.name) + " of " + to_string(input.shape) + " and " +
               to_string(weight.shape));
  chosen_.insert(kernel.name);

  const View output = expected.view();
  (kernel.reference != nullptr ? kernel.reference : kernel.run)({primitive, kernel, views, {&output, 1}});
  if (in_place) {
    EXPECT_EQ(arrangement.overwritable, 1U << epilogue.residual_input());
    actual.memory = operands[epilogue.residual_input()].memory;
    views[epilogue.residual_input()] = actual.view();
  }
  run_guarded(primitive, kernel, views, actual.view());
  if (sums_pixels) {
    Operand<T> again(actual.layout);
    run_guarded(primitive, kernel, views, again.view());
    EXPECT_TRUE(again.memory == actual.memory) << "a second run gave other bits";
  }

  // A sum of n such products is about sqrt(n) / 3.
  const int64_t terms = matmul != nullptr
                            ? input.shape.back()
                            : input.shape[sums_pixels ? 0 : 1] * weight.shape.product(2, shape.rank());
  const double precision = dtype_ == DType::float64                                ? 1e-14
                           : std::string_view(kernel.name).starts_with("winograd") ? 2e-5
                                                                                   : 3e-6;
  expect_close(actual.memory, expected.memory, precision * std::sqrt(terms + 1));
  return kernel;
}

}  // namespace ebb::cpu
