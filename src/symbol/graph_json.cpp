#include "symbol/graph_json.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "ops/numpy_mode.h"
#include "symbol/attributes.h"
#include "symbol/graph_file.h"
#include "symbol/upgrade.h"

namespace ebb {
namespace {

using Record = GraphFile::Record;

struct Visit {
  int node = 0;
  size_t next_input = 0;
};

// `path` leads from an output to a node that has `repeated`, itself on the path, as an input.
[[noreturn]] void refuse_cycle(const GraphFile& file, std::span<const Visit> path, int repeated) {
  Names others;
  for (; path.back().node != repeated; path = path.first(path.size() - 1)) {
    others.push_back(file.nodes[path.back().node].name);
  }
  fail("the graph has a cycle: {} depends on its own output{}", file.nodes[repeated].describe(),
       others.empty() ? "" : ", through " + quote_list(others));
}

// The nodes that the outputs depend on, each after its inputs, whatever their order in the file.
std::vector<int> dependency_order(const GraphFile& file) {
  enum class State : uint8_t { unseen, on_path, placed };
  std::vector<State> states(file.nodes.size(), State::unseen);
  std::vector<int> order;
  std::vector<Visit> path;
  const auto enter = [&](int node) {
    if (states[node] == State::on_path) refuse_cycle(file, path, node);
    if (states[node] == State::placed) return;
    states[node] = State::on_path;
    path.push_back({node});
  };
  for (const GraphFile::Reference& head : file.heads) {
    enter(head.node);
    while (!path.empty()) {
      Visit& visit = path.back();
      const Record& record = file.nodes[visit.node];
      if (visit.next_input < record.inputs.size()) {
        enter(record.inputs[visit.next_input++].node);
      } else {
        states[visit.node] = State::placed;
        order.push_back(visit.node);
        path.pop_back();
      }
    }
  }
  return order;
}

// A file in today's spelling, and the nodes of it that matter.
struct UsedGraph {
  GraphFile file;
  std::vector<int> order;
};

UsedGraph read_used_graph(std::string_view json) {
  UsedGraph graph{parse_graph_file(json), {}};
  graph.order = dependency_order(graph.file);
  for (const int index : graph.order) upgrade_record(graph.file.nodes[index], graph.file.saved_by);
  return graph;
}

bool is_available(const Record& record) {
  const Operator* op = find_operator(record.op);
  return op != nullptr && (record.subgraph_count == 0 || op->subgraph_count > 0);
}

// What the user can do about a missing operator of a known kind.
std::string_view advice_for(const Record& record) {
  if (record.op.find("quantize") != std::string::npos) {
    return "Quantized models are not supported: use the floating-point model that this one was made from";
  }
  if (record.op.starts_with("_sg_") || record.op == "_TensorRT" || record.op == "_CachedOp") {
    return "The graph has subgraphs made for one back end: use the graph from before it was partitioned";
  }
  if (record.subgraph_count > 0)
    return "Of the operators that hold subgraphs, only those for control flow are supported";
  if (record.op == "Custom" || record.op == "_Native" || record.op == "_NDArray") {
    return "A custom operator's code is in the program that saved the graph, and not in the file";
  }
  return {};
}

void require_operators(const UsedGraph& graph) {
  constexpr size_t most_listed = 64;
  std::map<std::string_view, const Record*> missing;
  for (const int index : graph.order) {
    const Record& record = graph.file.nodes[index];
    if (!record.is_variable() && !is_available(record)) missing.emplace(record.op, &record);
  }
  if (missing.empty()) return;

  std::string list;
  std::string_view advice;
  size_t count = 0;
  for (const auto& [name, record] : missing) {
    if (advice.empty()) advice = advice_for(*record);
    if (++count > most_listed) continue;
    const std::string* custom = find_attribute(record->attributes, "op_type");
    list += text("{}{} (node {}{})", list.empty() ? "" : ", ", quote(name), quote(record->name),
                 custom != nullptr ? ", op_type " + quote(*custom) : "");
  }
  if (count > most_listed) list += text(" and {} more", count - most_listed);
  fail(ErrorKind::not_implemented, "the graph uses {} unknown or not implemented: {}{}{}",
       count == 1 ? "an operator that is" : "operators that are", list, advice.empty() ? "" : ". ", advice);
}

class SymbolBuilder {
 public:
  explicit SymbolBuilder(size_t node_count) : nodes_(node_count) {}

