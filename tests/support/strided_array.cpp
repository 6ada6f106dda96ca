#include "support/strided_array.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "base/element.h"
#include "cpu/device.h"
#include "cpu/isa.h"
#include "memory/block.h"

namespace ebb::strided {
std::vector<View> views_of(Arrays& arrays) {
  std::vector<View> views;
  for (Array& array : arrays) views.push_back(array.view());
  return views;
}

std::vector<const Layout*> layouts_of(const std::vector<View>& views) {
  std::vector<const Layout*> layouts;
  layouts.reserve(views.size());
  for (const View& view : views) layouts.push_back(view.layout);
  return layouts;
}

Arrays prepare(const Primitive& primitive, Arrays& inputs) {
  const auto layouts = layouts_of(views_of(inputs));
  const Arrangement arrangement = cpu_device().arrange({primitive, layouts, {}});
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].layout().has_order(arrangement.input(i))) continue;
    Array copy(layout_in_order(inputs[i].layout(), arrangement.input(i)));
    copy.assign(inputs[i].values());
    inputs[i] = copy;
  }
  Arrays outputs;
  for (const TensorType& type : output_types(primitive, layouts)) {
    outputs.emplace_back(output_layout(arrangement, outputs.size(), type, layouts));
  }
  return outputs;
}

Array::Array(Layout layout) : layout_(std::move(layout)) {
  if (layout_.shape.elements() == 0) return;
  const auto size = static_cast<int64_t>(size_of(layout_.dtype));
  int64_t span = size;
  for (int axis = 0; axis < layout_.shape.rank(); ++axis) {
    const int64_t reach = (layout_.shape[axis] - 1) * layout_.strides[axis] * size;
    span += std::abs(reach);
    origin_ -= std::min<int64_t>(reach, 0);
  }
  bytes_.assign(static_cast<size_t>(span), std::byte{0x47});
}

Array::Array(const Shape& shape, const Numbers& values, DType dtype)
    : Array(Layout::row_major({shape, dtype})) {
  assign(values);
}

std::vector<int64_t> Array::offsets() const {
  std::vector<int64_t> outer = {origin_};
  for (int axis = 0; axis < layout_.shape.rank(); ++axis) {
    const int64_t extent = layout_.shape[axis];
    const int64_t stride = layout_.strides[axis] * static_cast<int64_t>(size_of(layout_.dtype));
    std::vector<int64_t> inner(outer.size() * static_cast<size_t>(extent));
    int64_t* next = inner.data();
    for (const int64_t start : outer) {
      for (int64_t i = 0; i < extent; ++i) *next++ = start + i * stride;
    }
    outer = std::move(inner);
  }
  return outer;
}

double Array::read(int64_t offset) const {
  const std::byte* element = bytes_.data() + offset;
  return visit_element(layout_.dtype,
                       [&]<class T>() { return convert<double>(*reinterpret_cast<const T*>(element)); });
}

Numbers Array::values() const {
  Numbers numbers;
  for (const int64_t offset : offsets()) numbers.push_back(read(offset));
  return numbers;
}

void Array::assign(const Numbers& values) {
  const std::vector<int64_t> places = offsets();
  ASSERT_EQ(values.size(), places.size());
  visit_element(layout_.dtype, [&]<class T>() {
    for (size_t i = 0; i < places.size(); ++i)
      *reinterpret_cast<T*>(bytes_.data() + places[i]) = convert<T>(values[i]);
  });
}

Numbers Array::memory() const {
  const size_t size = size_of(layout_.dtype);
  Numbers numbers(bytes_.size() / size);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = read(static_cast<int64_t>(i * size));
  return numbers;
}

Shape Random::shape(int rank, int64_t most_elements) {
  constexpr std::array<int64_t, 16> extents = {1, 2, 3, 3, 5, 7, 8, 16, 17, 24, 33, 64, 70, 130, 300, 1100};
  Shape drawn = Dims(static_cast<size_t>(rank));
  do {
    for (int64_t& extent : drawn) extent = extents[between(0, extents.size() - 1)];
  } while (std::accumulate(drawn.begin(), drawn.end(), int64_t{1}, std::multiplies()) > most_elements);
  return drawn;
}

Shape Random::broadcastable(Shape shape) {
  for (int64_t& extent : shape) extent = one_in(2) ? 1 : extent;
  return shape;
}

