// Turns a picture into the array that a model takes.
#pragma once

#include "ebb/binding.h"
#include "io/image/image.h"

namespace ebb::cli {

class ImageRecipe {
 public:
  // Fails for a malformed option. Adds to `notes` what it assumes.
  ImageRecipe(const ImageOptions& options, std::vector<std::string>& notes);

  // The input size that the options suggest, for a model that does not say.
  std::optional<ImageSize> preferred_size() const;

  // The input's shape for this image, given the one that the model would take without any options.
  Shape shape_for(const Image& image, const Shape& usual) const;

  // Float32, row-major. A batch above 1 is filled with copies.
  Tensor prepare(Image image, const Shape& shape) const;

 private:
  ImageAxes axes_of(const Shape& shape) const;
  Region region_of(const Image& image, ImageSize target) const;

  std::optional<int64_t> shorter_side_;
  std::optional<ImageSize> stretched_;
  std::optional<ImageSize> crop_;
  std::optional<ImageAxes> axes_;
  double scale_ = 1;
  std::vector<double> mean_ = {0};
  std::vector<double> deviation_ = {1};
  bool own_size_;
  bool imagenet_;
  bool bgr_;
};

}  // namespace ebb::cli
