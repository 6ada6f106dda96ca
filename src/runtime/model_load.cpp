// Makes a Model from a checkpoint's two files.
#include <unordered_map>

#include "io/params.h"
#include "runtime/model.h"
#include "runtime/variables.h"
#include "symbol/graph_json.h"
#include "symbol/infer.h"
#include "tensor/execute.h"
#include "trace/devices.h"

namespace ebb {
namespace {

using Role = VariableInfo::Role;

Symbol select_outputs(const Symbol& symbol, std::span<const std::string> wanted) {
  const Symbol internals = symbol.internals();
  Names names;
  for (const Entry& entry : internals.outputs) names.push_back(entry.node->output_name(entry.index));
  Symbol selected;
  for (const std::string& name : wanted) {
    auto found = std::find(names.begin(), names.end(), name + "_output");
    if (found == names.end()) found = std::find(names.begin(), names.end(), name);
    // Some operators call their first output something else, as in "split0_output0".
    for (size_t i = 0; found == names.end() && i < names.size(); ++i) {
      if (internals.outputs[i].node->name == name) found = names.begin() + static_cast<ptrdiff_t>(i);
    }
    if (found == names.end()) {
      std::reverse(names.begin(), names.end());
      fail("no node is named {}. The last outputs are {}", quote(name), quote_list(names));
    }
    selected.outputs.push_back(internals.outputs[found - names.begin()]);
  }
  return selected;
}

Symbol read_symbol(const ModelSource& source) {
  try {
    const Symbol symbol = read_graph_json(source.graph_json);
    return source.outputs.empty() ? symbol : select_outputs(symbol, source.outputs);
  } catch (Error& error) {
    error.locate(source.graph_name);
    throw;
  }
}

}  // namespace

Model::Model(const ModelSource& source) : Model(read_symbol(source), source) {}

Model::Model(const Symbol& symbol, const ModelSource& source)
    : graph_(symbol, Graph::Labels::drop),
      context_(Context::at(source.context.location())),
      params_name_(source.params_name),
      variables_(survey_variables(symbol)),
      read_(variables_.size()),
      weights_(variables_.size()),
      has_open_shapes_(has_open_shapes(graph_)),
      is_eager_(has_eager_operator(graph_)),
      plans_(device_at(context_.location()), graph_.items.size() - graph_.variables.size()) {
  for (const Entry& output : symbol.outputs) output_names_.push_back(output.node->output_name(output.index));
  for (size_t i = 0; i < variables_.size(); ++i)
    variable_by_name_.emplace(variables_[i].name, static_cast<int>(i));
  for (const int item : graph_.variables) {
    variable_of_node_.push_back(variable_by_name_.at(graph_.items[item].node->name));
    read_[variable_of_node_.back()] = true;
  }
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (!read_[i]) variables_[i].role = Role::label;
  }
  try {
    if (!source.params.empty()) load_weights(source);
  } catch (Error& error) {
    error.locate(source.params_name);
    throw;
  }
  settle_types(source);
}

void Model::load_weights(const ModelSource& source) {
  const std::vector<StoredArray> arrays = read_params(source.params);
  std::unordered_map<std::string_view, const StoredArray*> by_name;
  for (const StoredArray& array : arrays) {
    require(!array.name.empty(),
            "its arrays have no names, so they cannot be matched to the graph's weights");
    if (array.type.shape.is_known()) by_name[array.name] = &array;
    const bool prefixed = array.name.starts_with("arg:") || array.name.starts_with("aux:");
    if (unused_arrays_.size() < 4 && !find_variable(std::string_view(array.name).substr(prefixed ? 4 : 0))) {
      unused_arrays_.push_back(array.name);
    }
  }
  for (size_t i = 0; i < variables_.size(); ++i) {
    VariableInfo& variable = variables_[i];
    auto found = by_name.find((variable.auxiliary ? "aux:" : "arg:") + variable.name);
    if (found == by_name.end()) found = by_name.find(variable.name);
    if (found == by_name.end()) found = by_name.find((variable.auxiliary ? "arg:" : "aux:") + variable.name);
    if (found == by_name.end() || !read_[i]) continue;
    try {
      weights_[i] = moved_to(context_.location(), found->second->load(Use::weights), Use::weights);
    } catch (Error& error) {
      error.locate("weight " + quote(variable.name));
      throw;
    }
    variable.role = Role::weight;
    variable.type = weights_[i].layout;
  }
}

// Inputs have the caller's types. Weights keep theirs if the graph can run that way, and are otherwise
// converted to what it needs, so that a checkpoint saved as float16 runs on float32 input.
void Model::settle_types(const ModelSource& source) {
  for (VariableInfo& variable : variables_) {
    if (variable.role != Role::weight) variable.type.dtype = DType::float32;
  }
  std::vector<bool> given(variables_.size());
  for (const auto& [name, dtype] : source.input_types) {
    const std::optional<int> variable = find_variable(name);
    if (!variable || variables_[*variable].role == Role::weight) continue;
    variables_[*variable].type.dtype = dtype;
    given[*variable] = true;
  }

  std::vector<TensorType> entries(graph_.entry_count());
  const auto entry = [&](size_t node) -> DType& {
    return entries[graph_.items[graph_.variables[node]].first_output].dtype;
  };
  // States the types of the variables that `chosen` picks, where they are still open, and infers the rest.
  const auto state = [&](const auto& chosen) {
    for (size_t node = 0; node < variable_of_node_.size(); ++node) {
      const int variable = variable_of_node_[node];
      if (entry(node) == DType::unknown && chosen(variable)) entry(node) = variables_[variable].type.dtype;
    }
    infer_types(graph_, entries);
  };
  const auto is_input = [&](int variable) {
    return given[variable] || (variables_[variable].role == Role::input && !variables_[variable].learned);
  };
  try {
    state([&](int variable) { return is_input(variable) || variables_[variable].role == Role::weight; });
  } catch (const Error&) {
    entries.assign(entries.size(), {});
    state(is_input);
  }
  state([](int) { return true; });

  for (size_t node = 0; node < variable_of_node_.size(); ++node) {
    const int variable = variable_of_node_[node];
    variables_[variable].type.dtype = entry(node);
    Tensor& weight = weights_[variable];
    if (weight && weight.dtype() != entry(node)) {
      weight = execute(device_at(context_.location()), primitive::Cast{entry(node)}, {&weight, 1},
                       Use::weights)[0];
    }
  }
  for (const TensorType& type : entries) entry_types_.push_back(type.dtype);
}

}  // namespace ebb
