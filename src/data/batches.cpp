#include "data/batches.h"

#include <algorithm>

#include "base/element.h"

namespace ebb::data {
namespace {

Tensor batch_of(int64_t size, const TensorType& example) {
  Shape shape = {size};
  for (const int64_t dim : example.shape) shape.push_back(dim);
  return Tensor::empty({shape, example.dtype});
}

void fill_from(const Tensor& earlier, const Tensor& batch, int64_t first) {
  std::byte* start = row_of(batch, first);
  std::byte* end = row_of(batch, batch.shape()[0]);
  if (!earlier) return std::fill(start, end, std::byte{0});
  std::copy_n(row_of(earlier, first), end - start, start);
}

class Batches final : public Iterator {
 public:
  Batches(std::unique_ptr<Examples> examples, BatchFormat format)
      : examples_(std::move(examples)), format_(std::move(format)) {}

  std::optional<Batch> next() override {
    if (has_wrapped_) return std::nullopt;
    const int64_t size = format_.size;
    Batch batch{batch_of(size, format_.data), batch_of(size, format_.label),
                std::vector<uint64_t>(static_cast<size_t>(size))};
    int64_t filled = examples_->fill(batch, 0);
    if (filled == 0 || (filled < size && format_.remainder == Remainder::drop)) {
      require(has_given_any_, "there are {} examples, too few for a batch of {}", filled, size);
      return std::nullopt;
    }
    has_given_any_ = true;
    batch.padding = static_cast<int>(size - filled);
    if (format_.remainder == Remainder::pad) {
      fill_from(earlier_.data, batch.data, filled);
      fill_from(earlier_.label, batch.label, filled);
      earlier_ = batch;
      return batch;
    }
    while (filled < size) {
      has_wrapped_ = true;
      examples_->restart();
      const int64_t count = examples_->fill(batch, filled);
      require(count > 0, "the examples cannot be read a second time, to fill the last batch");
      filled += count;
    }
    return batch;
  }

  void restart() override {
    if (!std::exchange(has_wrapped_, false)) examples_->restart();
  }

 private:
  std::unique_ptr<Examples> examples_;
  BatchFormat format_;
  Batch earlier_;
  bool has_wrapped_ = false;
  bool has_given_any_ = false;
};

uint64_t draw_below(uint64_t limit, std::mt19937& engine) {
  const uint64_t bucket = std::mt19937::max() / limit;
  while (true) {
    if (const uint64_t number = engine() / bucket; number < limit) return number;
  }
}

}  // namespace

std::unique_ptr<Iterator> make_batches(std::unique_ptr<Examples> examples, const BatchFormat& format) {
  require(format.size > 0, "parameter 'batch_size' is {}, but must be positive", format.size);
  return std::make_unique<Batches>(std::move(examples), format);
}

std::byte* row_of(const Tensor& batch, int64_t row) {
  return batch.data() +
         static_cast<size_t>(row * batch.shape().product(1, batch.shape().rank())) * size_of(batch.dtype());
}

void store_row(const Tensor& batch, int64_t row, std::span<const float> numbers) {
  visit_element(batch.dtype(), [&]<class T>() {
    auto* to = reinterpret_cast<T*>(row_of(batch, row));
    for (const float number : numbers) *to++ = convert<T>(number);
  });
}

void Part::declare_in(Settings& settings) {
  settings.declare("num_parts", count, "1");
  settings.declare("part_index", index, "0");
}

void Part::check() const {
  require(index >= 0 && index < count,
          "parameter 'part_index' is {}, but must be from 0 to num_parts - 1, and num_parts is {}", index,
          count);
}

void shuffle(std::span<uint64_t> items, std::mt19937& engine) {
  require(items.size() <= std::mt19937::max(), "{} examples are too many to shuffle", items.size());
  for (size_t i = 1; i < items.size(); ++i) std::swap(items[i], items[draw_below(i + 1, engine)]);
}

}  // namespace ebb::data
