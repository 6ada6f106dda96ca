// The vector machine evaluates g and adds both terms to float sums, in one pass. Those move to double totals
// before they grow long enough to lose accuracy.
#include "cpu/float_cross_sums.h"

#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/float_kernels.h"
#include "cpu/vector_program.h"

namespace ebb::cpu {
namespace {

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t most_groups = 1024;
constexpr int64_t longest_float_sum = 64;
constexpr int64_t pool_floats = 8192;
constexpr int64_t most_tasks = 16;

using Totals = std::array<std::array<double, most_groups>, 2>;

int64_t task_limit(int64_t elements) { return std::min(elements / (2 * parallel_grain), most_tasks); }

// Both outputs are row-major, so one operand, the last, serves for the two.
Walk walk_over(const KernelCall& call, AxisSet axes) {
  SmallVector<Walk::Operand, Walk::most_operands> operands(call.inputs.begin(), call.inputs.end());
  operands.push_back(call.outputs[0]);
  return {call.inputs[0].shape(), operands, axes};
}

class CrossSummer {
 public:
  CrossSummer(const KernelCall& call, const primitive::CrossSums& sums)
      : call_(call),
        program_(sums.expression.code, VectorProgram::Ending::cross_sums),
        kept_(walk_over(call, ~axis_set(sums.axes))),
        reduced_(walk_over(call, axis_set(sums.axes))) {
    bool groups_are_denser = std::abs(kept_.column_stride(0)) < std::abs(reduced_.column_stride(0));
    // Where layouts differ, whole tiles can be transposed, but one group's elements would have to be
    // gathered.
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      groups_are_denser |=
          kept_.columns() >= 8 && kept_.column_stride(i) == float_bytes && reduced_.column_stride(i) != 0;
    }
    across_ = kept_.columns() > 1 && (groups_are_denser || (reduced_.columns() < 16 && kept_.columns() >= 8));
    int64_t buffers = 0;
    for (size_t i = 0; i < call.inputs.size(); ++i) buffers += is_staged(i);
    buffer_floats_ =
        buffers == 0 ? most_groups * longest_float_sum : std::min<int64_t>(pool_floats / buffers, 2048);
    if (across_) {
      groups_ = {1, std::min(kept_.columns(), buffers == 0 ? most_groups : slot_floats)};
      pieces_ = {1, std::min(buffer_floats_ / groups_.columns, longest_float_sum)};
      return;
    }
    groups_ = {1, std::clamp<int64_t>(pool_floats / reduced_.elements(), 1, most_groups)};
    // Each block adds one term to each sum. A row takes a block for every 32 columns at most, and up to five
    // more for its end.
    pieces_ = reduced_.tiling(std::min<int64_t>(buffer_floats_, 1536));
    pieces_.rows = std::clamp<int64_t>(longest_float_sum / (pieces_.columns / 32 + 5), 1, pieces_.rows);
  }

  void run() const {
    const int64_t tiles = kept_.tile_count(groups_);
    const int64_t pieces = reduced_.tile_count(pieces_);
    const int64_t parts = std::min(task_limit(kept_.elements() * reduced_.elements()) / tiles, pieces);
    if (parts < 2) {
      kept_.visit_in_parallel(groups_, program_.cost() * reduced_.elements(), [&](const Walk::Tile& groups) {
        Totals totals;
        accumulate(groups, 0, pieces, totals);
        finish(groups, totals);
      });
      return;
    }
    // With too few groups to share out, each group is divided too.
    auto* partial = reinterpret_cast<Totals*>(call_.scratch);
    parallel_for(tiles * parts, [&](int64_t task, int) {
      const int64_t part = task / tiles;
      kept_.visit(groups_, task % tiles, task % tiles + 1, [&](const Walk::Tile& groups) {
        accumulate(groups, pieces * part / parts, pieces * (part + 1) / parts, partial[task]);
      });
    });
    kept_.visit(groups_, [&](const Walk::Tile& groups) {
      for (int64_t part = 1; part < parts; ++part) {
        for (size_t sum = 0; sum < 2; ++sum) {
          for (int64_t i = 0; i < groups.columns; ++i) (*partial)[sum][i] += partial[part * tiles][sum][i];
        }
      }
      finish(groups, *partial++);
    });
  }

