// The one iterator over strided arrays: it orders axes for locality, merges those it can, and visits tiles.
#pragma once

#include <array>
#include <span>

#include "base/function_ref.h"
#include "tensor/expression.h"
#include "tensor/layout.h"

namespace ebb::cpu {

// Bit i stands for axis i.
using AxisSet = uint64_t;
inline constexpr AxisSet all_axes = ~AxisSet{0};
constexpr AxisSet only(int64_t axis) { return AxisSet{1} << axis; }
AxisSet axis_set(const Dims& axes);

// Below this many cheap elements, waking a second thread costs more than it saves.
inline constexpr int64_t parallel_grain = 16384;

// The distance in bytes between neighbours along one axis.
inline int64_t byte_stride(const View& view, int axis) {
  return view.strides()[axis] * static_cast<int64_t>(size_of(view.dtype()));
}

// Axis 0 of a walk is its innermost and numbers a tile's columns; axis 1 numbers the rows. Both always exist.
class Walk {
 public:
  static constexpr size_t most_operands = Expression::most_inputs + 1;

  struct Operand {
    Operand() = default;
    // The operand stays where it is along the `pinned` axes, as it does along those that it broadcasts.
    Operand(const Layout& source, AxisSet pinned_axes = 0)
        : layout(&source), strides(source.strides.data()), pinned(pinned_axes) {}
    Operand(const View& view, AxisSet pinned_axes = 0) : Operand(*view.layout, pinned_axes) {}

    const Layout* layout;
    const int64_t* strides;
    AxisSet pinned;
  };

  // The largest tile to visit.
  struct Tiling {
    int64_t rows = 1;
    int64_t columns = 1;
  };

  struct Tile {
    std::array<int64_t, most_operands> offsets;  // in bytes, of each operand's first element
    int64_t rows;
    int64_t columns;
  };
  using Visitor = FunctionRef<void(const Tile& tile)>;

  // Walks `axes` of `shape`, nested as they are in the first operand. Indices ascend along every axis.
  Walk(const Shape& shape, std::span<const Operand> operands, AxisSet axes = all_axes);
  Walk(const Shape& shape, std::initializer_list<Operand> operands, AxisSet axes = all_axes)
      : Walk(shape, std::span(operands.begin(), operands.size()), axes) {}

  int64_t elements() const { return elements_; }
  int64_t rows() const { return axes_[1].extent; }
  int64_t columns() const { return axes_[0].extent; }
  // Both are in bytes.
  int64_t row_stride(size_t operand) const { return axes_[1].strides[operand]; }
  int64_t column_stride(size_t operand) const { return axes_[0].strides[operand]; }

  // If `operand` is denser along another axis than along the columns, makes that axis the rows and returns
  // true. A tile is then a transposition.
  bool cross(size_t operand);

  // The widest tiling whose tiles hold at most `limit` elements.
  Tiling tiling(int64_t limit) const;
  // The same for a transposition, whose tiles must span whole cache lines both ways.
  Tiling square_tiling(int64_t limit) const;
  int64_t tile_count(Tiling tiling) const;

  // Visits the tiles numbered [begin, end).
  void visit(Tiling tiling, int64_t begin, int64_t end, Visitor visitor) const;
  void visit(Tiling tiling, Visitor visitor) const { visit(tiling, 0, tile_count(tiling), visitor); }

  // Shares the tiles among threads. `cost` is the work for one element, where a copy costs 1.
  void split(Tiling tiling, int64_t cost,
             FunctionRef<void(int64_t begin, int64_t end, int worker)> task) const;
  void visit_in_parallel(Tiling tiling, int64_t cost, Visitor visitor) const;

 private:
  // Axes of extent 1 are dropped, so an array within limits::elements has no more than this.
  static constexpr size_t most_axes = 40;

  struct Axis {
    int64_t extent;
    std::array<int64_t, most_operands> strides;
  };

  void merge_axes();

  std::array<Axis, most_axes> axes_;
  size_t rank_ = 0;
  size_t operands_;
  int64_t elements_ = 1;
};

}  // namespace ebb::cpu
