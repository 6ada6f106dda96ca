#include "trace/value.h"

namespace ebb {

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
