#include "ebb/binding.h"

#include <algorithm>

#include "base/error.h"
#include "ebb/checkpoint.h"
#include "ebb/parse.h"

namespace ebb::cli {
namespace {

// The graph's hint, with a batch of 1 where it leaves that open. Unknown if it leaves more open.
Shape hinted_shape(const Model& model, const std::string& name) {
  Shape shape = std::ranges::find(model.variables(), name, &VariableInfo::name)->type.shape;
  if (shape.rank() > 0 && shape[0] <= 0) shape[0] = 1;
  return shape;
}

// Most likely first. A network that ends in a dense layer takes a few sizes only, which may be any.
std::vector<Shape> image_shapes(std::optional<ImageSize> preferred) {
  std::vector<Shape> shapes;
  const auto add = [&](int64_t width, int64_t height) {
    for (const int64_t channels : {3, 1}) shapes.push_back({1, channels, height, width});
    for (const int64_t channels : {3, 1}) shapes.push_back({1, height, width, channels});
  };
  if (preferred) add(preferred->width, preferred->height);
  for (const int64_t side :
       {224, 299, 227, 256, 112, 128, 96, 100, 64, 48, 32, 28, 24, 300, 320, 384, 416, 512, 608}) {
    add(side, side);
  }
  for (int64_t side = 8; side < 224; side += 4) add(side, side);
  return shapes;
}

class Search {
 public:
  explicit Search(std::shared_ptr<Model> model) : model_(std::move(model)) {}

  bool fits(std::vector<InputSpec> inputs) {
    try {
      found.predictor = std::make_unique<Predictor>(model_, inputs);
      found.inputs = std::move(inputs);
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::out_of_memory) throw;
      if (!first_error) first_error = error;
      return false;
    }
  }

  Binding found;
  std::optional<Error> first_error;

 private:
  std::shared_ptr<Model> model_;
};

}  // namespace

std::optional<ImageAxes> image_axes(const Shape& shape) {
  if (shape.rank() != 4) return {};
  for (const ImageAxes axes : {channels_first, channels_last}) {
    const int64_t channels = shape[axes.channel];
    if (channels == 1 || channels == 3 || channels == 4) return axes;
  }
  return {};
}

std::vector<InputSpec> given_shapes(const Model& model, const CommonOptions& options) {
  std::vector<InputSpec> shapes;
  for (const std::string& option : options.shapes) {
    const auto [name, value] = split_assignment(option);
    InputSpec input{.shape = parse_shape("--shape", value)};
    input.name = resolve_input(model, name);
    if (find_input(shapes, input.name) != nullptr)
      throw UsageError(text("--shape is given twice for {}", quote(input.name)));
    shapes.push_back(std::move(input));
  }
  return shapes;
}

const InputSpec* find_input(std::span<const InputSpec> inputs, std::string_view name) {
  const auto found = std::ranges::find(inputs, name, &InputSpec::name);
  return found == inputs.end() ? nullptr : &*found;
}

Binding bind_inputs(const std::shared_ptr<Model>& model, const std::vector<InputSpec>& given,
                    std::optional<ImageSize> preferred) {
  std::vector<std::string> absent = missing_weights(*model);
  std::erase_if(absent, [&](const std::string& name) { return find_input(given, name) != nullptr; });
  require(absent.empty(), "the weights file lacks {}, which the graph needs", quote_list(absent));

  std::vector<InputSpec> inputs = given;
  std::vector<std::string> open;
  std::vector<std::string> unhinted;
  for (const std::string& name : input_names(*model)) {
    if (find_input(given, name) != nullptr) continue;
    open.push_back(name);
    const Shape hint = hinted_shape(*model, name);
    if (hint.is_known()) {
      inputs.push_back({name, hint});
    } else {
      unhinted.push_back(name);
    }
  }
  if (open.empty()) return {std::make_unique<Predictor>(model, given), given};

  Search search(model);
  if (unhinted.empty() && inputs.size() == 1 && image_axes(inputs[0].shape)) {
    // The batch in a hint is that of training, and most graphs do not depend on it.
    if (search.fits({{inputs[0].name, inputs[0].shape.with(0, 1)}})) return std::move(search.found);
  }
  if (unhinted.empty() && search.fits(inputs)) return std::move(search.found);

  if (!given.empty() && search.fits(given)) return std::move(search.found);

  // Why a guess fails would tell nobody anything.
  const std::string cause = search.first_error ? text(" Without it: {}", search.first_error->what()) : "";

  // A hint may be stale, so a model's only input is tried at other sizes too.
  const std::vector<std::string>& unsettled = unhinted.empty() ? open : unhinted;
  const std::string& name = unsettled.front();
  if (given.empty() && unsettled.size() == 1) {
    std::erase_if(inputs, [&](const InputSpec& input) { return input.name == name; });
    inputs.insert(inputs.begin(), {name});
    for (const Shape& shape : image_shapes(preferred)) {
      inputs.front().shape = shape;
      if (!search.fits(inputs)) continue;
      search.found.notes.push_back(
          text("assumed the shape {} for {}; --shape sets another", shape, quote(name)));
      return std::move(search.found);
    }
  }
  fail("no shape is known for {}. Give one for each input, as --shape {}=N,N,...{}", quote_list(unsettled),
       name, cause);
}

std::string describe_inputs(std::span<const InputSpec> inputs) {
  std::string result;
  for (const InputSpec& input : inputs)
    result += text("{}{} {}", result.empty() ? "" : ", ", input.name, input.shape);
  return result;
}

Json array_json(std::string_view name, const TensorType& type) {
  return Json::object({{"name", name},
                       {"shape", type.shape},
                       {"dtype", type.dtype == DType::unknown ? Json() : Json(to_string(type.dtype))}});
}

Json inputs_json(const Binding& binding) {
  std::vector<Json> inputs;
  inputs.reserve(binding.inputs.size());
  for (const InputSpec& input : binding.inputs)
    inputs.push_back(array_json(input.name, binding.predictor->input_type(input.name)));
  return inputs;
}

}  // namespace ebb::cli
