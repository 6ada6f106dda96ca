// Checks a C caller's arguments and converts them. Each error names the argument as the header does.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/shape.h"

namespace ebb::capi {

template <class T>
void require_pointer(T* pointer, std::string_view argument) {
  if (pointer == nullptr) fail("argument '{}' is null", argument);
}

// Where a result goes. Take it before doing any work, so that a failure leaves nothing half done.
template <class T>
T& result_argument(T* pointer, std::string_view argument) {
  require_pointer(pointer, argument);
  return *pointer;
}

// The pointer may be null if there are no elements.
template <class T>
std::span<T> array_argument(T* pointer, size_t count, std::string_view argument) {
  if (count > 0) require_pointer(pointer, argument);
  return {pointer, count};
}

std::span<const std::byte> bytes_argument(const void* bytes, int size, std::string_view argument,
                                          std::string_view size_argument);

// Reads no further than the limit to find the end.
std::string_view string_argument(const char* string, size_t limit, std::string_view argument);

std::vector<std::string> names_argument(const char* const* names, size_t count, std::string_view argument);

// A shape in the integer type that a C function hands out. Fails if a dimension does not fit.
template <class Integer>
std::vector<Integer> narrow_shape(const Shape& shape) {
  std::vector<Integer> dims;
  dims.reserve(shape.size());
  for (const int64_t dim : shape) {
    if (!std::in_range<Integer>(dim)) fail("shape {} does not fit the C API's 32-bit dimensions", shape);
    dims.push_back(static_cast<Integer>(dim));
  }
  return dims;
}

}  // namespace ebb::capi