 private:
  struct Workspace {
    explicit Workspace(const VectorProgram& program) : evaluator(program) {}

    VectorEvaluator evaluator;
    alignas(64) std::array<float, pool_floats> pool;
    alignas(64) std::array<std::array<float, most_groups + slot_floats>, 2> sums;
  };

  int64_t row_stride(size_t input) const {
    return across_ ? reduced_.column_stride(input) : reduced_.row_stride(input);
  }
  int64_t column_stride(size_t input) const { return (across_ ? kept_ : reduced_).column_stride(input); }
  bool is_staged(size_t input) const {
    return column_stride(input) != float_bytes && column_stride(input) != 0;
  }

  // Adds one piece of the groups from `group` on to the float sums.
  void add(const Walk::Tile& groups, int64_t group, const Walk::Tile& piece, Workspace& workspace) const {
    const int64_t rows = across_ ? piece.columns : piece.rows;
    const int64_t columns = across_ ? groups.columns : piece.columns;
    float* buffer = workspace.pool.data();
    for (size_t i = 0; i < call_.inputs.size(); ++i) {
      auto* data = &element_at<float>(call_.inputs[i].data,
                                      groups.offsets[i] + group * kept_.column_stride(i) + piece.offsets[i]);
      if (is_staged(i)) {
        copy_tile({bytes_of(data), DType::float32, row_stride(i), column_stride(i)},
                  dense_grid(buffer, columns), rows, columns);
        workspace.evaluator.bind(i, buffer, columns);
        buffer += buffer_floats_;
      } else if (column_stride(i) == 0) {
        workspace.evaluator.bind_uniform(i, data, row_stride(i) / float_bytes);
      } else {
        workspace.evaluator.bind(i, data, row_stride(i) / float_bytes);
      }
    }
    workspace.evaluator.run(rows, columns);
  }

  void accumulate(const Walk::Tile& groups, int64_t begin, int64_t end, Totals& totals) const {
    Workspace workspace(program_);
    const int64_t width = across_ ? groups.columns : slot_floats;
    for (size_t sum = 0; sum < 2; ++sum) {
      float* sums = workspace.sums[sum].data();
      std::fill_n(sums, width + slot_floats, 0.0F);
      std::fill_n(totals[sum].data(), groups.columns, 0.0);
      const size_t target = VectorProgram::first_target + sum;
      across_ ? workspace.evaluator.bind(target, sums, 0) : workspace.evaluator.bind_totals(target, sums);
    }
    const FoldKernel fold = across_ ? fold_kernels().by_column(Fold::sum) : fold_kernels().whole(Fold::sum);
    reduced_.visit(pieces_, begin, end, [&](const Walk::Tile& piece) {
      for (int64_t group = 0; group < (across_ ? 1 : groups.columns); ++group) {
        add(groups, group, piece, workspace);
        for (size_t sum = 0; sum < 2; ++sum) {
          fold({workspace.sums[sum].data(), 0, 1, width, nullptr, &totals[sum][group], nullptr});
          std::fill_n(workspace.sums[sum].data(), width, 0.0F);
        }
      }
    });
  }

  void finish(const Walk::Tile& groups, Totals& totals) const {
    for (size_t sum = 0; sum < 2; ++sum) {
      copy_tile(dense_grid(totals[sum].data(), 0),
                grid_of(call_.outputs[sum], kept_, groups, call_.inputs.size()), 1, groups.columns);
    }
  }

  const KernelCall& call_;
  VectorProgram program_;
  Walk kept_;
  Walk reduced_;
  bool across_;  // a vector holds one element from each of several groups, not several from one
  int64_t buffer_floats_;
  Walk::Tiling groups_;
  Walk::Tiling pieces_;
};

}  // namespace

size_t cross_sums_scratch_bytes(const Layout& x) {
  const int64_t tasks = task_limit(x.shape.elements());
  return tasks < 2 ? 0 : static_cast<size_t>(tasks) * sizeof(Totals);
}

void run_float_cross_sums(const KernelCall& call) {
  CrossSummer(call, call.primitive.as<primitive::CrossSums>()).run();
}

}  // namespace ebb::cpu
