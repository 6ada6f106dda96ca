// A loaded checkpoint: what a predictor shares with its reshapes.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "memory/arena_pool.h"
#include "plan/plan_cache.h"
#include "runtime/context.h"
#include "symbol/lower.h"

namespace ebb {

struct InputSpec {
  std::string name;
  Shape shape;
};

struct ModelSource {
  std::string_view graph_json;
  std::span<const std::byte> params;
  // What errors call the two.
  std::string graph_name = "the graph JSON";
  std::string params_name = "the parameter file";
  // Inner nodes to take as the outputs, as "conv0" or "conv0_output". Empty for the graph's own.
  std::vector<std::string> outputs;
  // Inputs not listed here are float32.
  std::vector<std::pair<std::string, DType>> input_types;
  Context context;
};

// A variable of the graph, as the checkpoint alone describes it.
struct VariableInfo {
  enum class Role : uint8_t {
    weight,  // the file has it
    label,   // the caller may leave it out
    input,   // the caller must give its shape
  };
  std::string name;
  Role role = Role::input;
  TensorType type;  // a weight's own; otherwise the graph's hint, which may be partly unknown, or stale
  bool auxiliary = false;  // it is an operator's state, such as a moving mean
  bool learned = false;    // the graph uses it as a weight, whether or not the file has it
};

// Copies what it needs from the source. Safe to use from any number of threads.
class Model {
 public:
  // The shape of a variable whose contents a predictor holds, in place of the model.
  struct Binding {
    int variable;
    Shape shape;
  };

  explicit Model(const ModelSource& source);

  // One for each name, including labels that inference never reads.
  const std::vector<VariableInfo>& variables() const { return variables_; }
  const std::vector<std::string>& output_names() const { return output_names_; }
  const Graph& graph() const { return graph_; }
  // Where the weights lie, and predictors compute.
  Context context() const { return context_; }

  std::optional<int> find_variable(std::string_view name) const;
  // Whether any output depends on the variable.
  bool reads(int variable) const { return read_[variable]; }
  // Has no storage unless the variable is a weight.
  const Tensor& weight(int variable) const { return weights_[variable]; }
  size_t weight_bytes() const;

  // Appends the labels that the outputs depend on and the caller left out. Fails if anything else is
  // missing. `unmatched` are names that the caller gave and the graph lacks.
  void complete(std::vector<Binding>& bindings, std::span<const std::string> unmatched) const;

  // Applies the graph through the current tracer. `bound` holds a value for each of the complete bindings.
  std::vector<Value> lower(std::span<const Binding> bindings, std::span<const Value> bound,
                           LoweringObserver& observer) const;

  // Such a graph has no plan, and runs operator by operator. Its outputs' shapes must still follow from its
  // inputs'.
  bool is_eager() const { return is_eager_; }
  std::vector<TensorType> inferred_outputs(std::span<const Binding> bindings) const;

  // The plan's inputs are the bindings, in order.
  std::shared_ptr<const Plan> plan(std::span<const Binding> bindings);
  void discard_plan(std::span<const Binding> bindings);
  ArenaPool& arenas() { return arenas_; }

  // Tells the reader of an error which shapes were given.
  void blame_shapes(Error& error, std::span<const Binding> bindings) const;

 private:
  Model(const Symbol& symbol, const ModelSource& source);

  void load_weights(const ModelSource& source);
  void settle_types(const ModelSource& source);
  std::vector<TensorType> infer(std::span<const Binding> bindings) const;
  [[noreturn]] void report_missing(std::span<const int> missing,
                                   std::span<const std::string> unmatched) const;

  Graph graph_;
  Context context_;
  std::string params_name_;
  std::vector<std::string> output_names_;
  std::vector<VariableInfo> variables_;
  std::map<std::string, int, std::less<>> variable_by_name_;
  std::vector<int> variable_of_node_;  // follows graph_.variables; nodes of one name share a variable
  std::vector<bool> read_;
  std::vector<Tensor> weights_;
  std::vector<std::string> unused_arrays_;  // the first few, for messages
  std::vector<DType> entry_types_;
  bool has_open_shapes_;
  bool is_eager_;
  PlanCache plans_;
  ArenaPool arenas_;
};

}  // namespace ebb
