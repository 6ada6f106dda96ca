#include "trace/value.h"

#include <mutex>

#include "cpu/device.h"
#include "trace/sparse.h"
#include "trace/tracer.h"

namespace ebb {

struct Value::SparseData : Data {
  explicit SparseData(std::shared_ptr<const SparseTensor> parts) : Data({nullptr, 0, {parts->type, {}}}, -1) {
    sparse = std::move(parts);
  }
  mutable std::mutex mutex;
  mutable Tensor dense;
};

Value::Value(std::shared_ptr<const SparseTensor> sparse)
    : data_(std::make_shared<SparseData>(std::move(sparse))) {}

const Tensor& Value::dense_form() const {
  const auto& data = static_cast<const SparseData&>(*data_);
  const std::lock_guard lock(data.mutex);
  if (!data.dense) {
    const EagerTracer tracer(cpu_device());
    data.dense = to_storage(*this, StorageType::dense).tensor();
  }
  return data.dense;
}

Value::Value(Tensor tensor) : data_(std::make_shared<Data>(std::move(tensor), -1)) {}

Value::Value(const TensorType& type, int id)
    : data_(std::make_shared<Data>(Tensor{nullptr, 0, {type, {}}}, id)) {}

Value::Value(const Value& other) noexcept = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) noexcept = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value Value::with_edge(Edge edge) const {
  Value result;
  result.data_ = data_;
  result.edge_ = std::move(edge);
  return result;
}

}  // namespace ebb
