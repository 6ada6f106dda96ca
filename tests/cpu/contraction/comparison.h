// Runs a contraction's tuned kernel and its reference on the same random operands.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>

#include "cpu/isa.h"
#include "tensor/device.h"

namespace ebb::cpu {

class ContractionComparison : public testing::TestWithParam<Isa> {
 protected:
  void SetUp() override { set_active_isa(GetParam()); }
  void TearDown() override { set_active_isa(previous_); }

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  int64_t one_of(std::initializer_list<int64_t> values) { return values.begin()[random_() % values.size()]; }
  bool coin() { return between(0, 1) == 1; }

  Layout row_major(const Shape& shape) const { return Layout::row_major({shape, dtype_}); }
  // Sometimes with a gap after each pixel.
  Layout channels_last(const Shape& shape);
  primitive::Epilogue random_epilogue();

  // Adds the epilogue's operands. Fails if the kernels disagree, or the tuned one writes outside its output,
  // its scratch or its packed weight. Returns the tuned one.
  Kernel compare(const Primitive& primitive, const Layout& input, const Layout& weight, bool constant_weight);

  std::set<std::string> chosen_;
  DType dtype_ = DType::float32;

 private:
  template <class T>
  Kernel compare_as(const Primitive& primitive, const Layout& input, const Layout& weight,
                    bool constant_weight);

  Isa previous_ = active_isa();
  std::mt19937 random_{7};
};

#define EBB_ON_EVERY_ISA(Suite)                                                                             \
  INSTANTIATE_TEST_SUITE_P(Isa, Suite, testing::ValuesIn(supported_isas().begin(), supported_isas().end()), \
                           [](const auto& test) { return std::string(to_string(test.param)); })

}  // namespace ebb::cpu
