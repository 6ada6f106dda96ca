#include "runtime/binding.h"

#include <algorithm>

#include "ops/numpy_mode.h"
#include "symbol/compose.h"
#include "symbol/hints.h"
#include "symbol/infer.h"
#include "symbol/storage.h"

namespace ebb {
namespace {

TensorType& entry_of(const Graph& graph, std::span<TensorType> entries, size_t variable) {
  return entries[graph.items[graph.variables[variable]].first_output];
}

void state_shapes(const Graph& graph, std::span<TensorType> entries, const NamedShapes& shapes) {
  for (const int variable : graph.variables) {
    const Graph::Item& item = graph.items[variable];
    const auto found = shapes.find(item.node->name);
    if (found != shapes.end()) entries[item.first_output].shape = found->second;
  }
}

void require_inferred(const Graph& graph, std::span<TensorType> entries, std::string_view what,
                      bool (*is_known)(const TensorType&)) {
  Names unknown;
  for (const int variable : graph.variables) {
    const Graph::Item& item = graph.items[variable];
    if (!is_known(entries[item.first_output])) unknown.push_back(item.node->name);
  }
  if (!unknown.empty())
    fail("the {} of {} cannot be inferred. Give it when binding", what, quote_list(unknown, 32));
}

bool has_shape(const TensorType& type) { return type.shape.is_known(); }
bool has_dtype(const TensorType& type) { return type.dtype != DType::unknown; }

std::vector<StorageType> wished_storages(std::span<const Variable> variables, const ArrayWishes& wishes) {
  std::vector<StorageType> storages;
  for (const Variable& variable : variables) {
    const auto found = wishes.storages.find(variable.node->name);
    storages.push_back(found != wishes.storages.end() ? found->second : declared_storage(*variable.node));
  }
  return storages;
}

std::vector<TensorType> infer_wished(const Graph& graph, std::span<const Variable> variables,
                                     const ArrayWishes& wishes) {
  std::vector<TensorType> entries(graph.entry_count());
  for (size_t i = 0; i < variables.size(); ++i) {
    const Node& node = *variables[i].node;
    DType& dtype = entry_of(graph, entries, i).dtype;
    if (wishes.dtypes) {
      const auto found = wishes.dtypes->find(node.name);
      if (found != wishes.dtypes->end()) dtype = found->second;
    } else if (!variables[i].is_auxiliary && find_attribute(node.attributes, "__dtype__") == nullptr) {
      dtype = DType::float32;
    }
  }
  infer_types_with_hints(graph, entries);
  // A variable that no rule settles, such as a list of indices, is float32 as in MXNet.
  if (std::ranges::any_of(entries, has_dtype)) guess_types(graph, entries);
  require_inferred(graph, entries, "type", has_dtype);
  state_shapes(graph, entries, wishes.shapes);
  infer_shapes_with_hints(graph, entries);
  require_inferred(graph, entries, "shape", has_shape);
  return entries;
}

Array buffered_array(NamedArrays& buffers, const std::string& name, const TensorType& type, Context context,
                     StorageType storage) {
  Array& buffer = buffers[name];
  if (!buffer || buffer.storage() != storage ||
      (buffer.is_sparse() ? buffer.shape() != type.shape
                          : buffer.shape().elements() < type.shape.elements())) {
    buffer = Array::zeros(type, context, storage);
    return buffer;
  }
  require(buffer.dtype() == type.dtype, "the shared buffer {} has type {}, but this graph needs {}",
          quote(name), buffer.dtype(), type.dtype);
  return buffer.view(0, type.shape);
}

// The executor's variables by name.
using Shared = std::map<std::string_view, const BoundVariable*>;

void take_shared_arrays(BoundVariable& variable, const TensorType& type, const Shared& shared) {
  const auto found = shared.find(variable.node->name);
  if (found == shared.end())
    fail("{} is to be shared, but the other executor lacks it", variable.node->describe());
  const Array& value = found->second->value;
  if (value.shape() != type.shape || value.dtype() != type.dtype) {
    fail("{} is to be shared, but is {} {} here and {} {} in the other executor", variable.node->describe(),
         type.dtype, type.shape, value.dtype(), value.shape());
  }
  variable.value = value;
  if (variable.request != GradientRequest::none) variable.gradient = found->second->gradient;
}

Array reshaped(const Array& array, const Shape& shape) {
  if (!array) return {};
  if (!array.is_sparse() && shape.elements() <= array.shape().elements()) return array.view(0, shape);
  return Array::zeros({shape, array.dtype()}, array.context(), array.storage());
}

}  // namespace

std::vector<BoundVariable> bind_arrays(const Symbol& symbol, std::span<const Array> arguments,
                                       std::span<const Array> gradients,
                                       std::span<const GradientRequest> requests,
                                       std::span<const Array> states) {
  const std::vector<Variable> variables = variables_of(symbol);
  const auto state_count = static_cast<size_t>(std::ranges::count(variables, true, &Variable::is_auxiliary));
  require(arguments.size() == variables.size() - state_count && states.size() == state_count,
          "the graph has {} arguments and {} auxiliary states, but {} and {} arrays were given",
          variables.size() - state_count, state_count, arguments.size(), states.size());
  std::vector<BoundVariable> bound;
  size_t argument = 0;
  for (const auto& [node, is_auxiliary] : variables) {
    if (is_auxiliary) {
      bound.push_back({node, true, states[bound.size() - argument], {}, GradientRequest::none});
      continue;
    }
    const GradientRequest request = gradients[argument] ? requests[argument] : GradientRequest::none;
    bound.push_back({node, false, arguments[argument],
                     request != GradientRequest::none ? gradients[argument] : Array(), request});
    ++argument;
  }
  return bound;
}

std::vector<BoundVariable> make_arrays(const Symbol& symbol, const ArrayWishes& wishes,
                                       const Placement& placement) {
  const Graph graph(symbol, Graph::Labels::keep);
  const std::vector<Variable> variables = variables_of(symbol);
  std::vector<TensorType> entries = infer_wished(graph, variables, wishes);
  const std::vector<StorageType> storages = infer_storage(graph, wished_storages(variables, wishes));
  const std::vector<StorageType> gradient_storages = infer_gradient_storage(graph, storages);
  Shared shared;
  if (wishes.sharing != nullptr) {
    for (const BoundVariable& variable : wishes.sharing->variables())
      shared.emplace(variable.node->name, &variable);
  }

  std::vector<BoundVariable> bound;
  size_t argument = 0;
  for (const auto& [node, is_auxiliary] : variables) {
    const TensorType& type = entry_of(graph, entries, bound.size());
    const int entry = graph.items[graph.variables[bound.size()]].first_output;
    const Context context = placement.of(*node);
    const GradientRequest request = is_auxiliary ? GradientRequest::none : wishes.requests.at(argument++);
    BoundVariable& variable = bound.emplace_back(BoundVariable{node, is_auxiliary, {}, {}, request});
    const bool has_gradient = request != GradientRequest::none;
    if (wishes.buffers != nullptr && !is_auxiliary && !wishes.parameters.contains(node->name)) {
      variable.value = buffered_array(*wishes.buffers, node->name, type, context, storages[entry]);
      if (has_gradient)
        variable.gradient =
            buffered_array(*wishes.buffers, "grad of " + node->name, type, context, gradient_storages[entry]);
    } else if (wishes.buffers != nullptr && wishes.sharing != nullptr) {
      take_shared_arrays(variable, type, shared);
    }
    if (!variable.value) variable.value = Array::zeros(type, context, storages[entry]);
    if (has_gradient && !variable.gradient)
      variable.gradient = Array::zeros(type, context, gradient_storages[entry]);
  }
  return bound;
}

std::vector<BoundVariable> reshape_arrays(const Executor& executor, const NamedShapes& shapes,
                                          ReshapeRules rules) {
  const NumpyModeScope mode(executor.has_numpy_shapes());
  const Graph& graph = executor.graph();
  std::vector<BoundVariable> bound = executor.variables();
  std::vector<TensorType> entries(graph.entry_count());
  for (size_t i = 0; i < bound.size(); ++i) entry_of(graph, entries, i).dtype = bound[i].value.dtype();
  state_shapes(graph, entries, shapes);
  infer_shapes_with_hints(graph, entries);

  for (size_t i = 0; i < bound.size(); ++i) {
    BoundVariable& variable = bound[i];
    const Shape old = variable.value.shape();
    Shape shape = entry_of(graph, entries, i).shape;
    // What does not follow from the new shapes stays as it was.
    if (!shape.is_known() && !shape.merge(old)) require_inferred(graph, entries, "shape", has_shape);
    if (shape == old) continue;
    if (!rules.others_may_change && !shapes.contains(variable.node->name)) {
      fail(
          "the shape of {} would change from {} to {}, so the two executors could not share it. If that is "
          "meant, "
          "set partial_shaping",
          variable.node->describe(), old, shape);
    }
    if (!rules.may_grow && shape.elements() > old.elements()) {
      fail(
          "{} would grow from {} to {}, which needs a new array. Set allow_up_sizing, or bind the larger "
          "shape first",
          variable.node->describe(), old, shape);
    }
    variable.value = reshaped(variable.value, shape);
    variable.gradient = reshaped(variable.gradient, shape);
  }
  return bound;
}

}  // namespace ebb
