// Settles a shape for each of a model's inputs, from what was given, the graph's hints, or the usual sizes.
#pragma once

#include "ebb/json.h"
#include "ebb/options.h"
#include "runtime/predictor.h"

namespace ebb::cli {

// Where a four-dimensional input keeps an image's axes.
struct ImageAxes {
  size_t channel;
  size_t height;
  size_t width;

  bool operator==(const ImageAxes&) const = default;
};
inline constexpr ImageAxes channels_first{1, 2, 3};
inline constexpr ImageAxes channels_last{3, 1, 2};

// Nothing if the shape is not that of a batch of images.
std::optional<ImageAxes> image_axes(const Shape& shape);

struct ImageSize {
  int64_t width = 0;
  int64_t height = 0;
};

struct Binding {
  std::unique_ptr<Predictor> predictor;
  std::vector<InputSpec> inputs;
  std::vector<std::string> notes;  // what was assumed
};

// The shapes in the --shape options.
std::vector<InputSpec> given_shapes(const Model& model, const CommonOptions& options);

// Null if there is none.
const InputSpec* find_input(std::span<const InputSpec> inputs, std::string_view name);

// Where an image size has to be assumed, `preferred` is tried first.
Binding bind_inputs(const std::shared_ptr<Model>& model, const std::vector<InputSpec>& given,
                    std::optional<ImageSize> preferred = {});

// "data (1, 3, 224, 224)", with commas between inputs.
std::string describe_inputs(std::span<const InputSpec> inputs);

Json array_json(std::string_view name, const TensorType& type);
Json inputs_json(const Binding& binding);

}  // namespace ebb::cli
