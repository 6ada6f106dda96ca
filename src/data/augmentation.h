// The random changes of geometry and colour that ImageRecordIter makes to each image.
#pragma once

#include <cstdint>

#include "data/draws.h"
#include "data/iterator.h"
#include "io/image/image.h"

namespace ebb::data {

// The fields have the names of MXNet's parameters.
struct Augmentation {
  void declare_in(Settings& settings);
  void check() const;

  // The result has the given size.
  Image apply(Image image, int64_t width, int64_t height, Draws& draws) const;

  int resize = -1;
  int inter_method = 1;

  int max_rotate_angle = 0;
  int rotate = -1;
  Dims rotate_list;
  double max_shear_ratio = 0;
  double max_aspect_ratio = 0;
  std::optional<double> min_aspect_ratio;
  double min_random_scale = 1;
  double max_random_scale = 1;
  double min_img_size = 0;
  double max_img_size = 0;
  int pad = 0;
  int fill_value = 255;

  bool rand_crop = false;
  bool random_resized_crop = false;
  double min_random_area = 1;
  double max_random_area = 1;
  int min_crop_size = -1;
  int max_crop_size = -1;

  double brightness = 0;
  double contrast = 0;
  double saturation = 0;
  double pca_noise = 0;
  int random_h = 0;
  int random_s = 0;
  int random_l = 0;
};

}  // namespace ebb::data
