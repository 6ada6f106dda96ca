// MNISTIter.
#include <array>
#include <numeric>

#include "data/batches.h"
#include "data/kinds.h"
#include "io/input_stream.h"

namespace ebb::data {
namespace {

// A file of bytes in the IDX format.
struct IdxFile {
  IdxFile(const std::string& path, int rank, const char* contents) {
    InputStream stream(path);
    const auto read_word = [&] {
      std::array<uint8_t, 4> word{};
      require(stream.read(reinterpret_cast<char*>(word.data()), word.size()) == word.size(),
              "{} is truncated: it ends inside its header", quote_path(path));
      return (int64_t{word[0]} << 24) | (word[1] << 16) | (word[2] << 8) | word[3];
    };
    constexpr int64_t unsigned_bytes = 0x800;
    require(read_word() == unsigned_bytes + rank, "{} is not an IDX file of {}", quote_path(path), contents);
    for (int axis = 0; axis < rank; ++axis) shape.push_back(read_word());
    const auto size = static_cast<size_t>(about_file(path, [&] { return shape.elements(); }));
    // It grows with what arrives, since the header may be corrupt.
    while (bytes.size() < size) {
      const size_t known = bytes.size();
      bytes.resize(std::min(size, 2 * known + (size_t{1} << 16)));
      const size_t count = known + stream.read(bytes.data() + known, bytes.size() - known);
      require(count == bytes.size(), "{} is truncated: it has {} of the {} bytes for shape {}",
              quote_path(path), count, size, shape);
    }
  }

  Shape shape;
  std::string bytes;
};

class MnistExamples final : public Examples {
 public:
  MnistExamples(IdxFile images, IdxFile labels, std::vector<uint64_t> order)
      : images_(std::move(images)), labels_(std::move(labels)), order_(std::move(order)) {}

  int64_t fill(Batch& batch, int64_t first) override {
    std::vector<float> pixels(static_cast<size_t>(images_.shape.product(1, 3)));
    int64_t row = first;
    for (; row < batch.data.shape()[0] && next_ < order_.size(); ++row) {
      const uint64_t index = order_[next_++];
      const char* from = images_.bytes.data() + index * pixels.size();
      // MXNet quirk: the divisor is 256.
      for (float& pixel : pixels) pixel = static_cast<float>(static_cast<uint8_t>(*from++)) / 256;
      const float label = static_cast<uint8_t>(labels_.bytes[index]);
      store_row(batch.data, row, pixels);
      store_row(batch.label, row, {&label, 1});
      batch.indices[static_cast<size_t>(row)] = index;
    }
    return row - first;
  }

  // MXNet quirk: every pass has the same order.
  void restart() override { next_ = 0; }

 private:
  IdxFile images_;
  IdxFile labels_;
  std::vector<uint64_t> order_;
  size_t next_ = 0;
};

class MnistSettings final : public Settings {
 public:
  MnistSettings() {
    declare("image", image_path_, "./train-images-idx3-ubyte");
    declare("label", label_path_, "./train-labels-idx1-ubyte");
    declare("batch_size", batch_size_, "128");
    declare("shuffle", shuffle_, "1");
    declare("flat", flat_, "0");
    declare("seed", seed_, "0");
    declare("dtype", dtype_, "float32");
    part_.declare_in(*this);
  }

  std::unique_ptr<Iterator> open() const override {
    part_.check();
    IdxFile images(image_path_, 3, "images");
    IdxFile labels(label_path_, 1, "labels");
    const int64_t count = images.shape[0];
    require(labels.shape[0] == count, "{} has {} images, but {} has {} labels", quote_path(image_path_),
            count, quote_path(label_path_), labels.shape[0]);
    const int64_t first = count * part_.index / part_.count;
    std::vector<uint64_t> order(static_cast<size_t>(count * (part_.index + 1) / part_.count - first));
    std::iota(order.begin(), order.end(), first);
    std::mt19937 engine(static_cast<uint32_t>(seed_));
    if (shuffle_) shuffle(order, engine);
    const DType dtype = dtype_ == DType::unknown ? DType::float32 : dtype_;
    const Shape shape = flat_ ? Shape{images.shape.product(1, 3)} : images.shape.with(0, 1);
    return make_batches(
        std::make_unique<MnistExamples>(std::move(images), std::move(labels), std::move(order)),
        {batch_size_, {shape, dtype}, {{1}, dtype}, Remainder::drop});
  }

 private:
  std::string image_path_;
  std::string label_path_;
  int batch_size_ = 0;
  bool shuffle_ = true;
  bool flat_ = false;
  int seed_ = 0;
  DType dtype_ = DType::float32;
  Part part_;
};

}  // namespace

std::unique_ptr<Settings> mnist_settings() { return std::make_unique<MnistSettings>(); }

}  // namespace ebb::data