  // The record's inputs must have been added. Its attributes are taken.
  void add(int index, Record& record) {
    auto node = std::make_shared<Node>();
    node->name = record.name;
    node->attributes = std::move(record.attributes);
    try {
      if (record.is_variable()) {
        require(record.inputs.empty(), "it has {} inputs, but a variable takes none", record.inputs.size());
      } else {
        connect(*node, record);
      }
    } catch (Error& error) {
      error.locate(record.describe());
      throw;
    }
    nodes_[index] = std::move(node);
  }

  Entry entry(const GraphFile::Reference& reference, std::string_view subject) const {
    const std::shared_ptr<Node>& node = nodes_[reference.node];
    if (reference.index >= node->output_count()) {
      fail("{} refers to output {} of {}, an index out of range: that node has {}", subject, reference.index,
           node->describe(),
           node->output_count() == 1 ? "one output" : text("{} outputs", node->output_count()));
    }
    return {node, reference.index};
  }

 private:
  void connect(Node& node, const Record& record) {
    const size_t given = record.inputs.size();
    const Operator& op = *find_operator(record.op);
    require(record.subgraph_count == op.subgraph_count, "it has {} subgraphs, but takes {}",
            record.subgraph_count, op.subgraph_count);
    const Operation& operation = node.operation.emplace(op, node.attributes, given + op.subgraph_count);
    const auto taken = static_cast<size_t>(operation.input_count());
    const bool can_complete = given > 0 && given < taken && operation.op().count_parameter == nullptr;
    if (given != taken && !can_complete) {
      fail("it has {} input{}, but takes {}{}", given, given == 1 ? "" : "s", taken,
           taken == 0 ? "" : ": " + quote_list(operation.input_names()));
    }
    output_total_ += static_cast<size_t>(operation.output_count());
    require(output_total_ <= limits::plan_steps, "the graph's nodes are past the limit of {} outputs in all",
            limits::plan_steps);
    node.inputs.reserve(taken);
    for (const GraphFile::Reference& input : record.inputs) node.inputs.push_back(entry(input, "an input"));
    upgrade_inputs(node, operation);
  }

  std::vector<std::shared_ptr<Node>> nodes_;  // by position in the file
  size_t output_total_ = 0;
};

Symbol build_symbol(UsedGraph& graph) {
  require_operators(graph);
  SymbolBuilder builder(graph.file.nodes.size());
  for (const int index : graph.order) builder.add(index, graph.file.nodes[index]);
  Symbol symbol;
  for (const GraphFile::Reference& head : graph.file.heads) {
    symbol.outputs.push_back(builder.entry(head, "an entry of 'heads'"));
  }
  return symbol;
}

void mark_unknown_dimensions(Node& variable) {
  const std::string* hint = find_attribute(variable.attributes, "__shape__");
  if (hint == nullptr) return;
  Dims dims;
  parse_attribute(*hint, dims);
  std::ranges::replace(dims, 0, unknown_dim);
  set_attribute(variable.attributes, "__shape__", dims.empty() ? "None" : to_string(dims));
}

}  // namespace

Symbol read_graph_json(std::string_view json) {
  UsedGraph graph = read_used_graph(json);
  return build_symbol(graph);
}

Symbol import_graph_json(std::string_view json) {
  constexpr int first_with_initializers = 904;
  UsedGraph graph = read_used_graph(json);
  Symbol symbol = build_symbol(graph);
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    if (graph.file.saved_by < first_with_initializers) set_default_initializers(*node);
    if (node->is_variable() && numpy_shapes() && !graph.file.numpy_shapes) mark_unknown_dimensions(*node);
  }
  return symbol;
}

GraphSurvey survey_graph_json(std::string_view json) {
  UsedGraph graph = read_used_graph(json);
  std::ranges::sort(graph.order);
  GraphSurvey survey;
  survey.saved_by = graph.file.saved_by;
  std::map<std::string_view, GraphSurvey::OperatorUse> uses;
  for (const int index : graph.order) {
    const Record& record = graph.file.nodes[index];
    if (record.is_variable()) {
      survey.variables.push_back(record.name);
      continue;
    }
    GraphSurvey::OperatorUse& use = uses[record.op];
    use = {record.op, use.count + 1, (use.count == 0 || use.available) && is_available(record)};
  }
  for (auto& [name, use] : uses) survey.operators.push_back(std::move(use));
  return survey;
}

}  // namespace ebb
