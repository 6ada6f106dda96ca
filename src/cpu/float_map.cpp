// The vector machine reads and writes arrays where they lie, if it can. Other operands pass through buffers
// that fit the first-level cache.
#include "cpu/float_map.h"

#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/vector_program.h"

namespace ebb::cpu {
namespace {

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t pool_floats = 8192;
constexpr int8_t no_buffer = -1;

class FloatMap {
 public:
  FloatMap(std::span<const Instruction> code, std::span<const View> inputs, const View& output)
      : program_(code, VectorProgram::Ending::store),
        inputs_(inputs),
        output_(output),
        walk_(map_walk(inputs, output)) {
    bool crossed = false;
    for (size_t operand = 1; operand <= inputs.size() && !crossed; ++operand) {
      crossed = walk_.column_stride(operand) != float_bytes && walk_.cross(operand);
    }
    flat_ = walk_.rows() > 2 && walk_.columns() < longest_run;
    int buffers = 0;
    for (size_t operand = 0; operand <= inputs.size(); ++operand) {
      staging_[operand] = is_usable_in_place(operand) ? no_buffer : static_cast<int8_t>(buffers++);
    }
    buffer_floats_ = buffers == 0
                         ? pool_floats
                         : std::min<int64_t>(pool_floats / buffers / slot_floats * slot_floats, 2048);
    tiling_ = crossed ? walk_.square_tiling(buffer_floats_) : walk_.tiling(buffer_floats_);
    if (tiling_.rows > 1 && tiling_.rows < walk_.rows()) tiling_.rows -= tiling_.rows % 2;
  }

  void run() const {
    walk_.split(tiling_, program_.cost(), [this](int64_t begin, int64_t end, int) {
      Workspace workspace(program_);
      walk_.visit(tiling_, begin, end, [&](const Walk::Tile& tile) { run_tile(tile, workspace); });
    });
  }

 private:
  struct Workspace {
    explicit Workspace(const VectorProgram& program) : evaluator(program) {}

    VectorEvaluator evaluator;
    alignas(64) std::array<float, pool_floats> pool;
    // The tile that the buffers were last filled for. An input that has not moved since is not copied again.
    std::array<int64_t, Walk::most_operands> staged_offsets;
    int64_t staged_rows = 0;
    int64_t staged_columns = 0;
  };

  const View& view(size_t operand) const { return operand == 0 ? output_ : inputs_[operand - 1]; }

  bool is_usable_in_place(size_t operand) const {
    if (view(operand).dtype() != DType::float32) return false;
    const int64_t stride = walk_.column_stride(operand);
    if (stride != float_bytes && stride != 0) return false;
    return !flat_ || walk_.row_stride(operand) == stride * walk_.columns();
  }

  float* buffer(Workspace& workspace, size_t operand) const {
    return &workspace.pool[staging_[operand] * buffer_floats_];
  }

  void stage_inputs(const Walk::Tile& tile, Workspace& workspace) const {
    const bool covered = tile.rows <= workspace.staged_rows && tile.columns == workspace.staged_columns;
    for (size_t operand = 1; operand <= inputs_.size(); ++operand) {
      if (staging_[operand] == no_buffer) continue;
      if (covered && workspace.staged_offsets[operand] == tile.offsets[operand]) continue;
      copy_tile(grid_of(view(operand), walk_, tile, operand),
                dense_grid(buffer(workspace, operand), tile.columns), tile.rows, tile.columns);
      workspace.staged_offsets[operand] = tile.offsets[operand];
    }
    workspace.staged_rows = tile.rows;
    workspace.staged_columns = tile.columns;
  }

  void run_tile(const Walk::Tile& tile, Workspace& workspace) const {
    stage_inputs(tile, workspace);
    VectorEvaluator& evaluator = workspace.evaluator;
    for (size_t operand = 0; operand <= inputs_.size(); ++operand) {
      const size_t number = operand == 0 ? VectorProgram::first_target : operand - 1;
      if (staging_[operand] != no_buffer) {
        evaluator.bind(number, buffer(workspace, operand), tile.columns);
        continue;
      }
      float* data = &element_at<float>(view(operand).data, tile.offsets[operand]);
      if (operand > 0 && walk_.column_stride(operand) == 0) {
        evaluator.bind_uniform(number, data, walk_.row_stride(operand) / float_bytes);
      } else {
        evaluator.bind(number, data, walk_.row_stride(operand) / float_bytes);
      }
    }
    flat_ ? evaluator.run(1, tile.rows * tile.columns) : evaluator.run(tile.rows, tile.columns);
    if (staging_[0] == no_buffer) return;
    copy_tile(dense_grid(buffer(workspace, 0), tile.columns), grid_of(output_, walk_, tile, 0), tile.rows,
              tile.columns);
  }

  VectorProgram program_;
  std::span<const View> inputs_;
  const View& output_;
  Walk walk_;
  Walk::Tiling tiling_;
  // Rows too short to fill a block are joined into one, which takes a buffer for each operand that has gaps
  // or repeats.
  bool flat_;
  std::array<int8_t, Walk::most_operands> staging_;
  int64_t buffer_floats_;
};

}  // namespace

Walk map_walk(std::span<const View> inputs, const View& output) {
  std::array<Walk::Operand, Walk::most_operands> operands;
  operands[0] = output;
  std::ranges::copy(inputs, operands.begin() + 1);
  return {output.shape(), std::span(operands).first(inputs.size() + 1)};
}

void map_floats(std::span<const Instruction> code, std::span<const View> inputs, const View& output) {
  FloatMap(code, inputs, output).run();
}

void map_dense_floats(std::span<const Instruction> code, std::span<const View> inputs, uint32_t single_inputs,
                      float* output, int64_t count) {
  const VectorProgram program(code, VectorProgram::Ending::store);
  const auto run_range = [&](int64_t begin, int64_t end) {
    VectorEvaluator evaluator(program);
    for (size_t i = 0; i < inputs.size(); ++i) {
      auto* data = inputs[i].as<float>();
      (single_inputs >> i & 1U) != 0 ? evaluator.bind_uniform(i, data, 0)
                                     : evaluator.bind(i, data + begin, 0);
    }
    evaluator.bind(VectorProgram::first_target, output + begin, 0);
    evaluator.run(1, end - begin);
  };
  if (count * program.cost() < 2 * parallel_grain) return run_range(0, count);
  parallel_ranges(divide_up(count, slot_floats), divide_up(parallel_grain, slot_floats * program.cost()),
                  [&](int64_t begin, int64_t end, int) {
                    run_range(begin * slot_floats, std::min(end * slot_floats, count));
                  });
}

}  // namespace ebb::cpu
