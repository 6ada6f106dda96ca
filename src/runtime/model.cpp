#include "runtime/model.h"

#include "symbol/infer.h"

namespace ebb {
namespace {

using Role = VariableInfo::Role;

PlanCache::Key key_of(std::span<const Model::Binding> bindings) {
  PlanCache::Key key;
  for (const auto& [variable, shape] : bindings) {
    key.push_back(variable);
    key.push_back(shape.rank());
    key.append(shape.begin(), shape.end());
  }
  return key;
}

// Tags each recorded step with the node that it came from.
class OriginTagger final : public LoweringObserver {
 public:
  explicit OriginTagger(Recorder& recorder) : recorder_(recorder) {}
  void before(int item, std::span<const Value> /*inputs*/) override { recorder_.set_origin(item); }

 private:
  Recorder& recorder_;
};

}  // namespace

std::optional<int> Model::find_variable(std::string_view name) const {
  const auto found = variable_by_name_.find(name);
  return found == variable_by_name_.end() ? std::nullopt : std::optional(found->second);
}

size_t Model::weight_bytes() const {
  size_t bytes = 0;
  for (const Tensor& weight : weights_) bytes += weight ? weight.bytes() : 0;
  return bytes;
}

std::vector<TensorType> Model::infer(std::span<const Binding> bindings) const {
  std::vector<const Shape*> shapes(variables_.size());
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = weights_[i] ? &weights_[i].shape() : nullptr;
  for (const Binding& binding : bindings) shapes[binding.variable] = &binding.shape;
  std::vector<TensorType> entries(graph_.entry_count());
  for (size_t i = 0; i < entries.size(); ++i) entries[i].dtype = entry_types_[i];
  for (size_t node = 0; node < variable_of_node_.size(); ++node) {
    const Shape* shape = shapes[variable_of_node_[node]];
    if (shape != nullptr) entries[graph_.items[graph_.variables[node]].first_output].shape = *shape;
  }
  infer_shapes(graph_, entries);
  return entries;
}

void Model::complete(std::vector<Binding>& bindings, std::span<const std::string> unmatched) const {
  std::vector<bool> bound(variables_.size());
  for (const Binding& binding : bindings) bound[binding.variable] = true;
  std::vector<int> missing;
  std::vector<size_t> label_nodes;
  for (size_t node = 0; node < variable_of_node_.size(); ++node) {
    const int variable = variable_of_node_[node];
    if (bound[variable] || variables_[variable].role == Role::weight) continue;
    bound[variable] = true;
    variables_[variable].role == Role::label ? label_nodes.push_back(node) : missing.push_back(variable);
  }
  if (missing.empty() && !label_nodes.empty()) {
    const std::vector<TensorType> entries = infer(bindings);
    for (const size_t node : label_nodes) {
      const int variable = variable_of_node_[node];
      Shape shape = entries[graph_.items[graph_.variables[node]].first_output].shape;
      if (!shape.is_known()) shape.merge(variables_[variable].type.shape);
      shape.is_known() ? bindings.push_back({variable, shape}) : missing.push_back(variable);
    }
  }
  if (!missing.empty()) report_missing(missing, unmatched);
}

void Model::report_missing(std::span<const int> missing, std::span<const std::string> unmatched) const {
  Names weights;
  Names others;
  for (const int variable : missing)
    (variables_[variable].learned ? weights : others).push_back(variables_[variable].name);
  std::string message;
  if (!weights.empty()) {
    message = text("{} lacks the weight{} {}, which the graph needs.", params_name_,
                   weights.size() > 1 ? "s" : "", quote_list(weights));
    if (!unused_arrays_.empty())
      message += text(" It has arrays that the graph does not use, such as {}.", quote_list(unused_arrays_));
  }
  if (!others.empty()) {
    message += text("{}{} {} neither in {} nor among the inputs whose shapes were given.",
                    message.empty() ? "the graph needs " : " The graph also needs ",
                    quote_list(others) + ", which", others.size() > 1 ? "are" : "is", params_name_);
  }
  if (!unmatched.empty()) message += text(" The graph has no input named {}.", quote_list(unmatched));
  fail("{}", message);
}

std::vector<Value> Model::lower(std::span<const Binding> bindings, std::span<const Value> bound,
                                LoweringObserver& observer) const {
  std::vector<Value> by_variable(variables_.size());
  for (size_t i = 0; i < bindings.size(); ++i) by_variable[bindings[i].variable] = bound[i];
  std::vector<Value> by_node;
  by_node.reserve(variable_of_node_.size());
  for (const int variable : variable_of_node_) {
    if (!by_variable[variable]) by_variable[variable] = Value(weights_[variable]);
    by_node.push_back(by_variable[variable]);
  }
  return lower_graph(graph_, by_node,
                     has_open_shapes_ || is_eager_ ? infer(bindings) : std::vector<TensorType>(), observer);
}

std::vector<TensorType> Model::inferred_outputs(std::span<const Binding> bindings) const {
  const std::vector<TensorType> entries = infer(bindings);
  std::vector<TensorType> types;
  for (const int entry : graph_.outputs) {
    if (!entries[entry].shape.is_known()) {
      fail(ErrorKind::not_implemented,
           "the shape of output {} depends on the input's elements, so only an executor or a cached graph "
           "can run it",
           quote(output_names_[types.size()]));
    }
    types.push_back(entries[entry]);
  }
  return types;
}

std::shared_ptr<const Plan> Model::plan(std::span<const Binding> bindings) {
  if (is_eager_)
    fail(ErrorKind::not_implemented,
         "the graph has no plan, since what it runs depends on the input's elements");
  return plans_.get(key_of(bindings), [&](Recorder& recorder) {
    Values inputs;
    for (const auto& [variable, shape] : bindings)
      inputs.push_back(recorder.add_input({shape, variables_[variable].type.dtype}));
    OriginTagger tagger(recorder);
    return lower(bindings, inputs, tagger);
  });
}

void Model::discard_plan(std::span<const Binding> bindings) { plans_.discard(key_of(bindings)); }

void Model::blame_shapes(Error& error, std::span<const Binding> bindings) const {
  std::string shapes;
  for (const auto& [variable, shape] : bindings.first(std::min<size_t>(bindings.size(), 8))) {
    shapes += text("{}{}: {}", shapes.empty() ? "" : ", ", quote(variables_[variable].name), shape);
  }
  if (!shapes.empty())
    error.advise(text("Check the shape{} given for {}.", bindings.size() > 1 ? "s" : "", shapes));
}

}  // namespace ebb
