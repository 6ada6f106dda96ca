// Moves elements between strides and types, a row, a tile or an array at a time.
#pragma once

#include "base/element.h"
#include "cpu/walk.h"

namespace ebb::cpu {

// Strides are in bytes throughout this file.
using RowCopy = void (*)(const std::byte* source, int64_t source_stride, std::byte* target,
                         int64_t target_stride, int64_t count);

// Converts as ebb::convert does.
RowCopy row_copy(DType from, DType to);

// Where the rows and columns of a tile lie.
struct Grid {
  std::byte* data;
  DType dtype;
  int64_t row_stride;
  int64_t column_stride;
};

inline Grid grid_of(const View& view, const Walk& walk, const Walk::Tile& tile, size_t operand) {
  return {view.data + tile.offsets[operand], view.dtype(), walk.row_stride(operand),
          walk.column_stride(operand)};
}

void copy_tile(const Grid& source, const Grid& target, int64_t rows, int64_t columns);

// Copies `shape` elements, on several threads if there are enough. The source may broadcast.
void copy_array(const Shape& shape, const View& source, std::byte* target, const Walk::Operand& placement);
// The same, a row at a time on one thread, for references.
void copy_plainly(const Shape& shape, const View& source, std::byte* target, const Walk::Operand& placement);

template <class T>
constexpr DType dtype_of = std::is_same_v<T, float>     ? DType::float32
                           : std::is_same_v<T, double>  ? DType::float64
                           : std::is_same_v<T, int64_t> ? DType::int64
                                                        : DType::uint64;

template <class T>
std::byte* bytes_of(T* data) {
  return reinterpret_cast<std::byte*>(data);
}

// Rows of `columns` elements, one straight after the other.
template <class T>
Grid dense_grid(T* data, int64_t columns) {
  return {bytes_of(data), dtype_of<T>, columns * int64_t{sizeof(T)}, sizeof(T)};
}

template <class T>
T& element_at(std::byte* data, int64_t offset) {
  return *reinterpret_cast<T*>(data + offset);
}

// As visit_element, but with the one of double, int64_t and uint64_t that holds every value of `type`.
template <class Visitor>
decltype(auto) visit_wide(DType type, Visitor&& visitor) {
  if (is_float(type)) return visitor.template operator()<double>();
  if (type == DType::uint64) return visitor.template operator()<uint64_t>();
  return visitor.template operator()<int64_t>();
}

// Calls visitor(value) for `count` strided elements in turn, converted to T.
template <class T, class Visitor>
void read_row(RowCopy widen, const std::byte* source, int64_t stride, int64_t count, Visitor&& visitor) {
  constexpr int64_t block = 128;
  std::array<T, block> values;
  for (int64_t first = 0; first < count; first += block) {
    const int64_t length = std::min(block, count - first);
    widen(source + first * stride, stride, bytes_of(values.data()), sizeof(T), length);
    for (int64_t i = 0; i < length; ++i) visitor(values[i]);
  }
}

}  // namespace ebb::cpu