Dims Random::axes(int rank) {
  Dims chosen;
  for (int axis = 0; axis < rank; ++axis) {
    if (one_in(2)) chosen.push_back(axis);
  }
  return chosen;
}

Layout Random::layout(const TensorType& type, Order order) {
  Layout drawn = Layout::row_major(type);
  if (order == Order::row_major || (order == Order::any && one_in(3))) return drawn;
  if (order == Order::channels_last) {
    drawn.strides =
        Layout::channels_last({type.shape.with(1, type.shape[1] + between(0, 2)), type.dtype}).strides;
    return drawn;
  }
  std::vector<size_t> nesting(type.shape.size());
  std::iota(nesting.begin(), nesting.end(), 0);
  std::ranges::shuffle(nesting, engine_);
  int64_t stride = one_in(6) ? 2 : 1;
  for (const size_t axis : nesting) {
    drawn.strides[axis] = one_in(8) ? -stride : stride;
    stride = stride * type.shape[axis] + (one_in(4) ? 1 : 0);
  }
  return drawn;
}

Array Random::array(const Shape& shape, DType dtype, Order order, double low, double high) {
  Layout strided = layout({shape, dtype}, order);
  if (order == Order::any && shape.rank() > 0 && one_in(10))
    strided.strides[between(0, shape.rank() - 1)] = 0;
  Numbers values(static_cast<size_t>(shape.elements()));
  for (double& value : values) value = low + (high - low) * 0x1p-32 * static_cast<double>(engine_());
  Array filled(strided);
  filled.assign(values);
  return filled;
}

void run_on(const Primitive& primitive, const std::vector<View>& inputs, const std::vector<View>& outputs) {
  const Kernel kernel = cpu_device().select({primitive, layouts_of(inputs), layouts_of(outputs)});
  const Block scratch = kernel.scratch_bytes > 0 ? Block(kernel.scratch_bytes, Use::arrays) : Block();
  kernel.run({primitive, kernel, inputs, outputs, scratch.data()});
}

Arrays run(const Primitive& primitive, Arrays inputs) {
  Arrays outputs = prepare(primitive, inputs);
  run_on(primitive, views_of(inputs), views_of(outputs));
  return outputs;
}

void expect_close(const Numbers& actual, const Numbers& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    const double a = actual[i];
    const double b = expected[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    ASSERT_TRUE(std::isfinite(b) && std::abs(a - b) <= tolerance * (1 + std::abs(b)))
        << "element " << i << " is " << a << ", not " << b;
  }
}

void on_every_isa(const std::function<void()>& body) {
  const cpu::Isa before = cpu::active_isa();
  for (const cpu::Isa isa : cpu::supported_isas()) {
    SCOPED_TRACE(to_string(isa));
    cpu::set_active_isa(isa);
    body();
  }
  cpu::set_active_isa(before);
}

void expect_matches_reference(const Primitive& primitive, Arrays inputs, Random& random, double tolerance) {
  Arrays blank = prepare(primitive, inputs);
  const std::vector<View> sources = views_of(inputs);
  const Arrangement arrangement = cpu_device().arrange({primitive, layouts_of(sources), {}});
  blank[0] = Array(random.layout(blank[0].layout(), arrangement.output));
  SCOPED_TRACE(text("shape {}, strides {} to {}", sources[0].shape(), sources[0].strides(),
                    blank[0].layout().strides));

  Arrays expected = blank;
  const std::vector<View> targets = views_of(expected);
  const Kernel kernel = cpu_device().select({primitive, layouts_of(sources), layouts_of(targets)});
  ASSERT_NE(kernel.reference, nullptr);
  kernel.reference({primitive, kernel, sources, targets});
  on_every_isa([&] {
    Arrays actual = blank;
    run_on(primitive, sources, views_of(actual));
    for (size_t i = 0; i < actual.size(); ++i)
      expect_close(actual[i].memory(), expected[i].memory(), tolerance);
  });

  if ((arrangement.overwritable & 1) == 0 || sources[0].shape() != targets[0].shape()) return;
  blank[0].assign(inputs[0].values());
  std::vector<View> shared = sources;
  shared[0] = blank[0].view();
  run_on(primitive, shared, views_of(blank));
  expect_close(blank[0].memory(), expected[0].memory(), tolerance);
}

}  // namespace ebb::strided
