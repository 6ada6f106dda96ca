#include "ops/index/diagonal.h"

#include <algorithm>
#include <cmath>

#include "ops/index/positions.h"

namespace ebb {

Value diagonal_of(const Value& x, int64_t offset, int64_t row_axis, int64_t column_axis) {
  const Dims pair = normalize_axes({row_axis, column_axis}, x.rank());
  const int64_t rows = x.dim(row_axis);
  const int64_t columns = x.dim(column_axis);
  Dims order = other_axes(pair, x.rank());
  const auto last = static_cast<int>(order.size());
  order.append(pair.begin(), pair.end());
  const Value moved = transpose(x, order);
  const Value flat = reshape(moved, splice(moved.shape(), last, last + 2, {rows * columns}));

  const int64_t length =
      std::max<int64_t>(offset > 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns), 0);
  Dims start(flat.shape().size(), 0);
  Dims step(start.size(), 1);
  if (length > 0) start[last] = offset > 0 ? offset : -offset * columns;
  if (length > 1) step[last] = columns + 1;
  return slice(flat, start, step, flat.shape().with(last, length));
}

Value diagonal_matrices(const Value& x, int64_t offset) {
  const int64_t length = x.dim(-1);
  const int64_t size = length + std::abs(offset);
  const int last = x.rank() - 1;
  const Shape shape = splice(x.shape(), last, last + 1, {size, size});
  if (shape.elements() == 0 || length == 0) return full(shape, 0, x.dtype());
  Dims before(x.shape().size(), 0);
  Dims after = before;
  Dims between = before;
  before[last] = offset > 0 ? offset : -offset * size;
  between[last] = size;
  after[last] = size * size - before[last] - (length - 1) * (size + 1) - 1;
  return reshape(pad(x, before, after, 0, between), shape);
}

