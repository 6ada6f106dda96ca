// foreach, while_loop, cond, and a call of a graph. A loop is unrolled through the current tracer, so plans,
// gradients and GPUs need nothing more.
#include <algorithm>
#include <numeric>

#include "ops/family.h"
#include "symbol/subgraph.h"

namespace ebb {
namespace {

// A subgraph, with the node's input that each of its variables reads.
struct Body {
  std::shared_ptr<const Subgraph> graph;
  std::vector<int64_t> sources;

  template <class T>
  std::vector<T> pick(std::span<const T> inputs) const {
    std::vector<T> picked;
    picked.reserve(sources.size());
    for (const int64_t source : sources) picked.push_back(inputs[source]);
    return picked;
  }

  // A write goes on to the node's input, if that is what was read.
  std::vector<Value> run(const Call& call, std::span<const Value> inputs) const {
    std::vector<Write> writes;
    std::vector<Value> outputs = graph->lower(pick(inputs), call.training, &writes);
    for (const Write& write : writes) {
      const auto source = static_cast<int>(sources[write.input]);
      if (inputs[source].is(call[source])) call.write(source, write.value, write.momentum);
    }
    return outputs;
  }
};

struct FlowParams {
  int num_args;  // counts the subgraphs too
  int num_outputs;
  int num_out_data;  // the outputs that are stacked; the rest are the loop's states
  int max_iterations;
  std::array<Reals, 3> places;  // as the three lists of each operator are declared
  std::vector<Body> bodies;     // empty until the node is composed

  std::vector<int64_t> states;  // the inputs that each step replaces
  int sequences = 0;            // the leading inputs, which foreach slices

  int input_count(int subgraphs) const { return std::max(num_args - subgraphs, 0); }
};

std::vector<int64_t> checked(const Reals& list, int64_t count) {
  for (const double place : list) {
    require(place >= 0 && place < static_cast<double>(count), "it refers to input {} of {}", place, count);
  }
  return {list.begin(), list.end()};
}

void check_body(const Body& body, int outputs) {
  require(
      body.sources.size() == body.graph->input_count() && std::cmp_equal(outputs, body.graph->output_count()),
      "a subgraph has {} inputs and {} outputs, but the node's parameters call for {} and {}",
      body.graph->input_count(), body.graph->output_count(), body.sources.size(), outputs);
}

// ---- Inference

// One step's inputs and outputs. Sequences and stacked outputs lack their first axis.
class Step {
 public:
  Step(const FlowParams& p, Inference& node, bool with_shapes, int64_t length)
      : p_(p), node_(node), with_shapes_(with_shapes), length_(length) {
    const auto item_of = [&](TensorType type, bool is_stacked) {
      if (!is_stacked || !type.shape.has_rank()) return type;
      require(type.shape.rank() > 0, "a scalar has no axis to loop over");
      length_ = std::max(length_, type.shape[0]);
      type.shape = legacy_shape(without_axis(type.shape, 0));
      return type;
    };
    for (size_t i = 0; i < node.input_count(); ++i)
      inputs_.push_back(item_of(node.input(i), std::cmp_less(i, p.sequences)));
    for (size_t i = 0; i < node.output_count(); ++i)
      outputs_.push_back(item_of(node.output(i), std::cmp_less(i, p.num_out_data)));
  }

  void visit(const Body& body, bool gives_outputs) {
    std::vector<TensorType> inputs = body.pick<TensorType>(inputs_);
    std::vector<TensorType> outputs = gives_outputs ? outputs_ : std::vector<TensorType>();
    body.graph->infer(inputs, outputs, with_shapes_);
    for (size_t i = 0; i < inputs.size(); ++i) state_input(static_cast<size_t>(body.sources[i]), inputs[i]);
    for (size_t i = 0; i < outputs.size(); ++i) state_output(i, outputs[i]);
  }

  // A state keeps its shape and type.
  void tie_states() {
    for (size_t i = 0; i < p_.states.size(); ++i) {
      const auto input = static_cast<size_t>(p_.states[i]);
      state_output(p_.num_out_data + i, node_.input(input));
      state_input(input, node_.output(p_.num_out_data + i));
    }
  }

 private:
  Shape stacked(const Shape& item) const { return item.has_rank() ? with_new_axis(item, 0, length_) : item; }

  void state_input(size_t index, const TensorType& type) {
    if (!with_shapes_) return node_.set_input(index, type.dtype);
    const bool is_sequence = std::cmp_less(index, p_.sequences);
    // The items of a vector may have been given an axis.
    if (!is_sequence || node_.input(index).shape.rank() != 1)
      node_.set_input(index, is_sequence ? stacked(type.shape) : type.shape);
  }

  void state_output(size_t index, const TensorType& type) {
    if (!with_shapes_) return node_.set_output(index, type.dtype);
    node_.set_output(index, std::cmp_less(index, p_.num_out_data) ? stacked(type.shape) : type.shape);
  }

