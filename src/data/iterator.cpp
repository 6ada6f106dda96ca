#include "data/iterator.h"

#include "data/kinds.h"

namespace ebb::data {
namespace {

constexpr IteratorKind kinds[] = {
    {"CSVIter", "Reads batches from the rows of CSV files.", csv_settings},
    {"MNISTIter", "Reads batches from images and labels in MNIST's IDX format.", mnist_settings},
    {"ImageRecordIter", "Reads augmented and normalised images from RecordIO files.", image_record_settings},
    {"ImageRecordIter_v1", "An older name of ImageRecordIter.", image_record_settings},
    {"ImageRecordUInt8Iter", "Reads augmented images from RecordIO files, as uint8.",
     uint8_image_record_settings},
    {"ImageRecordUInt8Iter_v1", "An older name of ImageRecordUInt8Iter.", uint8_image_record_settings},
    {"ImageRecordInt8Iter", "Reads augmented images from RecordIO files, as int8.",
     int8_image_record_settings},
    {"ImageDetRecordIter", "Reads augmented images, and the boxes of their objects, from RecordIO files.",
     detection_record_settings},
    {"LibSVMIter", "Reads batches of CSR rows from files in LibSVM's format.", libsvm_settings},
};

}  // namespace

void Settings::read(const Attributes& attributes) {
  for (const Parameter& parameter : parameters_) {
    const std::string* given = find_attribute(attributes, parameter.name);
    require(given != nullptr || parameter.default_text != nullptr, "parameter '{}' is required",
            parameter.name);
    try {
      parameter.parse(given != nullptr ? std::string_view(*given) : parameter.default_text);
    } catch (Error& error) {
      error.locate(text("parameter '{}'", parameter.name));
      throw;
    }
  }
}

std::unique_ptr<Iterator> IteratorKind::open(const Attributes& attributes) const {
  try {
    const std::unique_ptr<Settings> settings = make_settings();
    settings->read(attributes);
    return settings->open();
  } catch (Error& error) {
    error.locate(name);
    throw;
  }
}

std::span<const IteratorKind> iterator_kinds() { return kinds; }

}  // namespace ebb::data
