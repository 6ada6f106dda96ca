#include "cpu/fold.h"

#include <cmath>

#include "base/parallel.h"
#include "cpu/copy.h"

namespace ebb::cpu {
namespace {

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t most_groups = 256;
constexpr int64_t tile_floats = 4096;
constexpr int64_t most_tasks = 32;

struct Totals {
  std::array<double, most_groups> totals;
  std::array<double, most_groups> squares;
};

int64_t task_limit(int64_t elements) { return std::min(elements / (2 * parallel_grain), most_tasks); }

double identity(Fold fold) {
  if (fold == Fold::maximum_number) return std::numeric_limits<float>::lowest();
  if (fold == Fold::maximum) return -std::numeric_limits<double>::infinity();
  if (fold == Fold::minimum) return std::numeric_limits<double>::infinity();
  return fold == Fold::product ? 1 : 0;
}

double merged(Fold fold, double total, double part) {
  if (fold == Fold::sum || fold == Fold::moments) return total + part;
  if (fold == Fold::product) return total * part;
  return std::isnan(part) || (fold == Fold::minimum ? part < total : part > total) ? part : total;
}

class Folder {
 public:
  Folder(Fold fold, const View& input, AxisSet axes, const Walk& kept)
      : fold_(fold), input_(input), kept_(kept), reduced_(input.shape(), {input}, axes) {
    const bool groups_are_denser = std::abs(kept.column_stride(0)) < std::abs(reduced_.column_stride(0));
    across_ = kept.columns() > 1 && (groups_are_denser || (reduced_.columns() < 16 && kept.columns() >= 8));
    direct_ = input.dtype() == DType::float32 && (across_ ? kept : reduced_).column_stride(0) == float_bytes;
    kernel_ = across_ ? fold_kernels().by_column(fold) : fold_kernels().whole(fold);
    const int64_t width = across_ ? kept.columns() : tile_floats / reduced_.elements();
    groups_ = {1, std::clamp<int64_t>(width, 1, most_groups)};
    pieces_ = across_ ? Walk::Tiling{1, tile_floats / groups_.columns} : reduced_.tiling(tile_floats);
  }

  void run(std::byte* scratch, FoldResult result) const {
    const int64_t tiles = kept_.tile_count(groups_);
    const int64_t pieces = reduced_.tile_count(pieces_);
    const int64_t parts = std::min(task_limit(kept_.elements() * reduced_.elements()) / tiles, pieces);
    if (parts < 2) {
      kept_.visit_in_parallel(groups_, reduced_.elements(), [&](const Walk::Tile& groups) {
        Totals totals;
        accumulate(groups, 0, pieces, totals);
        finish(groups, totals, result);
      });
      return;
    }
    // With too few groups to share out, each group is divided too.
    auto* partial = reinterpret_cast<Totals*>(scratch);
    parallel_for(tiles * parts, [&](int64_t task, int) {
      const int64_t part = task / tiles;
      kept_.visit(groups_, task % tiles, task % tiles + 1, [&](const Walk::Tile& groups) {
        accumulate(groups, pieces * part / parts, pieces * (part + 1) / parts, partial[task]);
      });
    });
    kept_.visit(groups_, [&](const Walk::Tile& groups) {
      for (int64_t part = 1; part < parts; ++part) {
        for (int64_t i = 0; i < groups.columns; ++i) {
          partial->totals[i] = merged(fold_, partial->totals[i], partial[part * tiles].totals[i]);
          partial->squares[i] += partial[part * tiles].squares[i];
        }
      }
      finish(groups, *partial++, result);
    });
  }

 private:
  // Moments are taken about each group's first element, so that a large mean does not cancel the variance.
  void read_origins(const Walk::Tile& groups, double* origins) const {
    row_copy(input_.dtype(), DType::float64)(input_.data + groups.offsets[0], kept_.column_stride(0),
                                             bytes_of(origins), sizeof(double), groups.columns);
    for (int64_t i = 0; i < groups.columns; ++i) origins[i] = std::isfinite(origins[i]) ? origins[i] : 0;
  }

  void fold_tile(const Grid& source, FoldCall call) const {
    alignas(64) std::array<float, tile_floats> staged;
    if (direct_) {
      call.data = reinterpret_cast<const float*>(source.data);
      call.row_stride = source.row_stride / float_bytes;
    } else {
      copy_tile(source, {bytes_of(staged.data()), DType::float32, call.columns * float_bytes, float_bytes},
                call.rows, call.columns);
      call.data = staged.data();
      call.row_stride = call.columns;
    }
    kernel_(call);
  }

  void accumulate(const Walk::Tile& groups, int64_t begin, int64_t end, Totals& into) const {
    std::array<double, most_groups> origins;
    if (fold_ == Fold::moments) read_origins(groups, origins.data());
    std::fill_n(into.totals.begin(), groups.columns, identity(fold_));
    std::fill_n(into.squares.begin(), groups.columns, 0);
    reduced_.visit(pieces_, begin, end, [&](const Walk::Tile& piece) {
      std::byte* corner = input_.data + groups.offsets[0] + piece.offsets[0];
      if (across_) {
        fold_tile({corner, input_.dtype(), reduced_.column_stride(0), kept_.column_stride(0)},
                  {nullptr, 0, piece.columns, groups.columns, origins.data(), into.totals.data(),
                   into.squares.data()});
        return;
      }
      for (int64_t i = 0; i < groups.columns; ++i) {
        fold_tile({corner + i * kept_.column_stride(0), input_.dtype(), reduced_.row_stride(0),
                   reduced_.column_stride(0)},
                  {nullptr, 0, piece.rows, piece.columns, &origins[i], &into.totals[i], &into.squares[i]});
      }
    });
  }

  void finish(const Walk::Tile& groups, Totals& sums, FoldResult result) const {
    if (fold_ == Fold::moments) {
      std::array<double, most_groups> origins;
      read_origins(groups, origins.data());
      const auto count = static_cast<double>(reduced_.elements());
      for (int64_t i = 0; i < groups.columns; ++i) {
        const double offset = sums.totals[i] / count;
        sums.totals[i] = origins[i] + offset;
        sums.squares[i] = std::max(sums.squares[i] / count - offset * offset, 0.0);
      }
    }
    result(groups, sums.totals.data(), sums.squares.data());
  }

  Fold fold_;
  const View& input_;
  const Walk& kept_;
  Walk reduced_;
  bool across_;  // a vector holds one element from each of several groups, not several from one
  bool direct_;  // those elements are adjacent floats, and need no copy
  FoldKernel kernel_;
  Walk::Tiling groups_;
  Walk::Tiling pieces_;
};

}  // namespace

size_t fold_scratch_bytes(const Layout& input) {
  const int64_t tasks = task_limit(input.shape.elements());
  return tasks < 2 ? 0 : static_cast<size_t>(tasks) * sizeof(Totals);
}

void fold_groups(Fold fold, const View& input, AxisSet axes, const Walk& kept, std::byte* scratch,
                 FoldResult result) {
  Folder(fold, input, axes, kept).run(scratch, result);
}

}  // namespace ebb::cpu
