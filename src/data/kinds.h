// Each iterator's parameters.
#pragma once

#include "data/iterator.h"

namespace ebb::data {

std::unique_ptr<Settings> csv_settings();
std::unique_ptr<Settings> libsvm_settings();
std::unique_ptr<Settings> mnist_settings();
std::unique_ptr<Settings> image_record_settings();
std::unique_ptr<Settings> uint8_image_record_settings();
std::unique_ptr<Settings> int8_image_record_settings();
std::unique_ptr<Settings> detection_record_settings();

}  // namespace ebb::data
