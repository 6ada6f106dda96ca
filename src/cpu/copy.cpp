#include "cpu/copy.h"

#include <cstring>

#include "cpu/float_kernels.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class From, class To>
void convert_row(const std::byte* source, int64_t source_stride, std::byte* target, int64_t target_stride,
                 int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    element_at<To>(target, i * target_stride) =
        convert<To>(*reinterpret_cast<const From*>(source + i * source_stride));
  }
}

template <int64_t Size>
void move_row(const std::byte* source, int64_t source_stride, std::byte* target, int64_t target_stride,
              int64_t count) {
  if (source_stride == Size && target_stride == Size && count >= 8) {
    std::memmove(target, source, static_cast<size_t>(count * Size));
    return;
  }
  int64_t done = 0;
  if (source_stride == 0 && target_stride == Size && count >= 32) {
    std::array<std::byte, 32> pattern;
    constexpr int64_t repeats = sizeof pattern / Size;
    for (int64_t i = 0; i < repeats; ++i) std::memcpy(&pattern[i * Size], source, Size);
    for (; done + repeats <= count; done += repeats)
      std::memcpy(target + done * Size, &pattern, sizeof pattern);
  }
  for (; done < count; ++done)
    std::memmove(target + done * target_stride, source + done * source_stride, Size);
}

void run_cast(const KernelCall& call) {
  copy_array(call.outputs[0].shape(), call.inputs[0], call.outputs[0].data, call.outputs[0]);
}

void run_plain_cast(const KernelCall& call) {
  copy_plainly(call.outputs[0].shape(), call.inputs[0], call.outputs[0].data, call.outputs[0]);
}

}  // namespace

RowCopy row_copy(DType from, DType to) {
  if (from == to && from != DType::boolean) {
    const size_t size = size_of(from);
    return size == 4 ? move_row<4> : size == 8 ? move_row<8> : size == 2 ? move_row<2> : move_row<1>;
  }
  return visit_element(from, [&]<class From>() {
    return visit_element(to, []<class To>() -> RowCopy { return convert_row<From, To>; });
  });
}

void copy_tile(const Grid& source, const Grid& target, int64_t rows, int64_t columns) {
  constexpr int64_t word = sizeof(float);
  if (source.dtype == target.dtype && size_of(source.dtype) == word && rows > 1 && columns > 1) {
    const auto* from = reinterpret_cast<const float*>(source.data);
    auto* to = reinterpret_cast<float*>(target.data);
    if (source.row_stride == word && target.column_stride == word && source.column_stride != 0) {
      return pointwise_kernels().transpose(from, source.column_stride / word, to, target.row_stride / word,
                                           columns, rows);
    }
    if (source.column_stride == word && target.row_stride == word && source.row_stride != 0) {
      return pointwise_kernels().transpose(from, source.row_stride / word, to, target.column_stride / word,
                                           rows, columns);
    }
  }
  const RowCopy copy = row_copy(source.dtype, target.dtype);
  if (columns < 8 && rows > columns) {
    for (int64_t column = 0; column < columns; ++column) {
      copy(source.data + column * source.column_stride, source.row_stride,
           target.data + column * target.column_stride, target.row_stride, rows);
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    copy(source.data + row * source.row_stride, source.column_stride, target.data + row * target.row_stride,
         target.column_stride, columns);
  }
}

void copy_array(const Shape& shape, const View& source, std::byte* target, const Walk::Operand& placement) {
  Walk walk(shape, {placement, source});
  const Walk::Tiling tiling = walk.cross(1) ? walk.square_tiling(2048) : walk.tiling(4096);
  walk.visit_in_parallel(tiling, 1, [&](const Walk::Tile& tile) {
    copy_tile(grid_of(source, walk, tile, 1), grid_of({target, placement.layout}, walk, tile, 0), tile.rows,
              tile.columns);
  });
}

void copy_plainly(const Shape& shape, const View& source, std::byte* target, const Walk::Operand& placement) {
  const Walk walk(shape, {placement, source});
  const RowCopy copy = row_copy(source.dtype(), placement.layout->dtype);
  walk.visit({1, walk.columns()}, [&](const Walk::Tile& tile) {
    copy(source.data + tile.offsets[1], walk.column_stride(1), target + tile.offsets[0],
         walk.column_stride(0), tile.columns);
  });
}

Arrangement arrange(const primitive::Cast&, const KernelRequest&) { return {.output = Order::any}; }

Kernel select(const primitive::Cast& cast, const KernelRequest& request) {
  return {cast.dtype == request.inputs[0]->dtype ? "copy" : "cast", run_cast, run_plain_cast};
}

}  // namespace ebb::cpu
