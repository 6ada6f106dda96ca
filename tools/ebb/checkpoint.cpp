#include "ebb/checkpoint.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/limits.h"
#include "ebb/files.h"
#include "ebb/parse.h"
#include "io/params.h"

namespace ebb::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view graph_endings[] = {"-symbol.json", "_symbol.json", ".json"};
constexpr std::string_view params_ending = ".params";

bool is_file(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error) && !fs::is_directory(path, error);
}

std::string without(const std::string& path, std::string_view ending) {
  return path.substr(0, path.size() - ending.size());
}

// Sorted, and spelled with `folder` as it was given. Hidden files, such as macOS's "._" ones, are left out.
std::vector<std::string> files_ending(const fs::path& folder, std::string_view ending) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(ending) && !name.starts_with('.')) paths.push_back(folder / name);
  }
  std::ranges::sort(paths);
  return paths;
}

struct EpochName {
  std::string prefix;
  int epoch = -1;  // if the name has none
};

EpochName split_epoch(const std::string& stem) {
  const size_t dash = stem.find_last_not_of("0123456789");
  const size_t digits = stem.size() - dash - 1;
  if (dash == std::string::npos || stem[dash] != '-' || digits == 0 || digits > 9) return {stem};
  return {stem.substr(0, dash), std::stoi(stem.substr(dash + 1))};
}

Checkpoint from_graph(const std::string& path) {
  for (const std::string_view ending : graph_endings) {
    if (path.ends_with(ending)) return {without(path, ending), path};
  }
  return {path, path};
}

// The stem is a prefix, with or without an epoch. A prefix may itself end in digits, so it is tried first.
Checkpoint from_stem(const std::string& stem) {
  for (const std::string& prefix : {stem, split_epoch(stem).prefix}) {
    for (const std::string_view ending : graph_endings) {
      const std::string graph = text("{}{}", prefix, ending);
      if (is_file(graph)) return {prefix, graph, prefix == stem ? "" : text("{}{}", stem, params_ending)};
    }
  }
  return {};
}

Checkpoint from_folder(const std::string& folder) {
  std::vector<std::string> graphs = files_ending(folder, "symbol.json");
  if (graphs.empty()) graphs = files_ending(folder, ".json");
  require(!graphs.empty(), "the folder {} holds no model: no file's name ends in -symbol.json",
          quote_path(folder));
  std::vector<std::string> names;
  names.reserve(graphs.size());
  for (const std::string& graph : graphs) names.push_back(fs::path(from_graph(graph).prefix).filename());
  require(graphs.size() == 1, "the folder {} holds {} models; name one of {}", quote_path(folder),
          graphs.size(), quote_list(names));
  return from_graph(graphs[0]);
}

Checkpoint from_name(const std::string& name) {
  if (name.ends_with(params_ending)) {
    const std::string stem = without(name, params_ending);
    require(is_file(name), "there is no file {}", quote_path(name));
    Checkpoint found = from_stem(stem);
    require(!found.graph.empty(),
            "{} has no graph beside it: there is no {}. Name the graph, and give the weights with --params",
            quote_path(name), quote_path(split_epoch(stem).prefix + "-symbol.json"));
    found.params = name;
    return found;
  }
  if (name.ends_with(".json") && is_file(name)) return from_graph(name);
  // A shell's completion stops at the dash that both files share.
  if (Checkpoint found = from_stem(name.ends_with('-') ? without(name, "-") : name); !found.graph.empty())
    return found;
  if (is_file(name)) return from_graph(name);
  std::error_code error;
  if (fs::is_directory(name, error)) return from_folder(name);
  require(!name.ends_with(".json"), "there is no file {}", quote_path(name));
  fail("there is no model {}: neither it nor {} exists", quote_path(name), quote_path(name + "-symbol.json"));
}

std::string find_params(const std::string& prefix, std::optional<int> epoch) {
  std::map<int, std::string> by_epoch;
  const std::string model = fs::path(prefix).filename();
  for (const std::string& path : files_ending(fs::path(prefix).parent_path(), params_ending)) {
    const std::string stem = fs::path(path).stem();
    const EpochName name = stem == model ? EpochName{stem} : split_epoch(stem);
    if (name.prefix == model) by_epoch[name.epoch] = path;
  }
  if (!epoch) return by_epoch.empty() ? "" : by_epoch.rbegin()->second;
  if (by_epoch.contains(*epoch)) return by_epoch[*epoch];
  std::vector<std::string> others;
  others.reserve(by_epoch.size());
  for (const auto& [number, path] : by_epoch) others.push_back(fs::path(path).filename());
  fail("{} has no weights for epoch {}{}{}", quote_path(prefix), *epoch, others.empty() ? "" : "; it has ",
       quote_list(others));
}

std::vector<std::string> unfilled_variables(const Model& model, bool weights) {
  std::vector<std::string> names;
  for (const VariableInfo& variable : model.variables()) {
    if (variable.role == VariableInfo::Role::input && variable.learned == weights)
      names.push_back(variable.name);
  }
  return names;
}

}  // namespace

Checkpoint find_checkpoint(const CommonOptions& options) {
  Checkpoint checkpoint = from_name(options.model);
  if (!options.params.empty()) {
    checkpoint.params = options.params;
  } else if (checkpoint.params.empty() || options.epoch) {
    checkpoint.params = find_params(checkpoint.prefix, options.epoch);
  }
  return checkpoint;
}

void require_params(const Checkpoint& checkpoint) {
  require(!checkpoint.params.empty(), "{} has no weights beside it, such as {}. Name them with --params",
          quote_path(checkpoint.graph), quote_path(checkpoint.prefix + "-0000.params"));
}

std::shared_ptr<Model> load_model(const Checkpoint& checkpoint, const CommonOptions& options) {
  const std::string graph = read_file(checkpoint.graph, limits::graph_bytes);
  const std::string params = checkpoint.params.empty() ? write_params({}) : read_file(checkpoint.params);
  ModelSource source{.graph_json = graph,
                     .params = bytes_of(params),
                     .graph_name = quote_path(checkpoint.graph),
                     .outputs = options.layers};
  if (options.gpu) source.context = Context::from_code(static_cast<int>(Context::Kind::gpu), *options.gpu);
  if (!checkpoint.params.empty()) source.params_name = quote_path(checkpoint.params);
  auto model = std::make_shared<Model>(source);
  if (options.types.empty()) return model;

  // Only a loaded model can say which input an option without a name means.
  for (const std::string& option : options.types) {
    const auto [name, value] = split_assignment(option);
    const std::optional<DType> type = dtype_named(value);
    if (!type) throw UsageError(text("--dtype: {} is not a type, such as float16 or int32", quote(value)));
    source.input_types.emplace_back(resolve_input(*model, name), *type);
  }
  model.reset();
  return std::make_shared<Model>(source);
}

std::vector<std::string> input_names(const Model& model) { return unfilled_variables(model, false); }

std::vector<std::string> missing_weights(const Model& model) { return unfilled_variables(model, true); }

std::string resolve_input(const Model& model, const std::string& name) {
  const std::vector<std::string> inputs = input_names(model);
  if (!name.empty()) {
    require(std::ranges::count(model.variables(), name, &VariableInfo::name) > 0,
            "the model has no input {}; it has {}", quote(name), quote_list(inputs));
    return name;
  }
  require(!inputs.empty(), "the model has no inputs");
  if (inputs.size() == 1) return inputs[0];
  require(std::ranges::count(inputs, "data") > 0,
          "the model has the inputs {}; say which is meant, as NAME=...", quote_list(inputs));
  return "data";
}

}  // namespace ebb::cli
