// What the tests of the array files share.
#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include "base/element.h"
#include "io/bytes.h"
#include "io/params.h"
#include "support/refusal.h"

namespace ebb {

// A file that record_files.py saved.
inline std::string recorded_file(const std::string& name) {
  std::ifstream file(EBB_SOURCE_DIR "/tests/io/fixtures/" + name, std::ios::binary);
  require(file.is_open(), "there is no fixture {}", name);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::vector<double> loaded_numbers(const StoredArray& array) {
  const Tensor tensor = array.load(Use::arrays);
  std::vector<double> numbers(tensor.shape().elements());
  visit_element(tensor.dtype(), [&]<class T>() {
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = convert<double>(tensor.as<T>()[i]);
  });
  return numbers;
}

// The recorded arrays count from 0 to 23, and most are named after their element type.
inline void expect_counting(const StoredArray& array) {
  std::vector<double> counting(24);
  std::iota(counting.begin(), counting.end(), 0);
  EXPECT_EQ(array.type.shape, Shape({2, 3, 4})) << array.name;
  EXPECT_EQ(array.type.dtype, dtype_named(array.name).value_or(array.type.dtype));
  EXPECT_EQ(loaded_numbers(array), counting) << array.name;
}

template <class T>
Tensor tensor_holding(const TensorType& type, const std::vector<T>& elements) {
  Tensor tensor = Tensor::empty(type);
  std::ranges::copy(elements, tensor.as<T>());
  return tensor;
}

// Reads the file and every array in it, but for a sparse one whose damaged shape has made it large.
inline void load_all(const std::string& file) {
  for (const StoredArray& array : read_params(bytes_of(file))) {
    if (array.type.shape.is_known() && array.type.bytes() < (1U << 20U)) array.load(Use::arrays);
  }
}

inline std::string load_error(const std::string& file) {
  return refusal([&] { load_all(file); });
}

}  // namespace ebb
