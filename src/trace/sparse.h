// Taking sparse values apart and putting them together. The host works out the indices, and primitives move
// the elements, so these need a tracer that executes at once. Only to_storage() passes a gradient on.
#pragma once

#include <span>

#include "tensor/index_list.h"
#include "tensor/sparse.h"
#include "trace/value.h"

namespace ebb {

// A place is what a format stores or leaves out as a whole: a row of a row-sparse array, or the row-major
// position of an element of a CSR matrix.

StorageType storage_of(const Value& x);
bool any_is_sparse(std::span<const Value> values);

// An int64 vector on the host, and the elements of one.
Tensor index_tensor(IndexSpan indices);
IndexSpan index_span(const Tensor& indices);
// The elements of an array of any type, in row-major order.
IndexList host_indices(const Value& indices);
// In rising order, and each once.
IndexList distinct(IndexList places);

// ---- The parts of a sparse value. The spans last as long as it does.

Value stored_values(const Value& x);
IndexSpan stored_indices(const Value& x);
IndexSpan row_starts(const Value& x);
IndexList stored_places(const Value& x);
// For each place, its position among those stored, or -1.
IndexList find_places(const Value& x, IndexSpan places);

// ---- Making sparse values

Value sparse_zeros(const TensorType& type, StorageType storage);
// The places rise strictly, and `values` has an entry along its first axis for each.
Value from_places(StorageType storage, const Shape& shape, IndexSpan places, const Value& values);
// The same for places in any order. The values of a repeated one are added up.
Value from_repeated_places(StorageType storage, const Shape& shape, IndexSpan places, const Value& values);
Value make_csr(const Shape& shape, IndexSpan starts, IndexSpan columns, const Value& values);
// x's indices with other values, which may have another type.
Value with_values(const Value& x, const Value& values);
// Checks parts that came from outside, and brings them into canonical form.
Value from_parts(SparseTensor parts);

// ---- Computing

// What x holds at places, in any order, of a `storage` array of this shape. x has any storage. It has that
// shape too, or for csr it is dense and broadcasts to it.
Value values_at(const Value& x, StorageType storage, const Shape& shape, IndexSpan places);
Value rows_at(const Value& x, IndexSpan rows);
// A row-sparse array of those of the rows that x stores. The rows rise strictly.
Value retain_rows(const Value& x, IndexSpan rows);
// x, which is dense or row-sparse, with these rows replaced. They rise strictly.
Value replace_rows(const Value& x, IndexSpan rows, const Value& values);
// The terms have one sparse storage, shape and type.
Value sparse_sum(std::span<const Value> terms);
// a + b, which is sparse if both have one sparse storage and neither needs a gradient.
Value add_keeping_storage(const Value& a, const Value& b);
// From dense storage, what is all zero is left out. An empty value stays so.
Value to_storage(const Value& x, StorageType storage);
// As cast(), and keeps a sparse value sparse.
Value cast_stored(const Value& x, DType dtype);

}  // namespace ebb
