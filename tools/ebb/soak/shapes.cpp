#include "ebb/soak/shapes.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "ebb/files.h"
#include "ebb/stopwatch.h"
#include "symbol/graph_json.h"
#include "symbol/infer.h"

namespace ebb::cli {
namespace {

struct Variation {
  int64_t batch = 1;
  std::optional<ImageSize> size;
};

class Variations {
 public:
  Variations(const Model& model, const Binding& binding, std::string_view graph_json)
      : model_(model), binding_(binding), graph_(read_graph_json(graph_json), Graph::Labels::keep) {
    for (const InputSpec& input : binding.inputs) names.push_back(input.name);
    for (const InputSpec& label : infer_labels(binding.inputs)) names.push_back(label.name);
  }

  // One for each of `names`, or fewer if a label's shape does not follow.
  ShapeSet shapes_of(const std::vector<InputSpec>& inputs) const {
    ShapeSet shapes;
    for (const InputSpec& input : inputs) shapes.push_back(input.shape);
    if (names.size() == inputs.size()) return shapes;
    for (const InputSpec& label : infer_labels(inputs)) shapes.push_back(label.shape);
    return shapes;
  }

  // Nothing if the model refuses.
  std::optional<ShapeSet> apply(const Variation& variation) const {
    std::vector<InputSpec> inputs = binding_.inputs;
    const int64_t batch = inputs[0].shape[0];
    for (InputSpec& input : inputs) {
      if (input.shape[0] == batch) input.shape[0] = variation.batch;
      const std::optional<ImageAxes> axes = image_axes(input.shape);
      if (!axes || !variation.size) continue;
      input.shape[axes->width] = variation.size->width;
      input.shape[axes->height] = variation.size->height;
    }
    try {
      binding_.predictor->reshape(inputs);
      ShapeSet shapes = shapes_of(inputs);
      if (shapes.size() != names.size()) return {};
      return shapes;
    } catch (const Error&) {
      return {};
    }
  }

  // The largest first, then in random order.
  std::vector<ShapeSet> images(int64_t smallest, int64_t largest, int64_t batches) const {
    constexpr size_t most = 1000;
    constexpr double most_seconds = 1;
    constexpr int probes = 8;
    std::minstd_rand random;
    std::uniform_int_distribution<int64_t> side(smallest, largest);
    std::uniform_int_distribution<int64_t> batch(1, batches);
    std::vector<ShapeSet> found;
    Variation next{batches, ImageSize{largest, largest}};
    const Stopwatch watch;
    for (int tried = 0; found.size() < most && (tried <= probes || watch.seconds() < most_seconds); ++tried) {
      if (const auto shapes = apply(next)) {
        found.push_back(*shapes);
      } else if (tried <= probes) {
        return {};
      }
      next = {batch(random), ImageSize{side(random), side(random)}};
    }
    return found;
  }

  std::vector<ShapeSet> batches(int64_t largest) const {
    std::vector<ShapeSet> found;
    // Large and small take turns, so that a short run meets both.
    for (int64_t turn = 0; turn < largest; ++turn) {
      if (const auto shapes = apply({turn % 2 == 0 ? largest - turn / 2 : turn / 2 + 1}))
        found.push_back(*shapes);
    }
    if (found.size() < 2) found.clear();
    return found;
  }

  std::vector<std::string> names;

 private:
  // MXNet refuses a reshape that changes the size of a label which the caller does not name. A predictor
  // drops labels, so their shapes come from the whole graph. None do if its loss does not fit these inputs.
  std::vector<InputSpec> infer_labels(const std::vector<InputSpec>& inputs) const {
    std::vector<TensorType> entries(graph_.entry_count());
    std::vector<const Graph::Item*> labels;
    for (const int index : graph_.variables) {
      const Graph::Item& item = graph_.items[index];
      const std::optional<int> known = model_.find_variable(item.node->name);
      if (!known) continue;
      const VariableInfo& variable = model_.variables()[*known];
      if (const InputSpec* input = find_input(inputs, variable.name)) {
        entries[item.first_output] = {input->shape, DType::float32};
      } else if (variable.role == VariableInfo::Role::weight) {
        entries[item.first_output] = variable.type;
      } else {
        labels.push_back(&item);
      }
    }
    if (labels.empty()) return {};
    try {
      infer_types(graph_, entries);
      infer_shapes(graph_, entries);
    } catch (const Error&) {
      return {};
    }
    std::vector<InputSpec> found;
    for (const Graph::Item* label : labels) {
      const Shape& shape = entries[label->first_output].shape;
      if (shape.is_known() && shape.rank() > 0 && find_input(found, label->node->name) == nullptr)
        found.push_back({label->node->name, shape});
    }
    return found;
  }

  const Model& model_;
  const Binding& binding_;
  Graph graph_;
};

// As large as keeps one pass to a fraction of a second.
int64_t largest_batch(const Binding& binding) {
  constexpr double most_operations = 2e10;
  double operations = 1;
  for (const StepInfo& step : binding.predictor->describe().steps) operations += step.operations;
  const double each = operations / static_cast<double>(binding.inputs[0].shape[0]);
  return static_cast<int64_t>(std::clamp(most_operations / each, 2.0, 64.0));
}

}  // namespace

void choose_shapes(const Model& model, const Binding& binding, Job& job) {
  require(!binding.inputs.empty(), "the model has no inputs");
  const Variations variations(model, binding, read_file(job.graph));
  job.inputs = variations.names;
  job.usual = variations.shapes_of(binding.inputs);
  const Shape& first = binding.inputs[0].shape;
  if (const std::optional<ImageAxes> axes = image_axes(first)) {
    // Small images give more rounds in the time, where the model takes them.
    const int64_t side = std::min(first[axes->height], first[axes->width]);
    const int64_t small = std::min<int64_t>(side, 35);
    job.varied = variations.images(small, 3 * small, 2);
    if (job.varied.empty()) job.varied = variations.images(side, side + std::max<int64_t>(side / 10, 8), 1);
  }
  if (job.varied.empty()) job.varied = variations.batches(largest_batch(binding));
}

}  // namespace ebb::cli