namespace {

struct DiagonalParams {
  int offset;
  int axis1 = 0;
  int axis2 = 1;
  bool lower;
};

Value take_diagonal(const DiagonalParams& p, const Value& x) {
  return diagonal_of(x, p.offset, p.axis1, p.axis2);
}

Value take_or_make(const DiagonalParams& p, const Value& x) {
  return x.rank() == 1 ? diagonal_matrices(x, p.offset) : take_diagonal(p, x);
}

Value legacy_diag(const DiagonalParams& p, const Value& x) {
  Value result = take_or_make(p, x);
  require(numpy_shapes() || result.elements() > 0, "shape {} has no diagonal {}", x.shape(), p.offset);
  return result;
}

Value numpy_diag(const DiagonalParams& p, const Value& x) {
  require(x.rank() == 1 || x.rank() == 2, "the input must be a vector or a matrix, but has shape {}",
          x.shape());
  return take_or_make(p, x);
}

Value make_from_all(const DiagonalParams& p, const Value& x) {
  return diagonal_matrices(flatten(x), p.offset);
}

Value trace(const DiagonalParams& p, const Value& x) { return squeeze(sum(take_diagonal(p, x), {-1}), -1); }

int64_t side_of(const Value& x) {
  require(x.rank() >= 2 && x.dim(-1) == x.dim(-2), "the matrices must be square, but the shape is {}",
          x.shape());
  return x.dim(-1);
}

Value take_from_each(const DiagonalParams& p, const Value& x) {
  require(std::abs(int64_t{p.offset}) < side_of(x), "matrices of shape {} have no diagonal {}", x.shape(),
          p.offset);
  return diagonal_of(x, p.offset, -2, -1);
}

Value make_each(const DiagonalParams& p, const Value& x) { return diagonal_matrices(x, p.offset); }

struct Diagonal {
  const char* names;
  const char* summary;
  const char* input;
  const char* offset;
  bool takes_axes;
  Value (*lower)(const DiagonalParams& p, const Value& x);
};

// clang-format off
constexpr Diagonal diagonal_table[] = {
  {"diag", "Makes a vector a matrix's diagonal k, or takes that diagonal of two axes.", "data", "k", true, legacy_diag},
  {"_np_diag", "Makes a vector a matrix's diagonal k, or takes that diagonal of a matrix.", "data", "k", false, numpy_diag},
  {"_np_diagflat", "Makes all the elements a matrix's diagonal k.", "data", "k", false, make_from_all},
  {"_np_diagonal", "Takes a diagonal of two axes.", "data", "offset", true, take_diagonal},
  {"_np_trace", "Sums a diagonal of two axes.", "data", "offset", true, trace},
  {"_linalg_extractdiag linalg_extractdiag", "Takes a diagonal of each square matrix.", "A", "offset", false, take_from_each},
  {"_linalg_makediag linalg_makediag", "Makes each vector a diagonal of a square matrix.", "A", "offset", false, make_each},
};
// clang-format on

const Registered diagonal_operators = define_each(diagonal_table, [](const Diagonal& row) {
  auto definition = define<DiagonalParams>(row.names, row.summary);
  definition.inputs(row.input).param(row.offset, &DiagonalParams::offset, "0");
  if (row.takes_axes) {
    definition.param("axis1", &DiagonalParams::axis1, "0").param("axis2", &DiagonalParams::axis2, "1");
  }
  definition.lower(row.lower);
});

const Registered sum_log_diagonal =
    define("_linalg_sumlogdiag linalg_sumlogdiag", "Sums the logarithms of each square matrix's diagonal.")
        .inputs("A")
        .lower([](const Value& x) {
          side_of(x);
          return legacy_result(squeeze(sum(log(diagonal_of(x, 0, -2, -1)), {-1}), -1));
        });

const Registered diagonal_indices =
    define("_npi_diag_indices_from", "Gives the coordinates of the main diagonal, one row for each axis.")
        .inputs("data")
        .types(output_type_is<DType::int64>)
        .lower([](const Value& x) {
          if (x.rank() < 2 || std::ranges::count(x.shape(), x.dim(0)) != x.rank()) {
            fail(ErrorKind::value, "the input needs two or more axes of one extent, but has shape {}",
                 x.shape());
          }
          return broadcast_to(iota(x.dim(0), DType::int64), {x.rank(), x.dim(0)});
        });

// ---- Triangles

// The lower triangle of each matrix row by row, or the upper one column by column. An offset moves it away
// from the main diagonal, and picks its side.
Places triangles(const DiagonalParams& p, const Shape& shape) {
  const int64_t size = shape.back();
  const int64_t side = size - std::abs(int64_t{p.offset});
  require(side > 0, "matrices of shape {} have no diagonal {}", shape, p.offset);
  const bool is_lower = p.offset == 0 ? p.lower : p.offset < 0;
  // Line n starts at element n (n + 1) / 2.
  const Value element = iota(side * (side + 1) / 2, DType::float64);
  const Expr number = floor((sqrt(8 * element + 1) - 1) / 2);
  const Expr line = number + static_cast<double>(size - side);
  const Expr place = element - number * (number + 1) / 2;
  const auto pitch = static_cast<double>(size);
  const Value positions = is_lower ? line * pitch + place : place * pitch + line;
  return {shape, shape.rank() - 2, shape.rank(), cast(positions, DType::int64)};
}

Definition<DiagonalParams> define_triangle(const char* names, const char* summary) {
  auto definition = define<DiagonalParams>(names, summary);
  definition.inputs("A")
      .param("offset", &DiagonalParams::offset, "0")
      .param("lower", &DiagonalParams::lower, "1");
  return definition;
}

const Registered extract_triangle =
    define_triangle("_linalg_extracttrian linalg_extracttrian", "Lists a triangle of each square matrix.")
        .lower([](const DiagonalParams& p, const Value& x) {
          side_of(x);
          return triangles(p, x.shape()).read(x);
        });

const Registered make_triangle =
    define_triangle("_linalg_maketrian linalg_maketrian", "Makes each vector a triangle of a square matrix.")
        .lower([](const DiagonalParams& p, const Value& x) {
          const auto side = static_cast<int64_t>(std::sqrt(2 * static_cast<double>(x.dim(-1))));
          require(side * (side + 1) / 2 == x.dim(-1), "no triangle has {} elements", x.dim(-1));
          const int64_t size = side + std::abs(int64_t{p.offset});
          const Shape shape = splice(x.shape(), x.rank() - 1, x.rank(), {size, size});
          return triangles(p, shape).write(full(shape, 0, x.dtype()), x);
        });

}  // namespace
}  // namespace ebb
