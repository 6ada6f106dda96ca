// `ebb run`: files in; top classes, or arrays, out.

#include <algorithm>
#include <filesystem>

#include "ebb/arrays.h"
#include "ebb/checkpoint.h"
#include "ebb/feeds.h"
#include "ebb/files.h"
#include "ebb/labels.h"
#include "ebb/results.h"
#include "ebb/terminal.h"

namespace ebb::cli {
namespace {

std::string labels_beside(const Checkpoint& checkpoint) {
  const std::filesystem::path folder = std::filesystem::path(checkpoint.graph).parent_path();
  for (const std::filesystem::path& path : {folder / "synset.txt", folder / "labels.txt"}) {
    std::error_code error;
    if (std::filesystem::is_regular_file(path, error)) return path;
  }
  return "";
}

// The labels for each output, or none where they do not fit. A file that was only found beside the model may
// belong to another, so what is wrong with it is a note, not an error.
std::vector<std::vector<std::string>> label_outputs(const Checkpoint& checkpoint, const RunOptions& options,
                                                    std::span<const NamedTensor> outputs,
                                                    std::vector<std::string>& notes) {
  std::vector<std::vector<std::string>> names(outputs.size());
  const std::string path = options.labels.empty() ? labels_beside(checkpoint) : options.labels;
  const auto scores = std::ranges::find_if(
      outputs, [](const NamedTensor& output) { return class_count(output.tensor.shape()) > 0; });
  if (path.empty() || (options.labels.empty() && scores == outputs.end())) return names;
  try {
    require(scores != outputs.end(),
            "--labels needs an output with a row of scores for each sample, and the model has none");
    const std::string contents = read_file(path, size_t{256} << 20);
    const Labels labels = about_file(path, [&] { return Labels(contents); });
    for (size_t i = 0; i < outputs.size(); ++i)
      names[i] = labels.for_classes(class_count(outputs[i].tensor.shape()));
    require(std::ranges::any_of(names, [](const auto& list) { return !list.empty(); }),
            "{} has {}, one to a line, but the output {} has {} classes", quote_path(path),
            counted(static_cast<int64_t>(labels.count()), "label"), quote(scores->name),
            class_count(scores->tensor.shape()));
  } catch (const Error& error) {
    if (!options.labels.empty()) throw;
    notes.push_back(text("not using labels: {}", error.what()));
  }
  return names;
}

std::vector<NamedTensor> forward(const Model& model, Predictor& predictor) {
  predictor.forward();
  std::vector<NamedTensor> outputs;
  for (size_t i = 0; i < predictor.output_count(); ++i) {
    const Tensor tensor = Tensor::empty(predictor.output_type(i));
    predictor.get_output(i, tensor.data(), static_cast<size_t>(tensor.shape().elements()));
    outputs.push_back({model.output_names()[i], tensor});
  }
  return outputs;
}

OutputSummary summarize(const NamedTensor& output, const std::vector<std::string>& labels,
                        const RunOptions& options, bool first_only) {
  const std::vector<double> values = to_doubles(output.tensor);
  OutputSummary summary(output, values);
  const auto classes = static_cast<ptrdiff_t>(class_count(output.tensor.shape()));
  for (auto row = values.begin(); classes > 0 && row != values.end(); row += classes) {
    summary.rankings.push_back(
        rank_classes({row, row + classes}, static_cast<size_t>(options.top), options.softmax, labels));
    if (first_only) break;
  }
  return summary;
}

void save_passes(const std::string& path, const std::vector<std::vector<NamedTensor>>& passes) {
  std::vector<NamedTensor> joined;
  for (size_t i = 0; i < passes[0].size(); ++i) {
    std::vector<Tensor> parts;
    parts.reserve(passes.size());
    for (const auto& outputs : passes) parts.push_back(outputs[i].tensor);
    // A graph may give two outputs one name; an archive may not.
    std::string name = passes[0][i].name;
    while (std::ranges::count(joined, name, &NamedTensor::name) > 0) name += text("_{}", i);
    joined.push_back({name, about_file(path, [&] { return join_batches(parts); })});
  }
  save_arrays(path, joined);
}

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  std::error_code error;
  if (std::filesystem::equivalent(output, input, error))
    throw UsageError(text("--output would overwrite the input {}", quote_path(input)));
}

struct Result {
  std::vector<std::string> files;
  Json inputs;
  std::vector<OutputSummary> outputs;

  void print() const {
    std::string title;
    for (const std::string& file : files) title += (title.empty() ? "" : ", ") + file;
    print_line(title, Style::bold);
    for (const OutputSummary& output : outputs) output.print(outputs.size() > 1);
  }

  Json json() const {
    std::vector<Json> summaries;
    summaries.reserve(outputs.size());
    for (const OutputSummary& output : outputs) summaries.push_back(output.json());
    return Json::object({{"files", files}, {"inputs", inputs}, {"outputs", summaries}});
  }
};

}  // namespace

ExitCode run(const CommonOptions& common, const RunOptions& options) {
  const Checkpoint checkpoint = find_checkpoint(common);
  require_params(checkpoint);
  const std::shared_ptr<Model> model = load_model(checkpoint, common);
  Feeder feeder(model, common, options.image);
  for (const std::string& path : {checkpoint.graph, checkpoint.params})
    refuse_to_overwrite(options.output, path);

  std::vector<std::string> notes;
  std::vector<std::vector<std::string>> labels;
  std::vector<std::vector<NamedTensor>> passes;
  std::vector<Json> documents;
  size_t notes_taken = 0;
  for (const Feed& feed : group_feeds(*model, options.inputs)) {
    const Binding& binding = feeder.load(feed);
    const size_t notes_shown = notes.size();
    for (; notes_taken < feeder.notes().size(); ++notes_taken) notes.push_back(feeder.notes()[notes_taken]);
    const std::vector<NamedTensor> outputs = forward(*model, *binding.predictor);
    if (labels.empty()) labels = label_outputs(checkpoint, options, outputs, notes);

    Result result{.inputs = inputs_json(binding)};
    for (const InputFile& file : feed) {
      refuse_to_overwrite(options.output, file.path);
      result.files.push_back(file.path);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      // An output's size may follow its input's, and then the first pass's labels no longer apply.
      if (labels[i].size() != class_count(outputs[i].tensor.shape())) labels[i].clear();
      result.outputs.push_back(summarize(outputs[i], labels[i], options, feeder.holds_one_image()));
    }
    if (common.json) {
      documents.push_back(result.json());
    } else {
      print_notes(std::span(notes).subspan(notes_shown));
      result.print();
    }
    if (!options.output.empty()) passes.push_back(outputs);
  }

  const bool saving = !options.output.empty();
  if (saving) save_passes(options.output, passes);
  if (common.json) {
    print_json(Json::object({{"graph", checkpoint.graph},
                             {"params", checkpoint.params},
                             {"results", documents},
                             {"saved", saving ? Json(options.output) : Json()},
                             {"notes", notes}}));
  } else if (saving) {
    print_line(text("Saved {} to {}", counted(std::ssize(passes[0]), "array"), options.output));
  }
  return exit_success;
}

}  // namespace ebb::cli
