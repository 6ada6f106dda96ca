#include "runtime/sparse_buffer.h"

#include <cstring>
#include <numeric>

#include "base/error.h"
#include "cpu/device.h"
#include "trace/devices.h"
#include "trace/tracer.h"

namespace ebb {
namespace {

Tensor copy_as(const Tensor& source, DType dtype) {
  Tensor result = Tensor::empty({source.shape(), dtype});
  if (result.bytes() > 0) copy(source.view(), result.view());
  return result;
}

// A slice must not keep its whole alive, nor may a pointer that the caller holds change the array.
bool needs_copy(const Tensor& values) {
  constexpr size_t slack = 1024;
  return values.storage->is_exposed() || values.storage->size() > 2 * values.bytes() + slack;
}

}  // namespace

void copy_rows(const Tensor& source, IndexSpan positions, std::byte* destination) {
  if (source.bytes() == 0) return;
  const Tensor rows = row_major_on_host(source);
  const size_t width = rows.bytes() / positions.size();
  for (size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(destination + static_cast<size_t>(positions[i]) * width, rows.data() + i * width, width);
  }
}

const std::shared_ptr<const SparseTensor>& SparseBuffer::canonical() {
  if (!canonical_) {
    const EagerTracer tracer(cpu_device());
    canonical_ = from_parts(current()).sparse();
  }
  return canonical_;
}

SparseTensor& SparseBuffer::edit() {
  if (!given_) given_ = *canonical_;
  canonical_.reset();
  return *given_;
}

void SparseBuffer::own_values() {
  canonical();
  given_.reset();
  const Tensor& values = canonical_->values;
  if (values.storage->is_exposed()) return;
  if (canonical_.use_count() == 1 && values.storage.use_count() == 1) return values.storage->renew_id();
  SparseTensor parts = *canonical_;
  parts.values = copy_as(values, values.dtype());
  canonical_ = std::make_shared<const SparseTensor>(std::move(parts));
}

Value SparseBuffer::read() {
  const std::lock_guard lock(mutex_);
  return Value(canonical());
}

void SparseBuffer::write(const Value& value) {
  const EagerTracer tracer(cpu_device());
  const std::lock_guard lock(mutex_);
  Value stored = cast_stored(to_storage(value.with_edge({}), current().storage), current().type.dtype);
  if (const Tensor& values = stored.sparse()->values; needs_copy(values)) {
    stored = with_values(stored, Value(copy_as(values, values.dtype())));
  }
  canonical_ = stored.sparse();
  given_.reset();
}

void SparseBuffer::write_rows(IndexSpan rows, const Tensor& values) {
  const EagerTracer tracer(cpu_device());
  const std::lock_guard lock(mutex_);
  const IndexList positions = find_places(Value(canonical()), rows);
  if (std::ranges::find(positions, -1) == positions.end()) {
    own_values();
    return copy_rows(values, positions, canonical_->values.data());
  }
  // A new row costs a copy of all that are stored. Past this share, storing every row ends those copies.
  constexpr int64_t rows_per_stored_row = 32;
  Value grown = replace_rows(Value(canonical_), rows, Value(values));
  if (std::ssize(stored_indices(grown)) * rows_per_stored_row >= grown.dim(0)) {
    IndexList all(static_cast<size_t>(grown.dim(0)));
    std::iota(all.begin(), all.end(), 0);
    grown = from_places(StorageType::row_sparse, grown.shape(), all, to_storage(grown, StorageType::dense));
  }
  canonical_ = grown.sparse();
  given_.reset();
}

SparseTensor SparseBuffer::parts() {
  const std::lock_guard lock(mutex_);
  return current();
}

void SparseBuffer::set_part(std::optional<size_t> list, const Tensor& source) {
  const std::lock_guard lock(mutex_);
  const SparseTensor& old = current();
  Tensor part = copy_as(source, list ? old.list(*list).dtype() : old.type.dtype);
  // Some front ends give the stored rows as a vector.
  const int64_t count = part.shape().elements();
  const int64_t width = list ? 1 : old.values_shape(1).elements();
  if (width > 0 && count % width == 0) {
    part.layout = Layout::row_major({list ? Shape{count} : old.values_shape(count / width), part.dtype()});
  }
  (list ? edit().list(*list) : edit().values) = std::move(part);
}

void SparseBuffer::set_list_type(size_t list, DType dtype) {
  require(dtype == DType::int64 || dtype == DType::int32, "sparse indices must be int64 or int32, not {}",
          dtype);
  const std::lock_guard lock(mutex_);
  if (current().list(list).dtype() == dtype) return;
  Tensor& indices = edit().list(list);
  indices = copy_as(indices, dtype);
}

void SparseBuffer::check(bool full) {
  std::unique_lock lock(mutex_);
  if (!given_) return;
  SparseTensor parts = *given_;
  lock.unlock();
  parts.check_sizes();
  if (!full) return;
  for (size_t list = 0; list < parts.list_count(); ++list)
    parts.list(list) = copy_as(parts.list(list), DType::int64);
  require(parts.check_indices(), "a {} array's indices must rise strictly{}", parts.storage,
          parts.storage == StorageType::csr ? " within each row" : "");
}

Tensor SparseBuffer::expose_values() {
  const std::lock_guard lock(mutex_);
  own_values();
  canonical_->values.storage->expose();
  return canonical_->values;
}

}  // namespace ebb
