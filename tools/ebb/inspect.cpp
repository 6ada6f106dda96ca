// `ebb inspect`: all that can be learned about a model, even one that cannot run.

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "ebb/binding.h"
#include "ebb/checkpoint.h"
#include "ebb/files.h"
#include "ebb/terminal.h"
#include "io/params.h"
#include "symbol/graph_json.h"

namespace ebb::cli {
namespace {

struct NamedType {
  std::string name;
  TensorType type;
};

struct Inspection {
  Checkpoint checkpoint;
  GraphSurvey survey;
  std::vector<NamedType> weights;
  int64_t weight_elements = 0;
  std::vector<NamedType> inputs;
  std::vector<NamedType> outputs;
  std::vector<std::string> missing_operators;
  std::vector<std::string> missing_weights;
  std::vector<std::string> unused_weights;
  std::optional<PlanInfo> plan;
  std::vector<std::string> notes;
};

// Without its operator, only a variable's name tells a missing weight from an input.
bool has_weight_name(std::string_view name) {
  constexpr std::string_view endings[] = {"weight",      "bias",        "gamma",      "beta",
                                          "alpha",       "moving_mean", "moving_var", "running_mean",
                                          "running_var", "_parameters", "_const"};
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

// Needs no operator, so it works on any pair of well-formed files.
void survey_files(Inspection& found) {
  const Checkpoint& checkpoint = found.checkpoint;
  const std::string graph = read_file(checkpoint.graph, limits::graph_bytes);
  found.survey = about_file(checkpoint.graph, [&] { return survey_graph_json(graph); });
  for (const auto& use : found.survey.operators) {
    if (!use.available) found.missing_operators.push_back(use.name);
  }

  const std::set<std::string> variables(found.survey.variables.begin(), found.survey.variables.end());
  std::set<std::string> seen;
  if (!checkpoint.params.empty()) {
    const std::string params = read_file(checkpoint.params);
    for (const StoredArray& array :
         about_file(checkpoint.params, [&] { return read_params(bytes_of(params)); })) {
      const std::string name =
          array.name.substr(array.name.starts_with("arg:") || array.name.starts_with("aux:") ? 4 : 0);
      seen.insert(name);
      found.weights.push_back({name, array.type});
      if (array.type.shape.is_known()) found.weight_elements += array.type.shape.elements();
      // The oldest graphs leave BatchNorm's statistics unnamed.
      if (!variables.contains(name) && !array.name.starts_with("aux:")) found.unused_weights.push_back(name);
    }
  }
  for (const std::string& name : found.survey.variables) {
    if (!seen.insert(name).second) continue;
    if (has_weight_name(name)) {
      found.missing_weights.push_back(name);
    } else {
      found.inputs.push_back({name});
    }
  }
}

void plan_model(Inspection& found, const CommonOptions& common) {
  const std::shared_ptr<Model> model = load_model(found.checkpoint, common);
  const std::vector<InputSpec> given = given_shapes(*model, common);
  found.missing_weights = missing_weights(*model);
  found.inputs.clear();
  for (const std::string& name : input_names(*model)) {
    found.inputs.push_back({name, std::ranges::find(model->variables(), name, &VariableInfo::name)->type});
  }
  for (const std::string& name : model->output_names()) found.outputs.push_back({name});
  if (!found.missing_weights.empty()) return;
  try {
    const Binding binding = bind_inputs(model, given);
    found.notes = binding.notes;
    for (NamedType& input : found.inputs) input.type = binding.predictor->input_type(input.name);
    for (size_t i = 0; i < found.outputs.size(); ++i)
      found.outputs[i].type = binding.predictor->output_type(i);
    found.plan = binding.predictor->describe();
  } catch (const Error& error) {
    if (!given.empty()) throw;
    found.notes.push_back(text("layers and memory are left out: {}", error.what()));
  }
}

std::string saved_by(const GraphSurvey& survey) {
  return text("{}.{}.{}", survey.saved_by / 10000, survey.saved_by / 100 % 100, survey.saved_by % 100);
}

size_t total_bytes(const PlanInfo& plan) {
  return plan.weight_bytes + plan.packed_bytes + plan.arena_bytes + plan.input_output_bytes;
}

void print_arrays(std::string_view heading, const std::vector<NamedType>& arrays) {
  if (arrays.empty()) return;
  print_heading(heading);
  Table table("lll");
  for (const auto& [name, type] : arrays) {
    table.add({name, type.shape.has_rank() ? to_string(type.shape) : "",
               type.dtype == DType::unknown ? "" : text("{}", type.dtype)});
  }
  table.print();
}

void print_plan(const PlanInfo& plan, bool all) {
  constexpr size_t layers_at_each_end = 12;
  print_heading("Layers");
  Table layers("lllr", {"name", "operator", "output", "weights"});
  for (size_t i = 0; i < plan.layers.size(); ++i) {
    const LayerInfo& layer = plan.layers[i];
    if (!all && i == layers_at_each_end && plan.layers.size() > 3 * layers_at_each_end) {
      const size_t hidden = plan.layers.size() - 2 * layers_at_each_end;
      layers.add({text("({} more with --all)", hidden)}, Style::faint);
      i += hidden - 1;
      continue;
    }
    std::string shapes;
    for (const TensorType& type : layer.outputs)
      shapes += text("{}{}", shapes.empty() ? "" : " ", type.shape);
    layers.add(
        {layer.name, layer.op, shapes, layer.weight_elements > 0 ? grouped(layer.weight_elements) : ""});
  }
  layers.print();

  print_heading("Planned memory");
  Table memory("lr");
  memory.add({"weights", byte_size(plan.weight_bytes)});
  memory.add({"packed weights", byte_size(plan.packed_bytes)});
  memory.add({"activations", byte_size(plan.arena_bytes)});
  memory.add({"inputs and outputs", byte_size(plan.input_output_bytes)});
  memory.add({"total", byte_size(total_bytes(plan))}, Style::bold);
  memory.print();
}

void print_inspection(const Inspection& found, bool all) {
  print_line(found.checkpoint.prefix, Style::bold);
  Table files("ll");
  files.add({"graph", found.checkpoint.graph +
                          (found.survey.saved_by > 0 ? ", saved by MXNet " + saved_by(found.survey) : "")});
  files.add({"weights", found.checkpoint.params.empty() ? "no file found"
                                                        : text("{}, {} in {}", found.checkpoint.params,
                                                               counted(found.weight_elements, "value"),
                                                               counted(std::ssize(found.weights), "array"))});
  files.print();
  print_arrays("Inputs", found.inputs);
  print_arrays("Outputs", found.outputs);
  print_heading("Operators");
  Table operators("rll");
  for (const auto& use : found.survey.operators) {
    operators.add({grouped(use.count), use.name, use.available ? "" : "missing"},
                  use.available ? Style::plain : Style::bad);
  }
  operators.print();
  if (all) print_arrays("Weights", found.weights);
  if (found.plan) print_plan(*found.plan, all);

  print_line();
  const auto list = [&](std::string_view what, const std::vector<std::string>& names, size_t most,
                        Style style) {
    if (!names.empty()) print_line(text("{}: {}", what, quote_list(names, all ? names.size() : most)), style);
  };
  list("In the weights file but not in the graph", found.unused_weights, 8, Style::plain);
  list("Operators that Ebbnet lacks", found.missing_operators, found.missing_operators.size(), Style::bad);
  list("Missing weights", found.missing_weights, 8, Style::bad);
  if (found.plan) print_line("Ebbnet can run this model.", Style::good);
  print_notes(found.notes);
}

Json arrays_json(const std::vector<NamedType>& arrays) {
  std::vector<Json> items;
  items.reserve(arrays.size());
  for (const auto& [name, type] : arrays) items.push_back(array_json(name, type));
  return items;
}

Json inspection_json(const Inspection& found) {
  std::vector<Json> operators;
  operators.reserve(found.survey.operators.size());
  for (const auto& use : found.survey.operators) {
    operators.push_back(
        Json::object({{"name", use.name}, {"count", use.count}, {"available", use.available}}));
  }
  std::vector<Json> layers;
  Json memory;
  if (found.plan) {
    const PlanInfo& plan = *found.plan;
    for (const LayerInfo& layer : plan.layers) {
      std::vector<Json> shapes;
      shapes.reserve(layer.outputs.size());
      for (const TensorType& type : layer.outputs) shapes.emplace_back(type.shape);
      layers.push_back(Json::object({{"name", layer.name},
                                     {"operator", layer.op},
                                     {"shapes", shapes},
                                     {"weight_elements", layer.weight_elements}}));
    }
    memory = Json::object({{"weight_bytes", plan.weight_bytes},
                           {"packed_bytes", plan.packed_bytes},
                           {"activation_bytes", plan.arena_bytes},
                           {"input_output_bytes", plan.input_output_bytes},
                           {"total_bytes", total_bytes(plan)}});
  }
  return Json::object({{"graph", found.checkpoint.graph},
                       {"params", found.checkpoint.params.empty() ? Json() : Json(found.checkpoint.params)},
                       {"saved_by", found.survey.saved_by > 0 ? Json(saved_by(found.survey)) : Json()},
                       {"planned", found.plan.has_value()},
                       {"missing_operators", found.missing_operators},
                       {"missing_weights", found.missing_weights},
                       {"unused_weights", found.unused_weights},
                       {"inputs", arrays_json(found.inputs)},
                       {"outputs", arrays_json(found.outputs)},
                       {"operators", operators},
                       {"weight_elements", found.weight_elements},
                       {"weights", arrays_json(found.weights)},
                       {"layers", layers},
                       {"memory", memory},
                       {"notes", found.notes}});
}

}  // namespace

ExitCode inspect(const CommonOptions& common, const InspectOptions& options) {
  Inspection found{.checkpoint = find_checkpoint(common)};
  survey_files(found);
  if (found.missing_operators.empty()) plan_model(found, common);
  if (common.json) {
    print_json(inspection_json(found));
  } else {
    print_inspection(found, options.all);
  }
  return found.missing_operators.empty() && found.missing_weights.empty() ? exit_success : exit_faults_found;
}

}  // namespace ebb::cli
