// The callbacks of an operator that the caller implements, behind C++ types.
#pragma once

#include <mxnet/c_api/custom.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ops/operator.h"
#include "runtime/array.h"

namespace ebb::capi {

// Owns a list whose first callback deletes it.
class CallbackList {
 public:
  CallbackList() = default;
  ~CallbackList();
  CallbackList(const CallbackList&) = delete;
  CallbackList& operator=(const CallbackList&) = delete;

  MXCallbackList* to_fill() { return &list_; }
  bool has(int index) const { return index < list_.num_callbacks && list_.callbacks[index] != nullptr; }

  // Whether the callback exists and succeeded.
  template <class Function, class... Arguments>
  bool call(int index, Arguments... arguments) const {
    return has(index) && reinterpret_cast<Function>(erased(index))(arguments..., list_.contexts[index]) != 0;
  }

 private:
  using Erased = void (*)();
  Erased erased(int index) const { return reinterpret_cast<Erased>(list_.callbacks[index]); }

  MXCallbackList list_{};
};

// What an operator of one type is like with given parameters. Its inputs are its arguments and then its
// states.
class CustomProperty {
 public:
  // Every attribute but op_type and the hidden ones goes to the caller's code.
  CustomProperty(std::string type, const Attributes& attributes);

  const Names& inputs() const { return inputs_; }
  const Names& outputs() const { return outputs_; }
  size_t argument_count() const { return argument_count_; }

  void infer_shapes(Inference& node) const;
  void infer_types(Inference& node) const;
  // The outputs' storage, for inputs that have this. The caller's code is asked only if one is sparse.
  std::vector<StorageType> output_storages(std::span<const StorageType> inputs) const;
  // Likewise for the outputs' gradients and then the arguments'. `outputs` is the result of the above.
  std::vector<StorageType> gradient_storages(std::span<const StorageType> inputs,
                                             std::span<const StorageType> outputs) const;

  // For each output's gradient, each argument and each output, in that order: whether backward reads it.
  const std::vector<bool>& read_by_backward() const { return read_by_backward_; }

 private:
  friend class CustomInstance;

  void check(bool succeeded, std::string_view callback) const;
  Names list(int callback, std::string_view name) const;
  void ask_for_dependencies();

  std::string type_;
  CallbackList callbacks_;
  Names inputs_;
  Names outputs_;
  size_t argument_count_ = 0;
  std::vector<bool> read_by_backward_;
};

// The caller's object that computes, made for given inputs.
class CustomInstance {
 public:
  // Numbered as in the C API.
  enum class Role : int { argument, output, argument_gradient, output_gradient, state };
  struct Operands {
    void add(Role role, Array array);

    std::vector<Array> arrays;
    std::vector<int> roles;
  };

  CustomInstance(std::shared_ptr<const CustomProperty> property, std::vector<TensorType> inputs,
                 Context context);

  const CustomProperty& property() const { return *property_; }
  Context context() const { return context_; }
  const std::vector<TensorType>& input_types() const { return input_types_; }

  void forward(Operands operands, bool training) const;
  // `wanted` has an entry for each argument.
  void backward(Operands operands, std::span<const bool> wanted) const;

 private:
  bool run(int callback, Operands& operands, const std::vector<int>& requests, bool training) const;

  std::shared_ptr<const CustomProperty> property_;
  std::vector<TensorType> input_types_;
  Context context_;
  CallbackList callbacks_;
};

}  // namespace ebb::capi
