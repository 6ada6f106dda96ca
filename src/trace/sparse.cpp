#include "trace/sparse.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/error.h"
#include "tensor/grouping.h"
#include "trace/arrays.h"
#include "trace/gradient.h"

namespace ebb {
namespace {

Value make(SparseTensor parts) { return Value(std::make_shared<const SparseTensor>(std::move(parts))); }

// Indices along the first axis of an array of this rank.
Value leading_indices(IndexSpan indices, int rank) {
  return along_axis(Value(index_tensor(indices)), 0, rank);
}

Value take_leading(const Value& x, IndexSpan indices) {
  if (indices.empty()) return Value(Tensor::empty({x.shape().with(0, 0), x.dtype()}));
  return take_along_axis(x, leading_indices(indices, x.rank()), 0);
}

// `count` entries of zeros, with the values' entries put, or added, at the indices.
Value spread_leading(const Value& values, IndexSpan indices, int64_t count, bool accumulate) {
  Value zeros = full(values.shape().with(0, count), 0, values.dtype());
  if (values.elements() == 0) return zeros;
  return put_along_axis(zeros, leading_indices(indices, values.rank()), values, 0, accumulate);
}

IndexList positions_in(IndexSpan stored, IndexSpan places) {
  IndexList positions;
  positions.reserve(places.size());
  auto found = stored.begin();
  for (const int64_t place : places) {
    // Places often rise, and are then mostly near the one before.
    if (found != stored.end() && *found < place) ++found;
    const bool is_bound =
        (found == stored.end() || *found >= place) && (found == stored.begin() || found[-1] < place);
    if (!is_bound) found = std::ranges::lower_bound(stored, place);
    positions.push_back(found != stored.end() && *found == place ? found - stored.begin() : -1);
  }
  return positions;
}

IndexList places_of(const SparseTensor& parts) {
  const IndexSpan indices = index_span(parts.indices);
  IndexList places(indices.begin(), indices.end());
  if (parts.storage != StorageType::csr) return places;
  const int64_t* starts = parts.starts.as<int64_t>();
  int64_t* place = places.data();
  for (int64_t row = 0; row < parts.type.shape[0]; ++row) {
    const int64_t first = row * parts.type.shape[1];
    for (int64_t at = starts[row]; at < starts[row + 1]; ++at) place[at] += first;
  }
  return places;
}

Value densify(const Value& x) {
  const Value values = stored_values(x);
  if (storage_of(x) == StorageType::csr) {
    return reshape(spread_leading(values, stored_places(x), x.elements(), false), x.shape());
  }
  return values.shape() == x.shape() ? values : spread_leading(values, stored_indices(x), x.dim(0), false);
}

// The numbers of the runs of `width` elements that are not all zero.
IndexList nonzero_runs(const Value& x, int64_t width) {
  const Tensor flags = host_tensor(cast(x, DType::boolean));
  const auto* first = flags.as<unsigned char>();
  const int64_t count = x.elements();
  IndexList runs;
  for (int64_t at = 0; at < count; at = (runs.back() + 1) * width) {
    const void* found = std::memchr(first + at, 1, static_cast<size_t>(count - at));
    if (found == nullptr) break;
    runs.push_back((static_cast<const unsigned char*>(found) - first) / width);
  }
  return runs;
}

// Whether it is a broadcast zero, which takes no memory however large it is.
bool is_plain_zero(const Value& x) {
  if (x.elements() == 0) return true;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) > 1 && x.tensor().layout.strides[axis] != 0) return false;
  }
  const size_t rank = x.shape().size();
  return nonzero_runs(slice(x, Dims(rank, 0), Dims(rank, 1), Dims(rank, 1)), 1).empty();
}

Value sparsify(const Value& x, StorageType storage) {
  if (is_plain_zero(x)) return sparse_zeros(x.type(), storage);
  const IndexList places = nonzero_runs(x, storage == StorageType::csr ? 1 : x.shape().product(1, x.rank()));
  const bool is_full = storage == StorageType::row_sparse && std::ssize(places) == x.dim(0);
  return from_places(storage, x.shape(), places, is_full ? x : values_at(x, storage, x.shape(), places));
}

