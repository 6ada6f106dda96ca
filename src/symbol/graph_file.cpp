#include "symbol/graph_file.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "symbol/graph_text.h"
#include "symbol/json_reader.h"
#include "symbol/subgraph.h"

namespace ebb {
namespace {

// The part of the file that an open object or list is.
enum class Part : uint8_t {
  outside,
  graph,
  graph_attributes,
  setting,
  nodes,
  node,
  attributes,
  attribute_list,
  references,
  reference,
  arguments,
  subgraphs,
  ignored,
};

// Writes what it is told as JSON again.
class JsonCopier final : public JsonListener {
 public:
  void key(std::string_view text) override { append(json_string(text) + ": "); }

  void value(JsonKind kind, std::string_view text) override {
    if (kind == JsonKind::object || kind == JsonKind::list) {
      append(kind == JsonKind::object ? "{" : "[");
      closers_ += kind == JsonKind::object ? '}' : ']';
    } else if (kind == JsonKind::word) {
      append(text == "None" ? "null" : text == "True" ? "true" : "false");
    } else {
      append(kind == JsonKind::string ? json_string(text) : std::string(text));
    }
  }

  void close() override {
    json_ += closers_.back();
    closers_.pop_back();
  }

  bool is_open() const { return !closers_.empty(); }
  std::string take() { return std::exchange(json_, {}); }

 private:
  void append(std::string_view part) {
    if (!json_.empty() && std::string_view("{[ ").find(json_.back()) == std::string_view::npos) json_ += ", ";
    json_ += part;
  }

  std::string json_;
  std::string closers_;
};

class GraphListener final : public JsonListener {
 public:
  void key(std::string_view text) override {
    if (text.size() > limits::name_bytes)
      fail("a key is past the limit of {}", byte_size(limits::name_bytes));
    if (copier_.is_open()) return copier_.key(text);
    key_ = text;
  }

  void value(JsonKind kind, std::string_view text) override {
    if (copier_.is_open()) return copier_.value(kind, text);
    if (path_.back() == Part::subgraphs) {
      require(kind == JsonKind::object, "a subgraph of node {} is not an object", file_.nodes.size() - 1);
      return copier_.value(kind, text);
    }
    kind_ = kind;
    text_ = text;
    const Part opened = read_value();
    if (is_container()) path_.push_back(opened);
  }

  void close() override {
    if (copier_.is_open()) {
      copier_.close();
      if (!copier_.is_open())
        node().attributes.push_back({subgraph_key(node().subgraph_count++), copier_.take()});
      return;
    }
    const Part closed = path_.back();
    path_.pop_back();
    if (closed == Part::node) finish_node();
    if (closed == Part::attribute_list) attributes_->back().value += ')';
    if (closed == Part::reference) {
      if (numbers_ < 2) fail("an entry of {} needs a node's index and an output's index", quote(key_));
    }
  }

  GraphFile finish() {
    require(has_nodes_, "the JSON has no 'nodes', so it is not an MXNet graph");
    require(!file_.heads.empty(), "the graph has no outputs: 'heads' is missing or empty");
    for (const GraphFile::Record& node : file_.nodes) {
      for (const GraphFile::Reference& input : node.inputs) {
        if (!exists(input.node)) refuse_index(node.describe() + ": an input", input.node);
      }
    }
    for (const GraphFile::Reference& head : file_.heads) {
      if (!exists(head.node)) refuse_index("an entry of 'heads'", head.node);
    }
    if (last_argument_ >= 0 && !exists(last_argument_))
      refuse_index("an entry of 'arg_nodes'", last_argument_);
    return std::move(file_);
  }

 private:
  // Takes in the current value. If that opens an object or a list, returns which part it is.
  Part read_value() {
    switch (path_.back()) {
      case Part::outside:
        return Part::graph;
      case Part::graph:
        return read_graph_field();
      case Part::graph_attributes:
        if (key_ != "mxnet_version" && key_ != "is_np_shape") break;
        [[fallthrough]];
      case Part::setting:  // written as ["int", 10901]
        if (kind_ == JsonKind::number && key_ == "mxnet_version") file_.saved_by = natural();
        if (kind_ == JsonKind::number && key_ == "is_np_shape") file_.numpy_shapes = natural() != 0;
        return Part::setting;
      case Part::nodes:
        return start_node();
      case Part::node:
        return read_node_field();
      case Part::attributes:
        return read_attribute();
      case Part::attribute_list:
        extend_attribute();
        break;
      case Part::references:
        return start_reference();
      case Part::reference:
        read_reference_number();
        break;
      case Part::arguments:
        last_argument_ = std::max(last_argument_, natural());
        break;
      case Part::subgraphs:
      case Part::ignored:
        break;
    }
    return Part::ignored;
  }

  Part read_graph_field() {
    if (key_ == "nodes") {
      require(!std::exchange(has_nodes_, true), "the graph has 'nodes' twice");
      return expect_list(Part::nodes);
    }
    if (key_ == "heads") return start_references(file_.heads);
    if (key_ == "arg_nodes") return expect_list(Part::arguments);
    return key_ == "attrs" && kind_ == JsonKind::object ? Part::graph_attributes : Part::ignored;
  }

  Part start_node() {
    require(kind_ == JsonKind::object, "node {} is not an object", file_.nodes.size());
    require(file_.nodes.size() < limits::graph_nodes, "the graph is past the limit of {} nodes",
            limits::graph_nodes);
    file_.nodes.emplace_back();
    has_name_ = false;
    return Part::node;
  }