  const FlowParams& p_;
  Inference& node_;
  bool with_shapes_;
  int64_t length_;
  std::vector<TensorType> inputs_;
  std::vector<TensorType> outputs_;
};

// The first of several bodies is a condition.
void infer_flow(const FlowParams& p, Inference& node, bool with_shapes) {
  require(!p.bodies.empty(), "it has no subgraph");
  const int64_t length = p.bodies.size() == 2 ? p.max_iterations : unknown_dim;
  Step(p, node, with_shapes, length).tie_states();
  for (const Body& body : p.bodies)
    Step(p, node, with_shapes, length).visit(body, p.bodies.size() == 1 || &body != p.bodies.data());
}

// ---- Lowering

bool holds(const Value& condition) {
  require(condition.elements() == 1, "the condition has shape {}, but must be one number", condition.shape());
  return *host_tensor(cast(stop_gradient(condition), DType::boolean)).as<uint8_t>() != 0;
}

class Loop {
 public:
  Loop(const FlowParams& p, const Call& call)
      : inputs(call.inputs.begin(), call.inputs.end()), p_(p), call_(call), stacks_(p.num_out_data) {}

  void step() {
    std::vector<Value> outputs = p_.bodies.back().run(call_, inputs);
    for (size_t i = 0; i < stacks_.size(); ++i) stacks_[i].push_back(expand_dims(outputs[i], 0));
    for (size_t i = 0; i < p_.states.size(); ++i) inputs[p_.states[i]] = outputs[stacks_.size() + i];
  }

  // Steps that were not taken are zero.
  Values finish(int64_t length) {
    Values results;
    for (size_t i = 0; i < stacks_.size(); ++i) {
      std::vector<Value>& parts = stacks_[i];
      TensorType type = !parts.empty()                      ? parts[0].type()
                        : i < call_.inferred_outputs.size() ? call_.inferred_outputs[i]
                                                            : TensorType();
      if (!type.shape.is_known()) type.shape = {length};
      const int64_t missing = length - std::ssize(parts);
      if (missing > 0 || parts.empty())
        parts.push_back(full(type.shape.with(0, missing), 0, type_or(type.dtype, DType::float32)));
      results.push_back(concat(parts, 0));
    }
    for (const int64_t state : p_.states) results.push_back(inputs[state]);
    return results;
  }

  std::vector<Value> inputs;

