#include "symbol/infer.h"

#include <unordered_map>

#include "base/error.h"
#include "trace/tracer.h"

namespace ebb {
namespace {

using Pointers = SmallVector<TensorType*, 6>;
// Returns whether the node is settled, so that it need not be visited again.
using Visit = FunctionRef<bool(const Graph::Item& item, Inference& node)>;

// Sweeps forwards and backwards over the unsettled nodes until a sweep adds nothing.
void propagate(const Graph& graph, std::span<TensorType> entries, Visit visit) {
  std::vector<const Graph::Item*> open;
  for (const Graph::Item& item : graph.items) {
    if (!item.node->is_variable()) open.push_back(&item);
  }
  // What rules say of a dropped label is kept, so that saying it again does not count as news.
  std::unordered_map<const Graph::Item*, TensorType> dropped;
  for (bool learned = true; learned; std::reverse(open.begin(), open.end())) {
    learned = false;
    std::erase_if(open, [&](const Graph::Item* item) {
      Pointers inputs;
      Pointers outputs;
      for (const int entry : item->inputs) {
        inputs.push_back(entry == Graph::no_entry ? &dropped[item] : &entries[entry]);
      }
      for (int i = 0; i < item->node->output_count(); ++i)
        outputs.push_back(&entries[item->first_output + i]);
      const auto describe = [&](size_t input) { return item->node->describe_input(input); };
      try {
        Inference node(inputs, outputs, describe);
        const bool settled = visit(*item, node);
        learned |= node.learned();
        return settled;
      } catch (Error& error) {
        error.locate(item->node->describe());
        throw;
      }
    });
  }
}

template <class Predicate>
bool all_inputs(const Graph::Item& item, const Inference& node, Predicate holds) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (item.inputs[i] != Graph::no_entry && !holds(node.input(i))) return false;
  }
  return true;
}

template <class Predicate>
bool all_outputs(const Inference& node, Predicate holds) {
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!holds(node.output(i))) return false;
  }
  return true;
}

bool has_type(const TensorType& type) { return type.dtype != DType::unknown; }
bool has_shape(const TensorType& type) { return type.shape.is_known(); }

void shapes_from_lowering(const Graph::Item& item, Inference& node) {
  TypeTracer tracer;
  Values inputs;
  for (size_t i = 0; i < node.input_count(); ++i) {
    inputs.push_back(item.inputs[i] == Graph::no_entry ? Value() : Value(node.input(i), 0));
  }
  const Values outputs = item.node->operation->lower({inputs, {&node.output(0), node.output_count()}});
  for (size_t i = 0; i < outputs.size(); ++i) node.set_output(i, outputs[i].shape());
}

}  // namespace

void infer_types(const Graph& graph, std::span<TensorType> entries) {
  propagate(graph, entries, [](const Graph::Item& item, Inference& node) {
    item.node->operation->infer_types(node);
    return all_inputs(item, node, has_type) && all_outputs(node, has_type);
  });
}

void guess_types(const Graph& graph, std::span<TensorType> entries) {
  propagate(graph, entries, [](const Graph::Item& item, Inference& node) {
    const auto follow_rule = [&] {
      try {
        item.node->operation->infer_types(node);
        return true;
      } catch (const Error&) {
        return false;
      }
    };
    bool is_consistent = follow_rule();
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (has_type(node.input(i))) continue;
      node.set_input(i, DType::float32);
      is_consistent = is_consistent && follow_rule();
    }
    for (size_t i = 0; i < node.output_count(); ++i) {
      if (!has_type(node.output(i))) node.set_output(i, DType::float32);
    }
    return true;
  });
  for (TensorType& type : entries) {
    if (!has_type(type)) type.dtype = DType::float32;
  }
}

void infer_shapes(const Graph& graph, std::span<TensorType> entries) {
  propagate(graph, entries, [](const Graph::Item& item, Inference& node) {
    const Operation& operation = *item.node->operation;
    operation.infer_shapes(node);
    if (!all_inputs(item, node, has_shape)) return false;
    if (operation.op().infer_shapes && all_outputs(node, has_shape)) return true;
    if (operation.is_eager()) return true;
    // A source's rule leaves open what only its readers can tell, such as the batch of an initial state.
    if (item.inputs.empty() && operation.op().infer_shapes) return false;
    shapes_from_lowering(item, node);
    return true;
  });
}

}  // namespace ebb