Value csr_from_rows(const Value& x) {
  const Value compact = sparsify(stored_values(x), StorageType::csr);
  const int64_t width = x.dim(1);
  const IndexSpan rows = stored_indices(x);
  IndexList places = stored_places(compact);
  for (int64_t& place : places) place = rows[place / width] * width + place % width;
  return from_places(StorageType::csr, x.shape(), places, stored_values(compact));
}

Value rows_from_csr(const Value& x) {
  const IndexSpan starts = row_starts(x);
  IndexList rows;
  IndexList kept_starts = {0};
  for (int64_t row = 0; row < x.dim(0); ++row) {
    if (starts[row] == starts[row + 1]) continue;
    rows.push_back(row);
    kept_starts.push_back(starts[row + 1]);
  }
  const Value compact =
      make_csr(x.shape().with(0, std::ssize(rows)), kept_starts, stored_indices(x), stored_values(x));
  return from_places(StorageType::row_sparse, x.shape(), rows, densify(compact));
}

Value converted(const Value& x, StorageType storage) {
  if (storage == StorageType::dense) return densify(x);
  if (!x.sparse()) return sparsify(x, storage);
  return storage == StorageType::csr ? csr_from_rows(x) : rows_from_csr(x);
}

Value stored_values_at(const Value& x, IndexSpan places) {
  const Value values = stored_values(x);
  const IndexList positions = find_places(x, places);
  if (std::ranges::find(positions, -1) == positions.end()) return take_leading(values, positions);
  IndexList sources;
  IndexList targets;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] < 0) continue;
    sources.push_back(positions[i]);
    targets.push_back(static_cast<int64_t>(i));
  }
  return spread_leading(take_leading(values, sources), targets, std::ssize(places), false);
}

}  // namespace

StorageType storage_of(const Value& x) { return x && x.sparse() ? x.sparse()->storage : StorageType::dense; }

bool any_is_sparse(std::span<const Value> values) {
  return std::ranges::any_of(values, [](const Value& value) { return value && value.sparse(); });
}

Tensor index_tensor(IndexSpan indices) {
  Tensor tensor = Tensor::empty({{std::ssize(indices)}, DType::int64});
  std::ranges::copy(indices, tensor.as<int64_t>());
  return tensor;
}

IndexSpan index_span(const Tensor& indices) {
  return {indices.as<int64_t>(), static_cast<size_t>(indices.shape().elements())};
}

IndexList host_indices(const Value& indices) {
  const Tensor tensor = host_tensor(cast(stop_gradient(indices), DType::int64));
  const IndexSpan elements = index_span(tensor);
  return {elements.begin(), elements.end()};
}

