// An operator's declaration, and the registry of them. To write one, see define.h.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/attribute.h"
#include "ops/inference.h"
#include "trace/value.h"

namespace ebb {

using Names = std::vector<std::string>;

struct Parameter {
  const char* name = "";
  const char* default_text = nullptr;  // null if the parameter is required
  const char* type_name = "";          // as MXNet's front ends know it: "int", "Shape(tuple)"
  std::vector<const char*> choices;    // for an enumeration, in the order of its values
  size_t offset = 0;                   // of the field in the operator's parameter struct
  void (*parse)(const Parameter& self, std::string_view text, void* field) = nullptr;
  size_t later_choices =
      0;  // the last ones come from MXNet 2.0: they are taken, but not listed for front ends
};

// A change to one of an operator's inputs, such as an optimizer's state.
struct Write {
  int input = 0;
  Value value;
  // With a momentum, the input becomes input * momentum + value * (1 - momentum). MXNet quirk: that happens
  // during the backward pass, and not at all without one.
  std::optional<double> momentum;
};

// What a lowering is given.
struct Call {
  std::span<const Value> inputs;
  // Outputs as far as inference knows them; possibly empty. Only operators without inputs need this.
  std::span<const TensorType> inferred_outputs;

  // Whether layers such as Dropout and BatchNorm behave as in training.
  bool training = false;
  std::vector<Write>* writes = nullptr;  // null if the caller drops them
  // What the caller's output arrays hold now. Empty unless it gave some, and the operator reads_destinations.
  std::span<const Value> destinations = {};

  // `value` has the input's shape, and is converted to its type.
  void write(int input, const Value& value, std::optional<double> momentum = std::nullopt) const;

  const Value& operator[](size_t index) const { return inputs[index]; }
  size_t size() const { return inputs.size(); }
  // An empty Value if the operator has fewer inputs.
  Value optional(size_t index) const { return index < inputs.size() ? inputs[index] : Value(); }
};

// `params` in these callbacks points to the operator's own parameter struct.
struct Operator {
  std::string name;
  std::string summary;
  Names aliases;
  std::vector<Parameter> parameters;
  Names input_names;  // every input that it can have
  Names output_names = {"output"};
  // The parameter that counts a variadic operator's inputs. It is filled in where a graph leaves it out.
  const char* count_parameter = nullptr;
  uint32_t auxiliary_inputs = 0;  // bit i: input i is state, such as a moving mean
  uint32_t label_inputs = 0;      // bit i: only the gradient reads input i, so the lowering may not get it
  bool is_loss = false;           // its output is an objective for training, not a prediction

  // Its lowering reads elements or calls the host, so a graph that has it runs operator by operator.
  bool is_eager = false;
  // A front end passes this many graphs before the inputs, and counts them in the count parameter.
  int subgraph_count = 0;
  // Given arrays, its result is whether their elements overlap, which no Value can tell.
  bool compares_memory = false;
  bool reads_destinations = false;
  // Its result is input 0 with some elements replaced: the lowering does nothing with that input but reshape
  // it and scatter into it. So where that input is also the destination, only those elements need be touched.
  bool is_assignment = false;
  // MXNet has it, and this library knows only its name and signature. Applying it is an error that says so.
  bool is_missing = false;

  // A copy of `model`, or a new struct if that is null.
  std::shared_ptr<void> (*make_params)(const void* model) = nullptr;
  std::shared_ptr<const void> defaults;
  // Each of these may be empty.
  std::function<void(void* params, const Attributes& attributes)> read_attributes;
  std::function<void(const void* params)> check;
  std::function<bool(const void* params, size_t input)> is_auxiliary;
  std::function<bool(const void* params)> is_eager_with;  // narrows is_eager
  std::function<Names(const void* params)> list_inputs;
  std::function<Names(const void* params)> list_outputs;
  std::function<int(const void* params)> count_visible_outputs;
  std::function<void(const void* params, Inference& node)> infer_shapes;
  std::function<void(const void* params, Inference& node)> infer_types;

  std::function<Values(const void* params, const Call& call)> lower;
};

// An operator with its parameters read and checked.
class Operation {
 public:
  // Attributes that the operator does not declare are ignored: real files carry hints for other back ends.
  // `given_inputs` stands in for a variadic operator's count, if the attributes lack it.
  Operation(const Operator& op, const Attributes& attributes, size_t given_inputs);

  const Operator& op() const { return *op_; }
  Names input_names() const;
  Names output_names() const;
  int input_count() const { return input_count_; }
  int output_count() const { return output_count_; }
  // The leading outputs that a front end shows.
  int visible_output_count() const { return visible_output_count_; }
  bool is_eager() const {
    return op_->is_eager && (!op_->is_eager_with || op_->is_eager_with(params_.get()));
  }
  bool is_auxiliary(size_t input) const;
  bool is_label(size_t input) const { return input < 32 && (op_->label_inputs >> input & 1U) != 0; }

  // These run the declared rules only. Outputs that they leave unknown follow from lower().
  void infer_shapes(Inference& node) const;
  void infer_types(Inference& node) const;

  // Applies the operator through the current tracer. The rules above must have accepted the inputs.
  Values lower(const Call& call) const;

 private:
  const Operator* op_;
  std::shared_ptr<const void> params_;
  int input_count_ = 0;
  int output_count_ = 0;
  int visible_output_count_ = 0;
};

// Fails for an attribute that the operator does not declare, as a call from a program should. Hidden ones,
// such as __lr_mult__, pass.
void refuse_unknown_attributes(const Operator& op, const Attributes& attributes);

// By name or alias; null if there is none.
const Operator* find_operator(std::string_view name);
// Sorted by name.
std::vector<const Operator*> all_operators();

// A new entry for define() to fill in, and a further name for it. Only while the library loads.
Operator& register_operator(std::string name);
void register_alias(Operator& op, std::string alias);
// Reads the defaults, once the entry is filled in.
void finish_operator(Operator& op);

}  // namespace ebb
