// The array that lowerings compute with: real when executing at once, a placeholder when recording a plan.
#pragma once

#include <memory>

#include "tensor/tensor.h"

namespace ebb {

class TapeNode;
struct SparseTensor;

// Where a value's gradient goes: one output of a node of the tape.
struct Edge {
  std::shared_ptr<TapeNode> node;
  int output = 0;

  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Edge&) const = default;
};

// Immutable, and cheap to copy.
class Value {
 public:
  // No array: an operand that is absent.
  Value() = default;
  explicit Value(Tensor tensor);
  // It must be in canonical form. trace/sparse.h computes with such values.
  explicit Value(std::shared_ptr<const SparseTensor> sparse);
  // The value numbered `id` in the recording that is in progress.
  Value(const TensorType& type, int id);
  Value(const Value& other) noexcept;
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other) noexcept;
  Value& operator=(Value&& other) noexcept;
  ~Value();

  explicit operator bool() const { return data_ != nullptr; }
  const TensorType& type() const { return data_->tensor.layout; }
  const Shape& shape() const { return type().shape; }
  DType dtype() const { return type().dtype; }
  int rank() const { return shape().rank(); }
  // Negative axes count from the end.
  int64_t dim(int64_t axis) const { return shape()[normalize_axis(axis, rank())]; }
  int64_t elements() const { return shape().elements(); }

  // Lowerings must not use these two: a lowering is the same whether it executes or records.
  // A placeholder's tensor has no storage. A sparse value's is made on demand, and lives as long as the
  // value.
  const Tensor& tensor() const { return data_->sparse ? dense_form() : data_->tensor; }
  int id() const { return data_->id; }  // -1 if this is real

  // Null unless only some of the elements are stored.
  const std::shared_ptr<const SparseTensor>& sparse() const { return data_->sparse; }

  // Empty unless a gradient is wanted for this value.
  const Edge& edge() const { return edge_; }
  Value with_edge(Edge edge) const;

  bool is(const Value& other) const { return data_ == other.data_ && edge_ == other.edge_; }
  bool has_elements_of(const Value& other) const { return data_ == other.data_; }

 private:
  struct Data {
    Data(Tensor&& elements, int number) : tensor(std::move(elements)), id(number) {}

    Tensor tensor;
    int id;
    std::shared_ptr<const SparseTensor> sparse;
  };
  struct SparseData;

  const Tensor& dense_form() const;
  std::shared_ptr<const Data> data_;
  Edge edge_;
};

using Values = SmallVector<Value, 3>;

}  // namespace ebb
