#include "symbol/graph_text.h"

#include <unordered_map>

#include "base/text.h"
#include "ops/numpy_mode.h"
#include "symbol/attributes.h"
#include "symbol/graph_json.h"
#include "symbol/subgraph.h"

namespace ebb {
namespace {

constexpr int format_version = 10901;

// Numbers the nodes, and counts the writes to each variable so far.
class Numbering {
 public:
  // Returns the version of each of the node's inputs.
  std::vector<int> add(const Node& node) {
    std::vector<int> versions;
    versions.reserve(node.inputs.size());
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      int& writes = places_.at(node.inputs[i].node.get()).writes;
      if (node.operation && node.operation->is_auxiliary(i)) ++writes;
      versions.push_back(writes);
    }
    places_.emplace(&node, Place{places_.size(), 0});
    return versions;
  }

  size_t position(const Node& node) const { return places_.at(&node).position; }

 private:
  struct Place {
    size_t position;
    int writes;
  };
  std::unordered_map<const Node*, Place> places_;
};

// `depth` is that of the line on which the brackets open.
std::string enclose(std::string_view brackets, const Names& parts, size_t depth, bool line_each) {
  const std::string margin = line_each && !parts.empty() ? "\n" + std::string(2 * depth, ' ') : "";
  std::string result(1, brackets[0]);
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += ", ";
    if (line_each) result += margin + "  ";
    result += part;
  }
  return result + margin + brackets[1];
}

std::string json_list(const Names& parts, size_t depth) {
  constexpr size_t most_in_a_line = 10;
  return enclose("[]", parts, depth, parts.size() > most_in_a_line);
}

std::string json_object(const Names& fields, size_t depth) {
  return enclose("{}", fields, depth, fields.size() > 1);
}

std::string json_entry(const Numbering& numbering, const Entry& entry, int version) {
  return text("[{}, {}, {}]", numbering.position(*entry.node), entry.index, version);
}

std::string json_node(const Node& node, Numbering& numbering) {
  const std::vector<int> versions = numbering.add(node);
  Names fields = {"\"op\": " + json_string(node.operation ? node.operation->op().name : "null"),
                  "\"name\": " + json_string(node.name)};
  Attributes given = node.attributes;
  // MXNet needs the count that our reader can do without.
  const char* count = node.operation ? node.operation->op().count_parameter : nullptr;
  if (count != nullptr && find_attribute(given, count) == nullptr) {
    given.push_back({count, std::to_string(node.inputs.size() + node.operation->op().subgraph_count)});
  }
  Names attributes;
  Names subgraphs;
  for (const auto& [key, value] : sorted_attributes(given)) {
    // A subgraph from a file is laid out again, so that saving what was loaded gives the same text.
    is_subgraph_key(key) ? subgraphs.push_back(write_graph_json(read_graph_json(value)))
                         : attributes.push_back(json_string(key) + ": " + json_string(value));
  }
  if (!attributes.empty()) fields.push_back("\"attrs\": " + json_object(attributes, 3));
  Names inputs;
  for (size_t i = 0; i < versions.size(); ++i) {
    inputs.push_back(json_entry(numbering, node.inputs[i], versions[i]));
  }
  fields.push_back("\"inputs\": " + json_list(inputs, 3));
  if (!subgraphs.empty()) fields.push_back("\"subgraphs\": " + json_list(subgraphs, 3));
  return json_object(fields, 2);
}

}  // namespace

std::string json_string(std::string_view value) {
  std::string result = "\"";
  for (const char c : value) {
    constexpr std::string_view escaped = "\"\\\n\r\t";
    constexpr std::string_view letters = "\"\\nrt";
    if (const size_t at = escaped.find(c); at != std::string_view::npos) {
      result += {'\\', letters[at]};
    } else if (static_cast<unsigned char>(c) < ' ') {
      result += text("\\u{:04x}", int{c});
    } else {
      result += c;
    }
  }
  return result + '"';
}

std::string write_graph_json(const Symbol& symbol) {
  Numbering numbering;
  Names nodes;
  Names variables;
  Names first_entries = {"0"};
  size_t entry_count = 0;
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    if (node->is_variable()) variables.push_back(std::to_string(nodes.size()));
    nodes.push_back(json_node(*node, numbering));
    entry_count += static_cast<size_t>(node->output_count());
    first_entries.push_back(std::to_string(entry_count));
  }
  Names heads;
  for (const Entry& output : symbol.outputs) heads.push_back(json_entry(numbering, output, 0));
  Names attributes;
  if (numpy_shapes()) {
    attributes.push_back(text(R"("is_np_shape": ["int", {}])", static_cast<int>(numpy_mode())));
  }
  attributes.push_back(text(R"("mxnet_version": ["int", {}])", format_version));
  return json_object(
      {"\"nodes\": " + enclose("[]", nodes, 1, true), "\"arg_nodes\": " + json_list(variables, 1),
       "\"node_row_ptr\": " + json_list(first_entries, 1), "\"heads\": " + json_list(heads, 1),
       "\"attrs\": " + json_object(attributes, 1)},
      0);
}

std::string describe_graph(const Symbol& symbol) {
  if (symbol.outputs.size() == 1 && symbol.outputs[0].node->inputs.empty()) {
    const Node& node = *symbol.outputs[0].node;
    return node.operation ? text("AtomicFunctor  Op:{}\n", node.operation->op().name)
                          : text("Variable:{}\n", node.name);
  }
  std::string listing = "Symbol Outputs:\n";
  for (size_t i = 0; i < symbol.outputs.size(); ++i) {
    listing += text("\toutput[{}]={}({})\n", i, symbol.outputs[i].node->name, symbol.outputs[i].index);
  }
  Numbering numbering;
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    const std::vector<int> versions = numbering.add(*node);
    if (!node->operation) {
      listing += text("Variable:{}\n", node->name);
      continue;
    }
    listing +=
        text("--------------------\nOp:{}, Name={}\nInputs:\n", node->operation->op().name, node->name);
    for (size_t i = 0; i < versions.size(); ++i) {
      const Entry& input = node->inputs[i];
      listing += text("\targ[{}]={}({}){}\n", i, input.node->name, input.index,
                      input.node->is_variable() ? text(" version={}", versions[i]) : "");
    }
    if (!node->attributes.empty()) listing += "Attrs:\n";
    for (const auto& [key, value] : sorted_attributes(node->attributes)) {
      if (!is_subgraph_key(key)) listing += text("\t{}={}\n", key, value);
    }
  }
  return listing;
}

}  // namespace ebb
