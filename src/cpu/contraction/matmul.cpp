// Matrix products on any strides.
#include "base/parallel.h"
#include "cpu/contraction/matrices.h"
#include "cpu/contraction/reference.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

using primitive::MatMul;

constexpr int64_t most_block_depth = 1024;
// Weights that a task packs at once: enough columns that it reads each row in a long run.
constexpr int64_t chunk_depth = 256;
constexpr int64_t chunk_columns = 128;

// Some rows and columns of one product.
struct Part {
  const float* input;
  int64_t rows;
  RawWeights weights;
  Output output;

  Part(const KernelCall& call, const Matrices& matrices, int64_t index, Range row_range, Range columns)
      : input(call.inputs[0].as<float>() + matrices.offset(matrices.a, index) +
              row_range.begin * matrices.row_stride),
        rows(row_range.size()),
        weights(matrices.weights),
        output(output_of(call, call.primitive.as<MatMul>().epilogue)) {
    output.pitch = output.residual_pitch = weights.columns;
    output = part_from(output, index * matrices.rows + row_range.begin, columns.begin);
    // The caller need not keep a weight that it has packed.
    if (call.packed == nullptr) {
      weights.data = call.inputs[1].as<float>() + matrices.offset(matrices.b, index);
      weights = columns_of(weights, columns.begin, columns.size());
    } else {
      weights.columns = std::min(columns.size(), weights.columns - columns.begin);
    }
  }
};

template <bool Axpy>
void run_thin(const KernelCall& call) {
  const Matrices matrices(call);
  const RawWeights& weights = matrices.weights;
  const int64_t rows = std::min<int64_t>(matrices.rows, 48);
  // A weight costs a load from memory as well as a multiply-add for each row.
  const int64_t worthwhile = divide_up(static_cast<int64_t>(task_work), weights.depth * (rows + 8));
  const int64_t even = divide_up(weights.columns, thread_count());
  const int64_t columns =
      round_up(Axpy ? std::min(std::max(even, worthwhile), ThinKernels::axpy_columns) : worthwhile, 16);
  const int64_t row_blocks = divide_up(matrices.rows, rows);
  const int64_t column_blocks = divide_up(weights.columns, columns);
  const int64_t grain = divide_up(worthwhile, std::min(columns, weights.columns));
  parallel_ranges(matrices.batch * row_blocks * column_blocks, grain, [&](int64_t begin, int64_t end, int) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t block = index / column_blocks;
      const int64_t column = index % column_blocks * columns;
      const Part part(call, matrices, block / row_blocks,
                      share(matrices.rows, row_blocks, block % row_blocks), {column, column + columns});
      (Axpy ? thin_kernels().axpy : thin_kernels().dot)(part.input, matrices.row_stride, part.rows,
                                                        part.weights, part.output);
    }
  });
}

// Weights that are not packed in advance are packed by each task, a chunk at a time, just before their use.
class TiledMatMul {
 public:
  TiledMatMul(const Matrices& matrices, bool prepacked)
      : matrices_(matrices),
        prepacked_(prepacked),
        width_(gemm_kernels().panel_width),
        panels_(divide_up(matrices.weights.columns, width_)),
        depth_blocks_(divide_up(matrices.weights.depth, prepacked ? most_block_depth : chunk_depth)),
        most_depth_(divide_up(matrices.weights.depth, depth_blocks_)) {
    const ProductSize size{matrices.rows, panels_, matrices.weights.depth, most_depth_, matrices.batch};
    blocks_ = prepacked ? choose_blocks(size) : blocks_of_at_most(size, 192);
    if (!prepacked) {
      const int64_t busy = divide_up(thread_count(), matrices.batch * blocks_.row_blocks);
      blocks_.panel_blocks = std::min(blocks_.panel_blocks, std::max(busy, panels_ * width_ / chunk_columns));
    }
    if (depth_blocks_ > 1) {
      const int64_t cached_panels = divide_up(cached_floats, blocks_.most_rows * width_);
      // Each task copies its own input, so narrow ones would spend their time on that.
      const int64_t busy = divide_up(2 * int64_t{thread_count()}, matrices.batch * blocks_.row_blocks);
      blocks_.panel_blocks =
          std::max(std::min(blocks_.panel_blocks, busy), divide_up(panels_, cached_panels));
    }
  }

