// Arrays with any strides, and ways to run the CPU's kernels on them.
#pragma once

#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "tensor/primitive.h"

namespace ebb::strided {

using Numbers = std::vector<double>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

// Owns exactly the bytes that its layout spans, so a sanitizer sees any stray access. It finds elements by
// plain index arithmetic, independently of the kernels.
class Array {
 public:
  explicit Array(Layout layout);
  Array(const Shape& shape, const Numbers& values, DType dtype = DType::float32);

  const Layout& layout() const { return layout_; }
  View view() { return {bytes_.data() + origin_, &layout_}; }
  // Both are in row-major order.
  Numbers values() const;
  void assign(const Numbers& values);
  // Every element of the allocation, those in the gaps included.
  Numbers memory() const;

 private:
  std::vector<int64_t> offsets() const;
  double read(int64_t offset) const;

  Layout layout_;
  int64_t origin_ = 0;
  std::vector<std::byte> bytes_;
};

using Arrays = std::vector<Array>;

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int64_t between(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(engine_); }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  // Extents come from around the vector widths and tile sizes.
  Shape shape(int rank, int64_t most_elements);
  // Each axis is kept, or with even odds cut to extent 1.
  Shape broadcastable(Shape shape);
  Dims axes(int rank);
  // With Order::any, the axes are permuted, padded, stepped or reversed at random.
  Layout layout(const TensorType& type, Order order = Order::any);
  Array array(const Shape& shape, DType dtype = DType::float32, Order order = Order::any, double low = -4,
              double high = 4);

 private:
  std::mt19937 engine_;
};

std::vector<View> views_of(Arrays& arrays);
std::vector<const Layout*> layouts_of(const std::vector<View>& views);
// Gives the inputs the layouts that the CPU asks for, and returns blank outputs.
Arrays prepare(const Primitive& primitive, Arrays& inputs);

// Runs the selected kernel, with the layouts that it asks for.
Arrays run(const Primitive& primitive, Arrays inputs);
inline Numbers result(const Primitive& primitive, Arrays inputs) {
  return run(primitive, std::move(inputs))[0].values();
}
// Runs the selected kernel on arrays that already have acceptable layouts.
void run_on(const Primitive& primitive, const std::vector<View>& inputs, const std::vector<View>& outputs);

// Expects |actual - expected| <= tolerance * (1 + |expected|), or the same infinity, or NaN in both.
void expect_close(const Numbers& actual, const Numbers& expected, double tolerance = 0);

// Calls `body` with each supported instruction set active in turn.
void on_every_isa(const std::function<void()>& body);

// Expects the tuned kernel to agree with its reference on every instruction set, given an output with random
// strides, and to leave that output's gaps alone. Where it may overwrite an input, that is tried too.
void expect_matches_reference(const Primitive& primitive, Arrays inputs, Random& random, double tolerance);

}  // namespace ebb::strided
