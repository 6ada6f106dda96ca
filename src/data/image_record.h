// What im2rec and mxnet.recordio.pack put in a record, and the list files that can replace its labels.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/bytes.h"

namespace ebb::data {

struct ImageRecord {
  // `image` points into `record`.
  explicit ImageRecord(Bytes record);

  uint64_t id = 0;
  std::vector<float> labels;
  Bytes image;
};

// Reads a .lst file, whose lines are an image's id, `width` labels and a path. With a negative width, the
// labels are all that tabs set between the two.
std::unordered_map<uint64_t, std::vector<float>> read_label_list(const std::string& path, int width);

}  // namespace ebb::data
