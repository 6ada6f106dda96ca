// Products with a CSR matrix, at a cost that follows its stored elements.
#include <algorithm>

#include "ops/sparse/storage.h"
#include "tensor/grouping.h"

namespace ebb {
namespace {

constexpr StorageType dense = StorageType::dense;
constexpr StorageType row_sparse = StorageType::row_sparse;
constexpr StorageType csr = StorageType::csr;

// The terms that are made and added up at once stay in the cache.
constexpr int64_t terms_at_once = int64_t{1} << 16;

// A CSR matrix times a dense or row-sparse one. The result is dense.
Value multiply_rows(const Value& matrix, const Value& table) {
  const int64_t rows = matrix.dim(0);
  const int64_t width = table.dim(1);
  const IndexSpan starts = row_starts(matrix);
  const IndexSpan columns = stored_indices(matrix);
  if (columns.empty() || width == 0) return full({rows, width}, 0, table.dtype());

  const DType dtype = is_float(table.dtype()) ? working_type(table.dtype()) : table.dtype();
  const Value factors = expand_dims(cast(stored_values(matrix), dtype), 1);
  const int64_t budget = std::max<int64_t>(terms_at_once / width, 1);
  Values bands;
  for (int64_t first = 0; first < rows;) {
    const int64_t begin = starts[first];
    const int64_t last =
        std::max(std::ranges::upper_bound(starts, begin + budget) - starts.begin() - 1, first + 1);
    Value band = full({last - first, width}, 0, dtype);
    const IndexList targets = run_numbers(starts.subspan(first, last - first + 1));
    // One long row takes several turns.
    for (int64_t done = 0; done < std::ssize(targets); done += budget) {
      const int64_t count = std::min(budget, std::ssize(targets) - done);
      const Value terms = cast(rows_at(table, columns.subspan(begin + done, count)), dtype) *
                          slice_axis(factors, 0, begin + done, begin + done + count);
      band = put_along_axis(
          band, expand_dims(Value(index_tensor(IndexSpan(targets).subspan(done, count))), 1), terms, 0, true);
    }
    bands.push_back(std::move(band));
    first = last;
  }
  return cast(concat(bands, 0), table.dtype());
}

// The transposed CSR matrix times the table: a row-sparse array with a row for each column that is in use.
Value multiply_columns(const Value& matrix, const Value& table) {
  const Grouping columns(stored_indices(matrix));
  const Value rows(index_tensor(run_numbers(row_starts(matrix))));
  const Tensor moved_rows = host_tensor(rows_at(rows, columns.members));
  const Value transposed = make_csr({std::ssize(columns.keys), matrix.dim(0)}, columns.starts,
                                    index_span(moved_rows), rows_at(stored_values(matrix), columns.members));
  return from_places(row_sparse, {matrix.dim(1), table.dim(1)}, columns.keys,
                     multiply_rows(transposed, table));
}

Value multiply_by(const Value& matrix, bool transposed, const Value& table) {
  return transposed ? multiply_columns(matrix, table) : multiply_rows(matrix, table);
}

Value flipped(const Value& x) { return transpose(stop_gradient(x), {1, 0}); }

// The transpose of a row-sparse matrix as CSR, in which every row has the same columns.
Value flipped_to_csr(const Value& x) {
  const IndexSpan used = stored_indices(x);
  IndexList starts = {0};
  IndexList columns;
  for (int64_t row = 0; row < x.dim(1); ++row) {
    columns.insert(columns.end(), used.begin(), used.end());
    starts.push_back(std::ssize(columns));
  }
  return make_csr({x.dim(1), x.dim(0)}, starts, columns, flatten(flipped(stored_values(x))));
}

// Every product here is the CSR operand, or its transpose, times a table. If that operand is on the right,
// the result is the transpose of this.
struct Form {
  explicit Form(const StorageSite& site)
      : matrix(site.inputs[0] == csr ? 0 : 1),
        other(1 - matrix),
        transposes_matrix(site.param<bool>(matrix == 0 ? "transpose_a" : "transpose_b") != (matrix == 1)),
        transposes_other(site.param<bool>(matrix == 0 ? "transpose_b" : "transpose_a") != (matrix == 1)) {}

  size_t matrix;
  size_t other;
  bool transposes_matrix;
  bool transposes_other;
};

StorageType dot_output(const StorageSite& site, size_t /*output*/) {
  const auto hint = site.param<std::string>("forward_stype");
  if (hint != "None") return hint == "csr" ? csr : hint == "row_sparse" ? row_sparse : dense;
  const bool transpose_a = site.param<bool>("transpose_a");
  if (site.inputs[0] == dense && site.inputs[1] == csr && !transpose_a) return csr;
  const bool sums_rows = site.inputs[0] == csr && site.inputs[1] != csr && transpose_a;
  return sums_rows && !site.param<bool>("transpose_b") ? row_sparse : dense;
}

StorageType dot_gradient(const StorageSite& site, size_t input, StorageType incoming) {
  const bool is_plain = !site.param<bool>("transpose_a") && !site.param<bool>("transpose_b");
  return input == 1 && site.inputs[0] == csr && is_plain && incoming != csr ? row_sparse : dense;
}

Values lower_dot(const StorageSite& site, const Call& call) {
  if (site.inputs[0] != csr && site.inputs[1] != csr) return {};
  const Form form(site);
  const Value& matrix = call[form.matrix];
  const Value& other = call[form.other];
  if (other.rank() != 1 && other.rank() != 2) return {};

  const bool is_vector = other.rank() == 1;
  Value table = stop_gradient(other);
  if (is_vector || form.transposes_other) table = is_vector ? expand_dims(table, 1) : flipped(table);
  require(table.dim(0) == matrix.dim(form.transposes_matrix ? 0 : 1),
          "shapes {} and {} do not agree in the axes that are summed", call[0].shape(), call[1].shape());

  Value result = multiply_by(matrix, form.transposes_matrix, table);
  const StorageType storage = dot_output(site, 0);
  if (is_vector) {
    result = flatten(to_storage(result, dense));
  } else if (form.matrix == 1) {
    result = result.sparse() && storage == csr ? flipped_to_csr(result) : flipped(result);
  }

  Values saved(call.inputs.begin(), call.inputs.end());
  if (!matrix.edge()) saved[form.other] = without_elements(other);
  const auto gradient = [form, is_vector](const Backward& backward) -> Values {
    // The CSR operand's own gradient is dense, and as large as the dense product's.
    if (backward.wants(form.matrix)) return {};
    Value incoming = stop_gradient(backward.gradient());
    if (is_vector || form.matrix == 1) incoming = is_vector ? expand_dims(incoming, 1) : flipped(incoming);
    Value found = multiply_by(backward.saved[form.matrix], !form.transposes_matrix, incoming);
    if (is_vector || form.transposes_other) found = is_vector ? flatten(found) : flipped(found);
    Values gradients(2);
    gradients[form.other] = std::move(found);
    return gradients;
  };
  return differentiable(site.operation, saved,
                        to_storage(result, is_vector && storage == csr ? dense : storage), gradient);
}

const Registered dot = define_storage("dot", {dot_output, lower_dot, dot_gradient});

}  // namespace
}  // namespace ebb
