// LibSVMIter.
#include <algorithm>

#include "data/batches.h"
#include "data/kinds.h"
#include "io/libsvm.h"
#include "trace/sparse.h"

namespace ebb::data {
namespace {

// The rows of several files, one file after another.
class Rows {
 public:
  Rows(const std::string& paths, int64_t features) : files_(list_files(paths)), features_(features) {}

  int64_t features() const { return features_; }

  bool read(LibSvmRow& row) {
    while (!reader_ || !reader_->read_row(row)) {
      if (next_file_ == files_.size()) return false;
      reader_.emplace(files_[next_file_++], features_);
    }
    return true;
  }

  void restart() {
    reader_.reset();
    next_file_ = 0;
  }

 private:
  std::vector<std::string> files_;
  int64_t features_;
  size_t next_file_ = 0;
  std::optional<LibSvmReader> reader_;
};

Tensor float_tensor(std::span<const float> numbers) {
  Tensor tensor = Tensor::empty({{std::ssize(numbers)}, DType::float32});
  std::ranges::copy(numbers, tensor.as<float>());
  return tensor;
}

std::shared_ptr<const SparseTensor> as_matrix(std::span<const LibSvmRow> rows, int64_t features) {
  IndexList starts = {0};
  IndexList columns;
  std::vector<float> values;
  for (const LibSvmRow& row : rows) {
    for (const auto& [column, value] : row.features) {
      columns.push_back(column);
      values.push_back(value);
    }
    starts.push_back(std::ssize(columns));
  }
  return std::make_shared<const SparseTensor>(SparseTensor{StorageType::csr,
                                                           {{std::ssize(rows), features}, DType::float32},
                                                           float_tensor(values),
                                                           index_tensor(columns),
                                                           index_tensor(starts)});
}

// The labels of a file of their own are that file's features. Where there is just one, a line without
// features gives its leading number.
float sole_label(const LibSvmRow& row) { return row.features.empty() ? row.label : row.features[0].second; }

class LibSvmIterator final : public Iterator {
 public:
  LibSvmIterator(Rows data, std::optional<Rows> labels, int size, bool wraps, Part part)
      : data_(std::move(data)),
        labels_(std::move(labels)),
        size_(static_cast<size_t>(size)),
        wraps_(wraps),
        part_(part) {}

  std::optional<Batch> next() override {
    if (has_wrapped_) return std::nullopt;
    Gathered rows;
    fill(rows);
    if (rows.data.empty()) {
      require(has_given_any_, "there are no examples");
      return std::nullopt;
    }
    has_given_any_ = true;
    const auto padding = static_cast<int>(size_ - rows.data.size());
    while (wraps_ && rows.data.size() < size_) {
      has_wrapped_ = true;
      rewind();
      const size_t before = rows.data.size();
      fill(rows);
      require(rows.data.size() > before, "the examples cannot be read a second time, to fill the last batch");
    }
    return assemble(std::move(rows), padding);
  }

  void restart() override {
    if (!std::exchange(has_wrapped_, false)) rewind();
  }

 private:
  struct Gathered {
    std::vector<LibSvmRow> data;
    std::vector<LibSvmRow> labels;
    std::vector<uint64_t> indices;
  };

  void fill(Gathered& rows) {
    LibSvmRow example;
    LibSvmRow label;
    while (rows.data.size() < size_) {
      const bool has_data = data_.read(example);
      if (labels_ && labels_->read(label) != has_data) {
        fail("{} ends after {} rows, but {} has more", has_data ? "label_libsvm" : "data_libsvm", rows_read_,
             has_data ? "data_libsvm" : "label_libsvm");
      }
      if (!has_data) return;
      const int64_t index = rows_read_++;
      if (index % part_.count != part_.index) continue;
      rows.data.push_back(example);
      rows.labels.push_back(labels_ ? label : LibSvmRow{example.label, {}});
      rows.indices.push_back(static_cast<uint64_t>(index));
    }
  }

  // Rows that are missing come out empty.
  Batch assemble(Gathered rows, int padding) const {
    rows.data.resize(size_);
    rows.labels.resize(size_);
    rows.indices.resize(size_);
    Batch batch{.indices = std::move(rows.indices),
                .padding = padding,
                .sparse_data = as_matrix(rows.data, data_.features())};
    if (labels_ && labels_->features() > 1) {
      batch.sparse_label = as_matrix(rows.labels, labels_->features());
    } else {
      batch.label = Tensor::empty({{std::ssize(rows.labels)}, DType::float32});
      std::ranges::transform(rows.labels, batch.label.as<float>(), sole_label);
    }
    return batch;
  }

  void rewind() {
    data_.restart();
    if (labels_) labels_->restart();
    rows_read_ = 0;
  }

  Rows data_;
  std::optional<Rows> labels_;
  size_t size_;
  bool wraps_;
  Part part_;
  int64_t rows_read_ = 0;
  bool has_wrapped_ = false;
  bool has_given_any_ = false;
};

class LibSvmSettings final : public Settings {
 public:
  LibSvmSettings() {
    declare("data_libsvm", data_path_);
    declare("data_shape", data_shape_);
    declare("label_libsvm", label_path_, "NULL");
    declare("label_shape", label_shape_, "(1,)");
    part_.declare_in(*this);
    declare("batch_size", batch_size_);
    declare("round_batch", round_batch_, "1");
  }

  std::unique_ptr<Iterator> open() const override {
    part_.check();
    require(batch_size_ > 0, "parameter 'batch_size' is {}, but must be positive", batch_size_);
    const int64_t label_width = width_of("label_shape", label_shape_);
    std::optional<Rows> labels;
    if (label_path_ != "NULL") labels.emplace(label_path_, label_width);
    require(labels || label_width == 1, "parameter 'label_shape' is {}, which needs 'label_libsvm'",
            label_shape_);
    return std::make_unique<LibSvmIterator>(Rows(data_path_, width_of("data_shape", data_shape_)),
                                            std::move(labels), batch_size_, round_batch_, part_);
  }

 private:
  int64_t width_of(const char* name, const Dims& shape) const {
    require(shape.size() == 1 && shape[0] > 0, "parameter '{}' is {}, but must be one positive number", name,
            shape);
    check_storage_shape({batch_size_, shape[0]}, StorageType::csr);
    return shape[0];
  }

  std::string data_path_;
  std::string label_path_;
  Dims data_shape_;
  Dims label_shape_;
  int batch_size_ = 0;
  bool round_batch_ = true;
  Part part_;
};

}  // namespace

std::unique_ptr<Settings> libsvm_settings() { return std::make_unique<LibSvmSettings>(); }

}  // namespace ebb::data