  size_t scratch_bytes() const {
    return scratch_for_workers([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    run_blocks(call, matrices_.batch * blocks_.row_blocks, blocks_.panel_blocks, [&](const BlockTask& task) {
      const Range panels = share(panels_, blocks_.panel_blocks, task.panel_block);
      const Part part(call, matrices_, task.row_block / blocks_.row_blocks,
                      share_of_rows(matrices_.rows, blocks_.row_blocks, task.row_block % blocks_.row_blocks),
                      {panels.begin * width_, panels.end * width_});
      const auto* packed = reinterpret_cast<const float*>(call.packed);
      for (int64_t block = 0; block < depth_blocks_; ++block) {
        const Range depth = share(part.weights.depth, depth_blocks_, block);
        multiply(task, part, depth,
                 prepacked_ ? packed + (panels.begin * part.weights.depth + depth.begin) * width_ : nullptr);
      }
    });
  }

 private:
  struct Scratch {
    float* input;  // a copy, when the input's depth is not contiguous
    float* chunk;
    float* partial;  // the sums so far, since the output may still hold the residual
  };

  bool copies_input() const { return matrices_.depth_stride != 1; }
  int64_t partial_pitch() const { return divide_up(panels_, blocks_.panel_blocks) * width_; }

  Scratch carve(Carver& carver) const {
    return {carver.take<float>(copies_input() ? blocks_.most_rows * most_depth_ : 0),
            carver.take<float>(prepacked_ ? 0 : most_depth_ * std::min(chunk_columns, panels_ * width_)),
            carver.take<float>(depth_blocks_ > 1 ? blocks_.most_rows * partial_pitch() : 0)};
  }

  void pack_chunk(const RawWeights& chunk, Range depth, float* packed) const {
    const auto pack = gemm_kernels().pack_panel;
    const int64_t step = chunk.column_stride == 1 ? 16 : depth.size();
    for (int64_t k = 0; k < depth.size(); k += step) {
      for (int64_t column = 0; column < chunk.columns; column += width_) {
        RawWeights piece = columns_of(chunk, column, width_);
        piece.data += (depth.begin + k) * piece.depth_stride;
        piece.depth = std::min(step, depth.size() - k);
        pack(piece, packed + column * depth.size() + k * width_);
      }
    }
  }

  // The memory of the chunk that the task packs next.
  Runs chunk_after(const RawWeights& weights, Range depth, int64_t column) const {
    const bool wraps = column + chunk_columns >= weights.columns;
    const int64_t first = wraps ? depth.end : depth.begin;
    if (first == weights.depth) return {};
    RawWeights next = columns_of(weights, wraps ? 0 : column + chunk_columns, chunk_columns);
    next.data += first * next.depth_stride;
    next.depth = std::min(most_depth_, weights.depth - first);
    return runs_of(next);
  }

  void multiply(const BlockTask& task, const Part& part, Range depth, const float* packed) const {
    Carver carver(task.scratch);
    const Scratch scratch = carve(carver);
    const float* input = part.input + depth.begin * matrices_.depth_stride;
    if (copies_input() && (task.new_rows || depth_blocks_ > 1)) {
      gemm_kernels().copy_rows(
          {input, 1, depth.size(), part.rows, 0, matrices_.depth_stride, matrices_.row_stride},
          scratch.input);
    }
    const Output output =
        depth.end == part.weights.depth ? part.output : Output{scratch.partial, partial_pitch()};
    Product product{
        .rows = part.rows,
        .depth = depth.size(),
        .columns = part.weights.columns,
        .input = copies_input() ? scratch.input : input,
        .input_pitch = copies_input() ? depth.size() : matrices_.row_stride,
        .weights = prepacked_ ? packed : scratch.chunk,
        .panel_stride = (prepacked_ ? part.weights.depth : depth.size()) * width_,
        .streams_weights = blocks_.streams_weights && (prepacked_ || depth.size() > chunk_depth / 4),
        .partial = depth.begin > 0 ? scratch.partial : nullptr,
        .partial_pitch = partial_pitch(),
        .output = output};
    if (prepacked_) return gemm_kernels().multiply(product);
    for (int64_t column = 0; column < part.weights.columns; column += chunk_columns) {
      const RawWeights chunk = columns_of(part.weights, column, chunk_columns);
      pack_chunk(chunk, depth, scratch.chunk);
      product.columns = chunk.columns;
      product.upcoming = chunk_after(part.weights, depth, column);
      if (depth.begin > 0) product.partial = scratch.partial + column;
      product.output = part_from(output, 0, column);
      gemm_kernels().multiply(product);
    }
  }

  const Matrices& matrices_;
  bool prepacked_;
  int64_t width_;
  int64_t panels_;
  int64_t depth_blocks_;
  int64_t most_depth_;
  Blocks blocks_;
};

void run_tiled(const KernelCall& call) {
  const Matrices matrices(call);
  TiledMatMul(matrices, call.kernel.packing.input >= 0).run(call);
}

void pack_weight(const Primitive& /*primitive*/, const Kernel& /*kernel*/, const View& source,
                 std::byte* packed) {
  const int last = source.shape().rank() - 1;
  const RawWeights weights{.data = source.as<float>(),
                           .depth = source.shape()[last - 1],
                           .columns = source.shape()[last],
                           .depth_stride = source.strides()[last - 1],
                           .column_stride = source.strides()[last]};
  pack_panels(weights, 1, 0, weights.depth * gemm_kernels().panel_width, gemm_kernels().pack_panel, packed);
}

Kernel select_tuned(const Matrices& matrices, bool constant_weights) {
  const RawWeights& weights = matrices.weights;
  const bool prepacked = constant_weights && matrices.shares_weights();
  if (matrices.depth_stride == 1) {
    const bool thin = matrices.rows <= (prepacked ? 3 : 12) || weights.columns <= 4;
    if (thin && weights.depth_stride == 1 && weights.depth >= 32) return {"matmul_dot", run_thin<false>};
    if (matrices.rows <= ThinKernels::axpy_rows && weights.column_stride == 1)
      return {"matmul_axpy", run_thin<true>};
  }
  Kernel kernel{.name = prepacked ? "matmul_packed" : "matmul",
                .run = run_tiled,
                .scratch_bytes = TiledMatMul(matrices, prepacked).scratch_bytes()};
  if (prepacked) {
    const size_t bytes =
        round_up(weights.columns, gemm_kernels().panel_width) * weights.depth * sizeof(float);
    kernel.packing = {1, packing_format(0, 1), bytes, pack_weight};
  }
  return kernel;
}

}  // namespace

Arrangement arrange(const MatMul& matmul, const KernelRequest& request) {
  return arrange_with_epilogue(matmul.epilogue, request, Order::any, Order::any, Order::row_major);
}

Kernel select(const MatMul& /*kind*/, const KernelRequest& request) {
  const Layout& input = *request.inputs[0];
  const Shape& output = request.outputs[0]->shape;
  if (input.shape.back() == 0 || output.elements() == 0) return {"matmul_plain", reference_matmul};
  const Matrices matrices(input, *request.inputs[1], output);
  Kernel kernel = input.dtype == DType::float64 ? select_float64_matmul()
                                                : select_tuned(matrices, (request.constant_inputs & 2) != 0);
  kernel.reference = reference_matmul;
  return kernel;
}

}  // namespace ebb::cpu
