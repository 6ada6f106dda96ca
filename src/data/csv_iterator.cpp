// CSVIter.
#include <algorithm>

#include "data/batches.h"
#include "data/kinds.h"
#include "io/csv.h"

namespace ebb::data {
namespace {

// The rows of several files, one file after another.
class Rows {
 public:
  Rows(const std::string& paths, const TensorType& type) : files_(list_files(paths)), type_(type) {}

  bool read(std::byte* row) {
    while (!reader_ || !reader_->read_row(row)) {
      if (next_file_ == files_.size()) return false;
      reader_.emplace(files_[next_file_++], static_cast<size_t>(type_.shape.elements()), type_.dtype);
    }
    return true;
  }
  void restart() {
    reader_.reset();
    next_file_ = 0;
  }

 private:
  std::vector<std::string> files_;
  TensorType type_;
  size_t next_file_ = 0;
  std::optional<CsvReader> reader_;
};

class CsvExamples final : public Examples {
 public:
  CsvExamples(Rows data, std::optional<Rows> labels, Part part)
      : data_(std::move(data)), labels_(std::move(labels)), part_(part) {}

  int64_t fill(Batch& batch, int64_t first) override {
    int64_t row = first;
    while (row < batch.data.shape()[0] && read(batch, row)) {
      batch.indices[static_cast<size_t>(row)] = static_cast<uint64_t>(rows_read_);
      if (rows_read_++ % part_.count == part_.index) ++row;
    }
    return row - first;
  }

  void restart() override {
    data_.restart();
    if (labels_) labels_->restart();
    rows_read_ = 0;
  }

 private:
  bool read(const Batch& batch, int64_t row) {
    const bool has_data = data_.read(row_of(batch.data, row));
    if (!labels_) {
      std::fill(row_of(batch.label, row), row_of(batch.label, row + 1), std::byte{0});
    } else if (labels_->read(row_of(batch.label, row)) != has_data) {
      fail("{} ends after {} rows, but {} has more", has_data ? "label_csv" : "data_csv", rows_read_,
           has_data ? "data_csv" : "label_csv");
    }
    return has_data;
  }

  Rows data_;
  std::optional<Rows> labels_;
  Part part_;
  int64_t rows_read_ = 0;
};

class CsvSettings final : public Settings {
 public:
  CsvSettings() {
    declare("data_csv", data_path_);
    declare("data_shape", data_shape_);
    declare("label_csv", label_path_, "NULL");
    declare("label_shape", label_shape_, "(1,)");
    declare("batch_size", batch_size_);
    declare("round_batch", round_batch_, "1");
    declare("dtype", dtype_, "float32");
    part_.declare_in(*this);
  }

  std::unique_ptr<Iterator> open() const override {
    part_.check();
    const bool has_labels = label_path_ != "NULL";
    const BatchFormat format{batch_size_, type_of("data_shape", data_shape_),
                             type_of("label_shape", has_labels ? label_shape_ : Dims{1}),
                             round_batch_ ? Remainder::wrap : Remainder::pad};
    std::optional<Rows> labels;
    if (has_labels) labels.emplace(label_path_, format.label);
    return make_batches(
        std::make_unique<CsvExamples>(Rows(data_path_, format.data), std::move(labels), part_), format);
  }

 private:
  TensorType type_of(const char* name, const Shape& shape) const {
    require(shape.is_known() && shape.elements() > 0,
            "parameter '{}' is {}, but its dimensions must be positive", name,
            static_cast<const Dims&>(shape));
    return {shape, dtype_ == DType::unknown ? DType::float32 : dtype_};
  }

  std::string data_path_;
  std::string label_path_;
  Dims data_shape_;
  Dims label_shape_;
  int batch_size_ = 0;
  bool round_batch_ = true;
  DType dtype_ = DType::float32;
  Part part_;
};

}  // namespace

std::unique_ptr<Settings> csv_settings() { return std::make_unique<CsvSettings>(); }

}  // namespace ebb::data