IndexList distinct(IndexList places) {
  std::sort(places.data(), places.data() + places.size());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

Value stored_values(const Value& x) { return Value(x.sparse()->values); }
IndexSpan stored_indices(const Value& x) { return index_span(x.sparse()->indices); }
IndexSpan row_starts(const Value& x) { return index_span(x.sparse()->starts); }
IndexList stored_places(const Value& x) { return places_of(*x.sparse()); }

IndexList find_places(const Value& x, IndexSpan places) {
  if (storage_of(x) == StorageType::csr) return positions_in(stored_places(x), places);
  const IndexSpan rows = stored_indices(x);
  return std::ssize(rows) == x.dim(0) ? IndexList(places.begin(), places.end()) : positions_in(rows, places);
}

Value sparse_zeros(const TensorType& type, StorageType storage) {
  return make(SparseTensor::zeros(type, storage));
}

Value make_csr(const Shape& shape, IndexSpan starts, IndexSpan columns, const Value& values) {
  check_storage_shape(shape, StorageType::csr);
  return make({StorageType::csr,
               {shape, values.dtype()},
               host_tensor(values),
               index_tensor(columns),
               index_tensor(starts)});
}

Value from_places(StorageType storage, const Shape& shape, IndexSpan places, const Value& values) {
  if (storage == StorageType::row_sparse) {
    return make({storage, {shape, values.dtype()}, host_tensor(values), index_tensor(places), {}});
  }
  IndexList starts(static_cast<size_t>(shape[0]) + 1);
  IndexList columns;
  columns.reserve(places.size());
  const int64_t width = shape[1];
  for (const int64_t place : places) {
    ++starts[place / width + 1];
    columns.push_back(place % width);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return make_csr(shape, starts, columns, values);
}

Value from_repeated_places(StorageType storage, const Shape& shape, IndexSpan places, const Value& values) {
  const Grouping groups(places);
  const bool repeats = groups.keys.size() < places.size();
  return from_places(
      storage, shape, groups.keys,
      spread_leading(stop_gradient(values), groups.numbers(), std::ssize(groups.keys), repeats));
}

Value with_values(const Value& x, const Value& values) {
  SparseTensor parts = *x.sparse();
  parts.values = host_tensor(values);
  parts.type.dtype = values.dtype();
  return make(std::move(parts));
}

Value from_parts(SparseTensor parts) {
  // A matrix that was never written to has no row starts.
  if (parts.storage == StorageType::csr &&
      parts.starts.bytes() + parts.indices.bytes() + parts.values.bytes() == 0) {
    return sparse_zeros(parts.type, parts.storage);
  }
  for (size_t number = 0; number < parts.list_count(); ++number) {
    parts.list(number) = host_tensor(cast(Value(parts.list(number)), DType::int64));
  }
  parts.check_sizes();
  if (parts.check_indices()) return make(std::move(parts));
  return from_repeated_places(parts.storage, parts.type.shape, places_of(parts), Value(parts.values));
}

Value values_at(const Value& x, StorageType storage, const Shape& shape, IndexSpan places) {
  if (storage_of(x) == storage) return stored_values_at(x, places);
  const Value dense = stop_gradient(x);
  if (storage == StorageType::row_sparse) return take_leading(dense, places);
  const Value elements = reshape(dense, {x.elements()});
  if (x.shape() == shape) return take_leading(elements, places);
  const int64_t width = x.rank() > 0 ? x.dim(-1) : 1;
  const bool has_rows = x.rank() > 1 && x.dim(0) > 1;
  IndexList offsets;
  offsets.reserve(places.size());
  for (const int64_t place : places) {
    offsets.push_back((has_rows ? place / shape[1] * width : 0) + (width > 1 ? place % shape[1] : 0));
  }
  return take_leading(elements, offsets);
}

Value rows_at(const Value& x, IndexSpan rows) {
  return values_at(x, StorageType::row_sparse, x.shape(), rows);
}

Value retain_rows(const Value& x, IndexSpan rows) {
  IndexList kept(rows.begin(), rows.end());
  if (storage_of(x) == StorageType::row_sparse) {
    const IndexList positions = find_places(x, rows);
    kept.clear();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (positions[i] >= 0) kept.push_back(rows[i]);
    }
  }
  return from_places(StorageType::row_sparse, x.shape(), kept, rows_at(x, kept));
}

Value replace_rows(const Value& x, IndexSpan rows, const Value& values) {
  if (values.elements() == 0) return stop_gradient(x);
  const auto put = [&](const Value& base, IndexSpan positions) {
    return put_along_axis(base, leading_indices(positions, x.rank()), stop_gradient(values), 0, false);
  };
  if (!x.sparse()) return put(stop_gradient(x), rows);
  IndexList all;
  std::ranges::set_union(stored_indices(x), rows, std::back_inserter(all));
  return from_places(StorageType::row_sparse, x.shape(), all, put(rows_at(x, all), positions_in(all, rows)));
}

Value sparse_sum(std::span<const Value> terms) {
  if (terms.size() == 1) return stop_gradient(terms[0]);
  IndexList places;
  Values values;
  for (const Value& term : terms) {
    const IndexList own = stored_places(term);
    places.insert(places.end(), own.begin(), own.end());
    values.push_back(stored_values(term));
  }
  return from_repeated_places(storage_of(terms[0]), terms[0].shape(), places, concat(values, 0));
}

Value add_keeping_storage(const Value& a, const Value& b) {
  if (!a.sparse() || storage_of(a) != storage_of(b) || a.edge() || b.edge()) return a + b;
  const Value terms[] = {a, b};
  return sparse_sum(terms);
}

Value to_storage(const Value& x, StorageType storage) {
  if (!x || storage_of(x) == storage) return x;
  check_storage_shape(x.shape(), storage);
  return converted(stop_gradient(x), storage).with_edge(x.edge());
}

Value cast_stored(const Value& x, DType dtype) {
  if (!x.sparse() || x.dtype() == dtype || x.edge()) return cast(x, dtype);
  return with_values(x, cast(stored_values(x), dtype));
}

}  // namespace ebb