 private:
  const FlowParams& p_;
  const Call& call_;
  std::vector<std::vector<Value>> stacks_;
};

Values lower_foreach(const FlowParams& p, const Call& call) {
  const int64_t length = call[0].dim(0);
  Loop loop(p, call);
  for (int64_t index = 0; index < length; ++index) {
    for (int i = 0; i < p.sequences; ++i) {
      require(call[i].dim(0) == length, "the sequences have shapes {} and {}, but must be equally long",
              call[0].shape(), call[i].shape());
      loop.inputs[i] = legacy_result(squeeze(slice_axis(call[i], 0, index, index + 1), 0));
    }
    loop.step();
  }
  return loop.finish(length);
}

Values lower_while(const FlowParams& p, const Call& call) {
  Loop loop(p, call);
  for (int index = 0; index < p.max_iterations && holds(p.bodies[0].run(call, loop.inputs)[0]); ++index)
    loop.step();
  return loop.finish(p.max_iterations);
}

Values lower_cond(const FlowParams& p, const Call& call) {
  const std::vector<Value> outputs =
      p.bodies[holds(p.bodies[0].run(call, call.inputs)[0]) ? 1 : 2].run(call, call.inputs);
  return {outputs.begin(), outputs.end()};
}

// ---- Declarations

Names numbered_inputs(int64_t count) {
  Names names;
  for (int i = 0; i < count; ++i) names.push_back(text("data{}", i));
  return names;
}

// foreach lists, for its states, sequences and other inputs, the variables that they become.
void wire_foreach(FlowParams& p) {
  const auto& [states, sequences, others] = p.places;
  const int count = p.input_count(1);
  p.sequences = static_cast<int>(sequences.size());
  std::vector<int64_t>& sources = p.bodies[0].sources;
  sources.assign(static_cast<size_t>(count), -1);
  int64_t input = 0;
  for (const Reals* list : {&sequences, &states, &others}) {
    for (const int64_t variable : checked(*list, count)) {
      if (list == &states) p.states.push_back(input);
      sources[variable] = input++;
    }
  }
  require(p.sequences > 0 && input == count && std::ranges::count(sources, -1) == 0,
          "its lists of places do not name each of its {} inputs once", count);
}

void wire_while(FlowParams& p) {
  for (size_t i = 0; i < 2; ++i) p.bodies[i].sources = checked(p.places[i], p.input_count(2));
  const std::vector<int64_t>& sources = p.bodies[1].sources;
  for (const int64_t variable : checked(p.places[2], std::ssize(sources)))
    p.states.push_back(sources[variable]);
  require(p.max_iterations > 0, "max_iterations is {}, but must be positive", p.max_iterations);
}

void wire_cond(FlowParams& p) {
  for (size_t i = 0; i < 3; ++i) p.bodies[i].sources = checked(p.places[i], p.input_count(3));
}

struct Flow {
  const char* name;
  const char* summary;
  int subgraphs;
  std::array<const char*, 3> lists;
  void (*wire)(FlowParams& p);
  Values (*lower)(const FlowParams& p, const Call& call);
};

void read_bodies(const Flow& flow, FlowParams& p, const Attributes& attributes) {
  for (size_t i = 0; i < flow.lists.size(); ++i) {
    if (const std::string* list = find_attribute(attributes, flow.lists[i]))
      parse_attribute(*list, p.places[i]);
  }
  for (int i = 0; i < flow.subgraphs; ++i) {
    const std::string* json = find_attribute(attributes, subgraph_key(i));
    if (json == nullptr) return p.bodies.clear();
    p.bodies.push_back({std::make_shared<const Subgraph>(*json)});
  }
  flow.wire(p);
  for (const Body& body : p.bodies)
    check_body(body, flow.subgraphs > 1 && &body == p.bodies.data() ? 1 : p.num_outputs);
  require(
      flow.subgraphs == 3 || (p.num_out_data >= 0 && p.num_outputs - p.num_out_data == std::ssize(p.states)),
      "it has {} states, but {} outputs of which {} are stacked", p.states.size(), p.num_outputs,
      p.num_out_data);
}

constexpr Flow flows[] = {
    {"_foreach",
     "Runs a graph on each item of its sequences, carrying states along.",
     1,
     {"in_state_locs", "in_data_locs", "remain_locs"},
     wire_foreach,
     lower_foreach},
    {"_while_loop",
     "Runs a graph while a condition holds, carrying states along.",
     2,
     {"cond_input_locs", "func_input_locs", "func_var_locs"},
     wire_while,
     lower_while},
    {"_cond",
     "Runs one of two graphs, as a condition chooses.",
     3,
     {"cond_input_locs", "then_input_locs", "else_input_locs"},
     wire_cond,
     lower_cond},
};

const Registered control_flow = define_each(flows, [](const Flow& flow) {
  auto definition = define<FlowParams>(flow.name, flow.summary);
  definition.variadic("data", "num_args", &FlowParams::num_args)
      .param("num_outputs", &FlowParams::num_outputs);
  if (flow.subgraphs < 3) definition.param("num_out_data", &FlowParams::num_out_data);
  if (flow.subgraphs == 2) definition.param("max_iterations", &FlowParams::max_iterations);
  definition.subgraphs(flow.subgraphs)
      .any_attributes(
          [&flow](FlowParams& p, const Attributes& attributes) { read_bodies(flow, p, attributes); })
      .list_inputs([&flow](const FlowParams& p) { return numbered_inputs(p.input_count(flow.subgraphs)); })
      .list_outputs([](const FlowParams& p) { return default_outputs(p.num_outputs); })
      .eager_if([](const FlowParams& p) { return p.bodies.size() != 1 || p.bodies[0].graph->is_eager(); })
      .infer([](const FlowParams& p, Inference& node) { infer_flow(p, node, true); })
      .types([](const FlowParams& p, Inference& node) { infer_flow(p, node, false); })
      .lower([&flow](const FlowParams& p, const Call& call) {
        require(!p.bodies.empty(), "it has no subgraph");
        return flow.lower(p, call);
      });
});

void read_callee(FlowParams& p, const Attributes& attributes) {
  const std::string* json = find_attribute(attributes, "subgraph");
  require(json != nullptr, "it needs the attribute 'subgraph', with a graph's JSON");
  Body& body = p.bodies.emplace_back(Body{std::make_shared<const Subgraph>(*json)});
  body.sources.resize(body.graph->input_count());
  std::iota(body.sources.begin(), body.sources.end(), 0);
  p.num_outputs = static_cast<int>(body.graph->output_count());
}

const Registered call_graph =
    define<FlowParams>("_CachedOp", "Runs a graph on its inputs.")
        .inputs("data")
        .any_attributes(read_callee)
        .auxiliary_if(
            [](const FlowParams& p, size_t input) { return p.bodies[0].graph->is_auxiliary(input); })
        .list_inputs([](const FlowParams& p) { return numbered_inputs(std::ssize(p.bodies[0].sources)); })
        .list_outputs([](const FlowParams& p) { return default_outputs(p.num_outputs); })
        .eager_if([](const FlowParams& p) { return p.bodies[0].graph->is_eager(); })
        .infer([](const FlowParams& p, Inference& node) { infer_flow(p, node, true); })
        .types([](const FlowParams& p, Inference& node) { infer_flow(p, node, false); })
        .lower([](const FlowParams& p, const Call& call) {
          const std::vector<Value> outputs = p.bodies[0].run(call, call.inputs);
          return Values(outputs.begin(), outputs.end());
        });

}  // namespace
}  // namespace ebb
