#include <gmock/gmock.h>

#include "cpu/contraction/comparison.h"

namespace ebb::cpu {
namespace {

using testing::ElementsAre;

class TunedMatMul : public ContractionComparison {
 protected:
  // Dense or padded, perhaps transposed, and now and then with one axis reversed, spread out or broadcast.
  Layout any_strides(Shape shape) {
    const int last = shape.rank() - 1;
    const bool transposed = coin();
    if (transposed) std::swap(shape[last - 1], shape[last]);
    Layout layout = row_major(shape.with(last, shape[last] + one_of({0, 0, 3})));
    layout.shape = shape;
    if (transposed) {
      std::swap(layout.shape[last - 1], layout.shape[last]);
      std::swap(layout.strides[last - 1], layout.strides[last]);
    }
    layout.strides[between(0, last)] *= one_of({1, 1, 1, 1, 1, -1, 2, 0});
    return layout;
  }

  void multiply(const Shape& left, const Shape& right) {
    compare_unlike_terms(primitive::MatMul{random_epilogue()}, any_strides(left), any_strides(right), coin());
  }

 private:
  // The tolerance is for terms of random sign. With both operands broadcast in depth, all would be equal.
  void compare_unlike_terms(const Primitive& matmul, const Layout& left, const Layout& right, bool constant) {
    const bool alike = left.strides.back() == 0 && right.strides[right.shape.rank() - 2] == 0;
    compare(matmul, left, alike ? row_major(right.shape) : right, constant);
  }
};

TEST_P(TunedMatMul, MatchesTheReferenceOnAnyStrides) {
  for (int i = 0; i < 200; ++i) {
    const int64_t depth = between(1, 90);
    multiply({between(1, one_of({4, 40})), depth}, {depth, between(1, one_of({5, 70, 70}))});
  }
  EXPECT_THAT(chosen_, ElementsAre("matmul", "matmul_axpy", "matmul_dot", "matmul_packed"));
}

TEST_P(TunedMatMul, BroadcastsLeadingAxes) {
  for (int i = 0; i < 100; ++i) {
    const int64_t depth = between(1, 50);
    multiply({one_of({1, 2}), one_of({1, 3}), one_of({1, between(1, 15)}), depth},
             {one_of({1, 2}), one_of({1, 3}), depth, between(1, 35)});
  }
  EXPECT_THAT(chosen_, ElementsAre("matmul", "matmul_axpy", "matmul_dot", "matmul_packed"));
}

TEST_P(TunedMatMul, MatchesTheReferenceAcrossBlocks) {
  for (int i = 0; i < 6; ++i) {
    multiply({17, 2100}, {2100, 37});
    multiply({410, 33}, {33, 35});
    multiply({14, 270}, {270, 290});
    multiply({2, 70}, {70, 1100});
    multiply({130, 300}, {300, 3});
  }
  compare(primitive::MatMul{random_epilogue()}, row_major({3, 70}), row_major({70, 1100}), true);
  EXPECT_THAT(chosen_, ElementsAre("matmul", "matmul_axpy", "matmul_dot", "matmul_packed"));
}

TEST_P(TunedMatMul, MatchesTheReferenceInFloat64) {
  dtype_ = DType::float64;
  for (int i = 0; i < 40; ++i) {
    const int64_t depth = between(1, 50);
    multiply({one_of({1, 2}), between(1, 20), depth}, {one_of({1, 2}), depth, between(1, 35)});
  }
  for (int i = 0; i < 4; ++i) multiply({200, 300}, {300, 19});
  EXPECT_THAT(chosen_, ElementsAre("matmul_float64"));
}

TEST_P(TunedMatMul, GivesOnlyTheEpilogueWhenThereIsNothingToSum) {
  for (int i = 0; i < 4; ++i) multiply({3, 0}, {0, 5});
  EXPECT_THAT(chosen_, ElementsAre("matmul_plain"));
}

EBB_ON_EVERY_ISA(TunedMatMul);

}  // namespace
}  // namespace ebb::cpu
