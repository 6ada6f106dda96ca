// Groups examples into batches, and what else the iterators share: parts of a data set, and shuffling.
#pragma once

#include <random>

#include "data/iterator.h"

namespace ebb::data {

// One pass after another over a data set.
class Examples {
 public:
  virtual ~Examples() = default;

  // Writes the next examples to the batch's rows from `first` on, and returns how many. It leaves rows over
  // only at the end of a pass.
  virtual int64_t fill(Batch& batch, int64_t first) = 0;
  virtual void restart() = 0;
};

// What becomes of a pass's last examples if they do not fill a batch.
enum class Remainder : uint8_t {
  drop,
  pad,   // the rest of the batch repeats the batch before
  wrap,  // the rest comes from the start of the next pass, which then goes on after it
};

struct BatchFormat {
  int64_t size = 0;
  TensorType data;  // of one example
  TensorType label;
  Remainder remainder = Remainder::wrap;
};

std::unique_ptr<Iterator> make_batches(std::unique_ptr<Examples> examples, const BatchFormat& format);

std::byte* row_of(const Tensor& batch, int64_t row);
// Converts the numbers to the batch's type. There is one for each element of a row.
void store_row(const Tensor& batch, int64_t row, std::span<const float> numbers);

// The share of a data set that one of several processes reads.
struct Part {
  void declare_in(Settings& settings);
  void check() const;

  int count = 1;
  int index = 0;
};

// Unlike std::shuffle, it gives one order with any standard library: that of MXNet's Linux builds.
void shuffle(std::span<uint64_t> items, std::mt19937& engine);

}  // namespace ebb::data
