#include "ops/linear/matrices.h"

#include <algorithm>
#include <climits>

#include "ops/linear/lapack.h"
#include "trace/layers.h"

namespace ebb {
namespace {

// One item of the stack: a copy of each input, and then the other outputs.
using Item = SmallVector<double*, 4>;

// Gives `work` each item in turn, and returns the copies too. `extra` are the shapes of the other outputs.
Values for_each_matrix(const char* name, const Values& inputs, const std::vector<Shape>& extra,
                       std::function<void(const Item&)> work) {
  const Value& first = inputs[0];
  const int64_t count = first.shape().product(0, first.rank() - 2);
  Values operands;
  std::vector<TensorType> types;
  for (const Value& input : inputs) {
    require(input.shape().product(input.rank() - 2, input.rank()) <= INT_MAX / 8,
            "matrices of shape {} are too large for LAPACK", input.shape());
    operands.push_back(cast(stop_gradient(input), DType::float64));
    types.push_back(operands.back().type());
  }
  for (const Shape& shape : extra) types.push_back({shape, DType::float64});
  Values results;
  if (std::ranges::any_of(inputs, [](const Value& input) { return input.elements() == 0; })) {
    for (const TensorType& type : types) results.push_back(full(type.shape, 0, first.dtype()));
    return results;
  }
  results =
      host_call(name, operands, types,
                [count, work = std::move(work)](std::span<const View> given, std::span<const View> outputs) {
                  for (size_t i = 0; i < given.size(); ++i)
                    std::copy_n(given[i].data, given[i].layout->bytes(), outputs[i].data);
                  for (int64_t index = 0; index < count; ++index) {
                    Item item;
                    for (const View& output : outputs)
                      item.push_back(output.as<double>() + index * (output.shape().elements() / count));
                    work(item);
                  }
                });
  for (Value& result : results) result = cast(result, first.dtype());
  return results;
}

int extent(const Value& matrices, int axis) { return static_cast<int>(matrices.dim(axis)); }
Shape vectors_for(const Value& matrices) { return without_axis(matrices.shape(), matrices.rank() - 1); }

void require_right_sides(const Value& a, const Value& b) {
  require_square(a);
  require(b.rank() == a.rank() && vectors_for(b) == vectors_for(a) && a.dtype() == b.dtype(),
          "{} matrices of shape {} cannot be solved for {} of shape {}", a.dtype(), a.shape(), b.dtype(),
          b.shape());
}

Value or_zeros(const Value& gradient, const Value& model) {
  return gradient ? gradient : full_like(model, 0);
}

// 1 / (x[j] - x[i]) at (i, j), and zero where the two are equal.
Value inverse_gaps(const Value& x) {
  const Value gaps = expand_dims(x, -2) - expand_dims(x, -1);
  return where(gaps, 1 / where(gaps, gaps, 1), 0);
}

Value diagonal_of(const Value& vectors, const Value& model) {
  return where(identity_like(model), expand_dims(vectors, -1), 0);
}

Values singular_gradient(const Backward& back) {
  const Value& u = back.saved[0];
  const Value& s = back.saved[1];
  const Value& v = back.saved[2];
  Value middle = diagonal_of(or_zeros(back.gradients[1], s), u);
  const auto twist = [&](const Value& product) -> Value {
    return inverse_gaps(square(s)) * (product - turned(product));
  };
  if (back.gradients[0]) middle = middle + twist(matmul(turned(u), back.gradients[0])) * expand_dims(s, -2);
  const Value& dv = back.gradients[2];
  if (!dv) return {matmul(u, matmul(middle, v))};
  const Value overlap = matmul(v, turned(dv));
  middle = middle + expand_dims(s, -1) * twist(overlap);
  return {matmul(u, matmul(middle, v) + (dv - matmul(turned(overlap), v)) / expand_dims(s, -1))};
}

}  // namespace

Value triangle(const Value& matrices, bool lower) {
  const Value column = iota(matrices.dim(-1), DType::int64);
  const Value row = expand_dims(iota(matrices.dim(-2), DType::int64), 1);
  return where(cast(lower ? column <= row : column >= row, matrices.dtype()), matrices, 0);
}

Value identity_like(const Value& matrices) {
  const Value column = iota(matrices.dim(-1), DType::int64);
  return broadcast_to(cast(equal(column, expand_dims(column, 1)), matrices.dtype()), matrices.shape());
}

void require_square(const Value& a) {
  require(is_float(a.dtype()) && a.rank() >= 2 && a.dim(-2) == a.dim(-1),
          "A must be square float matrices, not {} of shape {}", a.dtype(), a.shape());
}

Value cholesky(const Value& a) {
  require_square(a);
  const Value factor = triangle(for_each_matrix("cholesky", {a}, {},
                                                [size = extent(a, -1)](const Item& item) {
                                                  require(lapack::cholesky(item[0], size),
                                                          "the matrix is not positive definite");
                                                })[0],
                                true);
  // The gradient is that of a symmetric matrix, shared between its two triangles.
  return with_gradient({a}, factor, {factor}, [](const Backward& back) {
    const Value& lower = back.saved[0];
    const Value product = triangle(matmul(turned(lower), back.gradient()), true);
    const Value middle = where(identity_like(product), product, product + turned(product)) * 0.5;
    return Values{solve_lower(lower, true, turned(solve_lower(lower, true, middle)))};
  });
}

Value solve_lower(const Value& lower, bool transposed, const Value& b) {
  require_right_sides(lower, b);
  const Value x =
      for_each_matrix("solve_triangle", {lower, b}, {},
                      [transposed, size = extent(b, -2), count = extent(b, -1)](const Item& item) {
                        lapack::solve_lower(item[0], transposed, item[1], size, count);
                      })[1];
  return with_gradient({lower, b}, x, {lower, x}, [transposed](const Backward& back) {
    const Value db = solve_lower(back.saved[0], !transposed, back.gradient());
    if (!back.wants(0)) return Values{Value(), db};
    return Values{
        -triangle(transposed ? matmul(back.saved[1], turned(db)) : matmul(db, turned(back.saved[1])), true),
        db};
  });
}

Value solve(const Value& a, const Value& b, IfSingular choice) {
  require_right_sides(a, b);
  const Value x = turned(for_each_matrix(
      "solve", {a, turned(b)}, {}, [choice, size = extent(b, -2), count = extent(b, -1)](const Item& item) {
        if (lapack::solve(item[0], item[1], size, count)) return;
        require(choice == IfSingular::zeros, "the matrix is singular, so it has no inverse");
        std::fill_n(item[1], int64_t{size} * count, 0);
      })[1]);
  return with_gradient({a, b}, x, {a, x}, [choice](const Backward& back) {
    const Value db = solve(turned(back.saved[0]), back.gradient(), choice);
    return Values{back.wants(0) ? Value(-matmul(db, turned(back.saved[1]))) : Value(), db};
  });
}

Values log_determinant(const Value& a) {
  require_square(a);
  const Shape stack = splice(a.shape(), a.rank() - 2, a.rank(), {});
  if (a.dim(-1) == 0) return {full(stack, 1, a.dtype()), full(stack, 0, a.dtype())};
  const Values parts =
      for_each_matrix("determinant", {a}, {stack, stack}, [size = extent(a, -1)](const Item& item) {
        const lapack::Determinant found = lapack::determinant(item[0], size);
        *item[1] = found.sign;
        *item[2] = found.logarithm;
      });
  // MXNet quirk: a singular matrix gets a gradient of zero.
  return {parts[1], with_gradient({a}, parts[2], {a}, [](const Backward& back) {
            const Value inverse =
                solve(turned(back.saved[0]), identity_like(back.saved[0]), IfSingular::zeros);
            return Values{expand_dims(expand_dims(back.gradient(), -1), -1) * inverse};
          })};
}

Values eigen_symmetric(const Value& a) {
  require_square(a);
  const Values parts =
      for_each_matrix("eigen_symmetric", {a}, {vectors_for(a)}, [size = extent(a, -1)](const Item& item) {
        lapack::eigen_symmetric(item[0], item[1], size);
        // As in MXNet, the largest element of each vector is positive.
        for (double* row = item[0]; row != item[0] + int64_t{size} * size; row += size) {
          const double largest = *std::max_element(
              row, row + size, [](double x, double y) { return std::abs(x) < std::abs(y); });
          if (largest < 0) std::transform(row, row + size, row, std::negate());
        }
      });
  return with_gradient({&a, 1}, parts, parts, [](const Backward& back) {
    const Value& u = back.saved[0];
    Value middle = diagonal_of(or_zeros(back.gradients[1], back.saved[1]), u);
    if (back.gradients[0]) {
      const Value product = matmul(u, turned(back.gradients[0]));
      middle = middle + inverse_gaps(back.saved[1]) * (product - turned(product)) * 0.5;
    }
    return Values{matmul(turned(u), matmul(middle, u))};
  });
}

Values eigen_general(const Value& a) {
  require_square(a);
  const Values parts = for_each_matrix("eigen", {turned(a)}, {vectors_for(a), a.shape()},
                                       [size = extent(a, -1)](const Item& item) {
                                         lapack::eigen_of_transpose(item[0], item[1], item[2], size);
                                       });
  return {parts[1], turned(parts[2])};
}

Values decompose_singular(const Value& a) {
  require(is_float(a.dtype()) && a.rank() >= 2, "A must be float matrices, not {} of shape {}", a.dtype(),
          a.shape());
  if (a.dim(-2) > a.dim(-1)) {
    const Values parts = decompose_singular(turned(a));
    return {turned(parts[2]), parts[1], turned(parts[0])};
  }
  const Values parts = for_each_matrix(
      "singular_values", {a}, {a.shape().with(a.rank() - 1, a.dim(-2)), vectors_for(a), a.shape()},
      [rows = extent(a, -2), columns = extent(a, -1)](const Item& item) {
        lapack::decompose_singular(item[0], item[1], item[2], item[3], rows, columns);
      });
  const auto results = std::span(parts).subspan(1);
  return with_gradient({&a, 1}, results, results, singular_gradient);
}

}  // namespace ebb
