// Gather and Scatter.
#include <cstring>

#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/float_kernels.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

// Turns indices along one axis of an array into byte offsets.
class IndexedAxis {
 public:
  IndexedAxis(const View& view, int axis)
      : axis_(axis), extent_(view.shape()[axis]), stride_(byte_stride(view, axis)) {}

  int64_t offset(int64_t index) const {
    if (index < 0 || index >= extent_) {
      fail(ErrorKind::index, "index {} is out of range for axis {}, which has extent {}", index, axis_,
           extent_);
    }
    return index * stride_;
  }

 private:
  int axis_;
  int64_t extent_;
  int64_t stride_;
};

template <size_t Size>
void run_gather(const KernelCall& call) {
  const int axis = call.primitive.as<primitive::Gather>().axis;
  const View& data = call.inputs[0];
  const View& indices = call.inputs[1];
  const View& output = call.outputs[0];
  const IndexedAxis indexed(data, axis);
  const Walk walk(output.shape(), {output, {data, only(axis)}, indices});
  const RowCopy copy = row_copy(data.dtype(), data.dtype());
  walk.visit_in_parallel(walk.tiling(4096), 1, [&](const Walk::Tile& tile) {
    const int64_t target_stride = walk.column_stride(0);
    const int64_t source_stride = walk.column_stride(1);
    const int64_t index_stride = walk.column_stride(2);
    for (int64_t row = 0; row < tile.rows; ++row) {
      std::byte* target = output.data + tile.offsets[0] + row * walk.row_stride(0);
      const int64_t source = tile.offsets[1] + row * walk.row_stride(1);
      std::byte* index = indices.data + tile.offsets[2] + row * walk.row_stride(2);
      if (index_stride == 0) {
        const int64_t offset = source + indexed.offset(element_at<int64_t>(index, 0));
        copy(data.data + offset, source_stride, target, target_stride, tile.columns);
        continue;
      }
      for (int64_t i = 0; i < tile.columns; ++i) {
        const int64_t offset = source + indexed.offset(element_at<int64_t>(index, i * index_stride));
        std::memcpy(target + i * target_stride, data.data + offset + i * source_stride, Size);
      }
    }
  });
}

template <class T>
void add_row(const std::byte* source, int64_t source_stride, std::byte* target, int64_t target_stride,
             int64_t count) {
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, Real>;
  for (int64_t i = 0; i < count; ++i) {
    T& total = element_at<T>(target, i * target_stride);
    total = convert<T>(convert<Sum>(total) +
                       convert<Sum>(*reinterpret_cast<const T*>(source + i * source_stride)));
  }
}

void add_float_row(const std::byte* source, int64_t source_stride, std::byte* target, int64_t target_stride,
                   int64_t count) {
  if (source_stride != sizeof(float) || target_stride != sizeof(float) || count < 8) {
    return add_row<float>(source, source_stride, target, target_stride, count);
  }
  pointwise_kernels().add_to(reinterpret_cast<const float*>(source), reinterpret_cast<float*>(target), count);
}

template <bool Plain>
RowCopy row_update(const primitive::Scatter& scatter, DType dtype) {
  if (!scatter.accumulate) return row_copy(dtype, dtype);
  if (!Plain && dtype == DType::float32) return add_float_row;
  return visit_element(dtype, []<class T>() -> RowCopy { return add_row<T>; });
}

// Threads divide the other axes among them, so the updates to one element keep their order.
template <bool Plain>
void run_scatter(const KernelCall& call) {
  const auto& scatter = call.primitive.as<primitive::Scatter>();
  const View& indices = call.inputs[1];
  const View& updates = call.inputs[2];
  const View& output = call.outputs[0];
  const View& base = call.inputs[0];
  // An assignment passes its destination as the base, and then costs only what it updates.
  if (base.data != output.data || *base.layout != *output.layout) {
    (Plain ? copy_plainly : copy_array)(output.shape(), base, output.data, output);
  }

  const int axis = scatter.axis;
  const int64_t length = updates.shape()[axis];
  const int64_t index_step = indices.shape()[axis] == 1 ? 0 : byte_stride(indices, axis);
  const int64_t update_step = byte_stride(updates, axis);
  const IndexedAxis indexed(output, axis);
  const Walk walk(updates.shape(), {output, indices, updates}, ~only(axis));
  const RowCopy update = row_update<Plain>(scatter, output.dtype());
  // Each thread takes one wide band, so that it reads the updates in long runs.
  const int64_t width =
      Plain ? 128 : round_up(std::max<int64_t>(divide_up(walk.columns(), thread_count()), 64), 16);
  walk.visit_in_parallel({1, width}, length, [&](const Walk::Tile& tile) {
    const int64_t run = walk.column_stride(1) == 0 ? tile.columns : 1;
    for (int64_t column = 0; column < tile.columns; column += run) {
      const auto start = [&](size_t operand) {
        return tile.offsets[operand] + column * walk.column_stride(operand);
      };
      for (int64_t j = 0; j < length; ++j) {
        const int64_t offset = indexed.offset(element_at<int64_t>(indices.data, start(1) + j * index_step));
        update(updates.data + start(2) + j * update_step, walk.column_stride(2),
               output.data + start(0) + offset, walk.column_stride(0), run);
      }
    }
  });
}

}  // namespace

Arrangement arrange(const primitive::Gather&, const KernelRequest&) { return {}; }

Kernel select(const primitive::Gather&, const KernelRequest& request) {
  const size_t size = size_of(request.inputs[0]->dtype);
  return {"gather", size == 4   ? run_gather<4>
                    : size == 8 ? run_gather<8>
                    : size == 2 ? run_gather<2>
                                : run_gather<1>};
}

Arrangement arrange(const primitive::Scatter&, const KernelRequest&) { return {.output = Order::any}; }

Kernel select(const primitive::Scatter&, const KernelRequest&) {
  return {"scatter", run_scatter<false>, run_scatter<true>};
}

}  // namespace ebb::cpu
