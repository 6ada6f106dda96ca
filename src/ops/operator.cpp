#include "ops/operator.h"

#include <cstring>

#include "base/limits.h"
#include "ops/define.h"

namespace ebb {

void detail::parse_choice(const Parameter& self, std::string_view text, void* field) {
  std::string word;
  parse_attribute(text, word);
  const auto found = std::find(self.choices.begin(), self.choices.end(), word);
  if (found == self.choices.end()) {
    fail("{} is not one of {}", quote(text), quote_list(Names(self.choices.begin(), self.choices.end()), 16));
  }
  const auto index = static_cast<int>(found - self.choices.begin());
  std::memcpy(field, &index, sizeof index);
}

namespace {

std::shared_ptr<const void> read_params(const Operator& op, const Attributes& attributes,
                                        size_t given_inputs) {
  if (op.parameters.empty() && !op.read_attributes) return op.defaults;
  std::shared_ptr<void> params = op.make_params(op.defaults.get());
  for (const Parameter& parameter : op.parameters) {
    void* field = static_cast<char*>(params.get()) + parameter.offset;
    const std::string* given = find_attribute(attributes, parameter.name);
    const bool counts_inputs =
        op.count_parameter != nullptr && std::strcmp(op.count_parameter, parameter.name) == 0;
    try {
      if (given != nullptr) {
        parameter.parse(parameter, *given, field);
      } else if (counts_inputs) {
        parameter.parse(parameter, std::to_string(given_inputs), field);
      } else {
        require(parameter.default_text != nullptr, "it is required, but missing");
      }
    } catch (Error& error) {
      error.locate(text("parameter '{}'", parameter.name));
      throw;
    }
  }
  if (op.read_attributes) op.read_attributes(params.get(), attributes);
  return params;
}

// The value of a variadic operator's count parameter.
int variadic_count(const Operator& op, const void* params) {
  const auto is_count = [&](const Parameter& parameter) {
    return std::strcmp(parameter.name, op.count_parameter) == 0;
  };
  const Parameter& parameter = *std::find_if(op.parameters.begin(), op.parameters.end(), is_count);
  int count = 0;
  std::memcpy(&count, static_cast<const char*>(params) + parameter.offset, sizeof count);
  require(count >= 1 && count <= limits::node_operands, "parameter '{}' is {}, but must be from 1 to {}",
          parameter.name, count, limits::node_operands);
  return count;
}

}  // namespace

void finish_operator(Operator& op) {
  const std::shared_ptr<void> params = op.make_params(nullptr);
  for (const Parameter& parameter : op.parameters) {
    if (parameter.default_text == nullptr) continue;
    parameter.parse(parameter, parameter.default_text, static_cast<char*>(params.get()) + parameter.offset);
  }
  op.defaults = params;
}

void refuse_unknown_attributes(const Operator& op, const Attributes& attributes) {
  // MXNet quirk: an operator with no parameters takes any attribute.
  if (op.parameters.empty() || op.read_attributes) return;
  for (const auto& [key, value] : attributes) {
    const auto declares = [&key = key](const Parameter& parameter) { return key == parameter.name; };
    if (std::ranges::any_of(op.parameters, declares) || (key.starts_with("__") && key.ends_with("__")))
      continue;
    Names known;
    for (const Parameter& parameter : op.parameters) known.emplace_back(parameter.name);
    fail("there is no parameter {}. The parameters are {}", quote(key), quote_list(known, 32));
  }
}

void Call::write(int input, const Value& value, std::optional<double> momentum) const {
  if (writes != nullptr)
    writes->push_back({input, cast(stop_gradient(value), inputs[input].dtype()), momentum});
}

bool Operation::is_auxiliary(size_t input) const {
  if (op_->is_auxiliary) return op_->is_auxiliary(params_.get(), input);
  return input < 32 && (op_->auxiliary_inputs >> input & 1U) != 0;
}

Operation::Operation(const Operator& op, const Attributes& attributes, size_t given_inputs)
    : op_(&op), params_(read_params(op, attributes, given_inputs)) {
  const void* params = params_.get();
  const int variadic = op.count_parameter != nullptr ? variadic_count(op, params) : -1;
  if (op.check) op.check(params);
  const size_t listed = op.list_inputs ? op.list_inputs(params).size() : op.input_names.size();
  input_count_ = variadic >= 0 && !op.list_inputs ? variadic : static_cast<int>(listed);
  output_count_ = static_cast<int>(op.list_outputs ? op.list_outputs(params).size() : op.output_names.size());
  visible_output_count_ = op.count_visible_outputs ? op.count_visible_outputs(params) : output_count_;
}

Names Operation::input_names() const {
  if (op_->list_inputs) return op_->list_inputs(params_.get());
  if (op_->count_parameter == nullptr) return op_->input_names;
  Names names;
  for (int i = 0; i < input_count_; ++i) names.push_back("arg" + std::to_string(i));
  return names;
}

Names Operation::output_names() const {
  return op_->list_outputs ? op_->list_outputs(params_.get()) : op_->output_names;
}

void Operation::infer_shapes(Inference& node) const {
  if (op_->infer_shapes) op_->infer_shapes(params_.get(), node);
}

void Operation::infer_types(Inference& node) const {
  if (!op_->infer_types) return same_type(node);
  op_->infer_types(params_.get(), node);
}

Values Operation::lower(const Call& call) const {
  Values outputs = op_->lower(params_.get(), call);
  require(static_cast<int>(outputs.size()) == output_count_, "the lowering gave {} outputs in place of {}",
          outputs.size(), output_count_);
  return outputs;
}

}  // namespace ebb