  Part read_node_field() {
    if (key_ == "op") node().op = name();
    if (key_ == "name") {
      node().name = name();
      has_name_ = true;
    }
    if (key_ == "inputs") return start_references(node().inputs);
    if (key_ == "subgraphs" && !is_null()) return expect_list(Part::subgraphs);
    if ((key_ == "param" || key_ == "attr" || key_ == "attrs") && !is_null()) {
      if (kind_ != JsonKind::object)
        fail("{} of node {} is not an object", quote(key_), file_.nodes.size() - 1);
      attributes_ = key_ == "param" ? &old_parameters_ : &node().attributes;
      return Part::attributes;
    }
    return Part::ignored;
  }

  void finish_node() {
    if (node().op.empty()) fail("node {} ({}) has no 'op'", file_.nodes.size() - 1, quote(node().name));
    if (!has_name_) fail("node {} ({}) has no 'name'", file_.nodes.size() - 1, quote(node().op));
    // MXNet quirk: where a key is under both "param" and "attr", the latter wins.
    node().attributes.insert(node().attributes.begin(), std::make_move_iterator(old_parameters_.begin()),
                             std::make_move_iterator(old_parameters_.end()));
    old_parameters_.clear();
  }

  Part read_attribute() {
    require(std::cmp_less(attributes_->size(), limits::node_operands),
            "a node is past the limit of {} attributes", limits::node_operands);
    require(++attribute_total_ <= limits::graph_attributes, "the graph is past the limit of {} attributes",
            limits::graph_attributes);
    attributes_->push_back({key_, ""});
    if (kind_ == JsonKind::list) {
      attributes_->back().value = "(";
    } else {
      extend_attribute();
    }
    return Part::attribute_list;
  }

  void extend_attribute() {
    std::string& value = attributes_->back().value;
    if (is_container()) fail("attribute {} is not a string, a number or a list of them", quote(key_));
    if (value.size() + text_.size() > limits::attribute_bytes) {
      fail("attribute {} is past the limit of {}", quote(key_), byte_size(limits::attribute_bytes));
    }
    if (value.size() > 1) value += ", ";
    value += text_;
  }

  Part start_references(std::vector<GraphFile::Reference>& references) {
    references.clear();
    references_ = &references;
    return is_null() ? Part::ignored : expect_list(Part::references);
  }

  Part start_reference() {
    if (kind_ != JsonKind::list) fail("an entry of {} is not a list such as [3, 0]", quote(key_));
    if (std::cmp_greater_equal(references_->size(), limits::node_operands)) {
      fail("{} is past the limit of {} entries", quote(key_), limits::node_operands);
    }
    references_->emplace_back();
    numbers_ = 0;
    return Part::reference;
  }

  // A third number counts the writes to a variable, which the order of the nodes already gives.
  void read_reference_number() {
    if (++numbers_ > 3) fail("an entry of {} has more than three numbers", quote(key_));
    const int number = natural();
    if (numbers_ == 1) references_->back().node = number;
    if (numbers_ == 2) references_->back().index = number;
  }

  Part expect_list(Part part) const {
    if (kind_ != JsonKind::list) fail("{} is not a list", quote(key_));
    return part;
  }

  std::string_view name() const {
    if (kind_ != JsonKind::string) fail("{} of node {} is not a string", quote(key_), file_.nodes.size() - 1);
    if (text_.size() > limits::name_bytes) {
      fail("{} is past the limit of {}", quote(key_), byte_size(limits::name_bytes));
    }
    return text_;
  }

  int natural() const {
    if (kind_ != JsonKind::number) fail("{} holds something other than a number as an index", quote(key_));
    int number = 0;
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
    if (error != std::errc() || end != text_.data() + text_.size() || number < 0) {
      const bool in_named_node = path_.size() > 4 && has_name_;
      fail("{}index {} in {} is out of range", in_named_node ? file_.nodes.back().describe() + ": " : "",
           quote(text_), quote(key_));
    }
    return number;
  }

  [[noreturn]] void refuse_index(const std::string& subject, int index) const {
    fail("{} refers to node {}, an index out of range: the graph has {} nodes", subject, index,
         file_.nodes.size());
  }

  bool exists(int node) const { return std::cmp_less(node, file_.nodes.size()); }
  bool is_container() const { return kind_ == JsonKind::object || kind_ == JsonKind::list; }
  bool is_null() const { return kind_ == JsonKind::word && text_ == "None"; }
  GraphFile::Record& node() { return file_.nodes.back(); }

  GraphFile file_;
  JsonCopier copier_;
  std::vector<Part> path_{Part::outside};
  std::string key_;
  JsonKind kind_ = JsonKind::word;
  std::string_view text_;  // valid during value()
  Attributes old_parameters_;
  Attributes* attributes_ = nullptr;                         // those being read
  std::vector<GraphFile::Reference>* references_ = nullptr;  // likewise
  int numbers_ = 0;                                          // read so far of one reference
  size_t attribute_total_ = 0;
  int last_argument_ = -1;
  bool has_nodes_ = false;
  bool has_name_ = false;
};

}  // namespace

std::string GraphFile::Record::describe() const {
  const std::string quoted_op = quote(op);
  return text("{} {}", is_variable() ? "variable" : quoted_op.substr(1, quoted_op.size() - 2), quote(name));
}

GraphFile parse_graph_file(std::string_view bytes) {
  require(bytes.size() <= limits::graph_bytes, "the graph's JSON has {}, which is past the limit of {}",
          byte_size(bytes.size()), byte_size(limits::graph_bytes));
  GraphListener listener;
  read_json_object(bytes, "an MXNet graph in JSON", listener);
  return listener.finish();
}

}  // namespace ebb
