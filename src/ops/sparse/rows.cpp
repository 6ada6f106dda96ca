// Operators that pick or join the rows of sparse arrays.
#include <algorithm>

#include "ops/index/positions.h"
#include "ops/sparse/storage.h"

namespace ebb {
namespace {

constexpr StorageType dense = StorageType::dense;
constexpr StorageType row_sparse = StorageType::row_sparse;
constexpr StorageType csr = StorageType::csr;

// ---- Embedding

Values lower_embedding(const StorageSite& site, const Call& call) {
  const Value& weight = call[1];
  const int64_t width = weight.dim(1);
  const auto rows_named = [last = weight.dim(0) - 1](const Value& indices) {
    IndexList rows = host_indices(indices);
    // MXNet quirk: an index outside the table reads its nearest row.
    for (int64_t& row : rows) row = std::clamp<int64_t>(row, 0, last);
    return rows;
  };
  const Value result =
      reshape(rows_at(weight, rows_named(call[0])), with_new_axis(call[0].shape(), call[0].rank(), width));
  const Value saved[] = {call[0], without_elements(weight)};
  return differentiable(
      site.operation, saved, result, [rows_named, width](const Backward& backward) -> Values {
        if (!backward.wants(1)) return Values(2);
        const IndexList rows = rows_named(backward.saved[0]);
        const Value terms = reshape(backward.gradient(), {std::ssize(rows), width});
        return {Value(), from_repeated_places(row_sparse, backward.saved[1].shape(), rows, terms)};
      });
}

StorageType embedding_gradient(const StorageSite& site, size_t input, StorageType /*incoming*/) {
  return input == 1 && asks_for_sparse(site.operation.op(), site.attributes, true) ? row_sparse : dense;
}

const Registered embedding = define_storage("Embedding _contrib_SparseEmbedding",
                                            {.lower = lower_embedding, .gradient = embedding_gradient});

// ---- _sparse_retain

const Registered retain =
    define("_sparse_retain", "Keeps the rows that the indices name, and makes the others zero.")
        .inputs("data", "indices")
        .infer(shape_of_first)
        .types(type_of_first)
        .lower([](const Value& x, const Value& indices) {
          const Value kept = put_along_axis(full({x.dim(0)}, 0, x.dtype()), flatten(stop_gradient(indices)),
                                            full({indices.elements()}, 1, x.dtype()), 0, false);
          return where(along_axis(kept, 0, x.rank()), x, 0);
        });

Values lower_retain(const StorageSite& site, const Call& call) {
  const IndexList rows = distinct(host_indices(call[1]));
  if (!rows.empty() && (rows.front() < 0 || rows.back() >= call[0].dim(0))) {
    fail(ErrorKind::index, "index {} is outside the rows of shape {}",
         rows.front() < 0 ? rows.front() : rows.back(), call[0].shape());
  }
  const Value saved[] = {without_elements(call[0]), call[1]};
  return differentiable(site.operation, saved, retain_rows(call[0], rows), [](const Backward& backward) {
    return Values{retain_rows(backward.gradient(), distinct(host_indices(backward.saved[1])))};
  });
}

const Registered retain_storage =
    define_storage("_sparse_retain",
                   {[](const StorageSite& /*site*/, size_t /*output*/) { return row_sparse; }, lower_retain,
                    [](const StorageSite& /*site*/, size_t input, StorageType /*incoming*/) {
                      return input == 0 ? row_sparse : dense;
                    }});

// ---- Rows of CSR matrices

// The rows, in their given order, cut to a range of columns.
Value csr_rows(const Value& x, IndexSpan rows, int64_t first_column, int64_t width) {
  const IndexSpan starts = row_starts(x);
  const int64_t* columns = stored_indices(x).data();
  IndexList new_starts = {0};
  IndexList new_columns;
  IndexList sources;
  for (const int64_t row : rows) {
    const int64_t* end = columns + starts[row + 1];
    const int64_t* column = std::lower_bound(columns + starts[row], end, first_column);
    for (; column != end && *column < first_column + width; ++column) {
      new_columns.push_back(*column - first_column);
      sources.push_back(column - columns);
    }
    new_starts.push_back(std::ssize(sources));
  }
  return make_csr({std::ssize(rows), width}, new_starts, new_columns, rows_at(stored_values(x), sources));
}

StorageType slice_output(const StorageSite& site, size_t /*output*/) {
  const auto step = site.param<OptionalDims>("step");
  const bool is_plain = step.empty() || (step.size() == 1 && step[0].value_or(1) == 1);
  return site.inputs[0] == csr && is_plain ? csr : dense;
}

Values lower_slice(const StorageSite& site, const Call& call) {
  const auto begin = site.param<OptionalDims>("begin");
  const auto end = site.param<OptionalDims>("end");
  if (slice_output(site, 0) != csr || begin.size() > 2) return {};
  const auto range = [&](size_t axis) {
    const int64_t extent = call[0].shape()[axis];
    return axis < begin.size() ? AxisRange(begin[axis], end[axis], 1, extent)
                               : AxisRange(0, extent, 1, extent);
  };
  const AxisRange columns = range(1);
  const Value result = csr_rows(call[0], host_indices(range(0).positions()), columns.start, columns.count);
  return differentiable(site.operation, call.inputs, result);
}

StorageType take_output(const StorageSite& site, size_t /*output*/) {
  const bool takes_rows = site.param<int>("axis") == 0 && site.param<std::string>("mode") != "raise";
  return site.inputs[0] == csr && site.inputs[1] == dense && takes_rows ? csr : dense;
}

Values lower_take(const StorageSite& site, const Call& call) {
  if (take_output(site, 0) != csr) return {};
  const int64_t extent = call[0].dim(0);
  require(call[1].rank() == 1, "the indices of a csr array's rows must be a vector, but have shape {}",
          call[1].shape());
  IndexList rows = host_indices(call[1]);
  require(rows.empty() || extent > 0, "an array of shape {} has no rows to take", call[0].shape());
  const bool wraps = site.param<std::string>("mode") == "wrap";
  for (int64_t& row : rows)
    row = wraps ? (row % extent + extent) % extent : std::clamp<int64_t>(row, 0, extent - 1);
  return differentiable(site.operation, call.inputs, csr_rows(call[0], rows, 0, call[0].dim(1)));
}

StorageType concat_output(const StorageSite& site, size_t /*output*/) {
  return site.common() == csr && site.param<int>("dim") == 0 ? csr : dense;
}

Values lower_concat(const StorageSite& site, const Call& call) {
  if (concat_output(site, 0) != csr) return {};
  IndexList starts = {0};
  IndexList columns;
  Values values;
  for (const Value& part : call.inputs) {
    require(part.dim(1) == call[0].dim(1), "shapes {} and {} differ in their columns", call[0].shape(),
            part.shape());
    for (const int64_t start : row_starts(part).subspan(1)) starts.push_back(std::ssize(columns) + start);
    const IndexSpan own = stored_indices(part);
    columns.insert(columns.end(), own.begin(), own.end());
    values.push_back(stored_values(part));
  }
  const Shape shape = call[0].shape().with(0, std::ssize(starts) - 1);
  return differentiable(site.operation, call.inputs, make_csr(shape, starts, columns, concat(values, 0)));
}

const Registered slice_storage = define_storage("slice", {slice_output, lower_slice});
const Registered take_storage = define_storage("take", {take_output, lower_take});
const Registered concat_storage = define_storage("Concat", {concat_output, lower_concat});

}  // namespace
}  // namespace ebb
