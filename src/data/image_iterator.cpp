// ImageRecordIter and its variants for 8-bit samples and for detection.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.h"
#include "cpu/device.h"
#include "data/augmentation.h"
#include "data/box_augmentation.h"
#include "data/image_edits.h"
#include "data/image_record.h"
#include "data/kinds.h"
#include "data/record_set.h"
#include "io/params.h"
#include "tensor/execute.h"

namespace ebb::data {
namespace {

// Most fields have the names of MXNet's parameters.
struct ImageOptions {
  std::string path_imglist;
  std::string path_imgrec;
  std::string path_imgidx;
  std::string aug_seq;
  int label_width = 1;
  Dims data_shape;
  std::optional<int> seed_aug;
  bool shuffle = false;
  int seed = 0;
  int batch_size = 0;
  bool round_batch = true;
  DType dtype = DType::float32;

  bool mirror = false;
  bool rand_mirror = false;
  std::string mean_img;
  std::array<double, 4> mean{};
  std::array<double, 4> deviation{};
  double scale = 1;
  double max_random_contrast = 0;
  double max_random_illumination = 0;

  Part part;
  Augmentation augmentation;

  std::optional<BoxAugmentation> boxes;  // for detection, in place of the above
  int label_pad_width = 0;
  double label_pad_value = 0;
};

// MXNet adds this to the seed of its shuffle.
constexpr uint32_t seed_offset = 111;

class ImageExamples final : public Examples {
 public:
  explicit ImageExamples(ImageOptions options)
      : options_(std::move(options)),
        records_(options_.path_imgrec, options_.path_imgidx, options_.part,
                 options_.shuffle ? std::optional(seed_offset + static_cast<uint32_t>(options_.seed))
                                  : std::nullopt) {
    if (!options_.path_imglist.empty())
      listed_labels_ = read_label_list(options_.path_imglist, options_.label_width);
    if (options_.boxes) measure_labels();
    if (options_.mean_img.empty() || options_.dtype == DType::uint8) return;
    if (access(local_path(options_.mean_img).c_str(), F_OK) != 0) save_mean_image();
    const std::string file = read_file(options_.mean_img);
    about_file(options_.mean_img, [&] { load_mean_image(bytes_of(file)); });
  }

  int64_t fill(Batch& batch, int64_t first) override {
    std::vector<uint64_t> positions;
    while (first + std::ssize(positions) < batch.data.shape()[0]) {
      const std::optional<uint64_t> position = records_.next();
      if (!position) break;
      positions.push_back(*position);
    }
    const uint64_t earlier = std::exchange(examples_read_, examples_read_ + positions.size());
    const ComputeScope computing;
    parallel_for(std::ssize(positions), [&](int64_t i, int /*worker*/) {
      const auto index = static_cast<size_t>(i);
      Draws draws(static_cast<uint64_t>(options_.seed_aug.value_or(options_.seed)), earlier + index);
      const std::string record = records_.read(positions[index]);
      try {
        store(ImageRecord(bytes_of(record)), draws, batch, first + i);
      } catch (Error& error) {
        error.locate(records_.describe(positions[index]));
        throw;
      }
    });
    return std::ssize(positions);
  }

  void restart() override { records_.restart(); }

  // For detection, a label starts with the image's channels, height and width, and the count of what follows.
  TensorType label_type() const {
    return {{options_.boxes ? 4 + int64_t{options_.label_pad_width} : options_.label_width}, DType::float32};
  }

 private:
  // Over all parts, so that every worker's labels have one shape.
  void measure_labels() {
    int& width = options_.label_pad_width;
    if (width > 0) return;
    RecordSet all(options_.path_imgrec, "", {}, std::nullopt);
    while (const std::optional<uint64_t> position = all.next()) {
      width = std::max(width, static_cast<int>(labels_of(ImageRecord(bytes_of(all.read(*position)))).size()));
    }
  }

  int channels() const { return static_cast<int>(options_.data_shape[0]); }
  size_t sample_count() const { return static_cast<size_t>(Shape(options_.data_shape).elements()); }

  void store(const ImageRecord& record, Draws& draws, Batch& batch, int64_t row) const {
    const std::span<const float> labels = labels_of(record);
    Image image = decode_image(record.image, {.upright = false, .grey = channels() == 1});
    require(channels() != 4 || image.channels() == 4, "data_shape asks for 4 channels, but the image has {}",
            image.channels());
    image = with_channels(std::move(image), channels());
    const Size size{options_.data_shape[2], options_.data_shape[1]};
    if (options_.boxes) {
      std::vector<float> objects(labels.begin(), labels.end());
      image = options_.boxes->apply(std::move(image), objects, size.width, size.height, draws);
      store_row(batch.label, row, padded_label(image, objects));
      image = framed(image, 0, 0, size, 0);
    } else {
      store_row(batch.label, row, labels);
      image = options_.augmentation.apply(std::move(image), size.width, size.height, draws);
    }
    store_row(batch.data, row, normalized(image, draws));
    batch.indices[static_cast<size_t>(row)] = record.id;
  }

  std::vector<float> padded_label(const Image& image, const std::vector<float>& objects) const {
    require(std::ssize(objects) <= options_.label_pad_width,
            "the record has {} labels, but label_pad_width is {}", objects.size(), options_.label_pad_width);
    std::vector<float> label = {static_cast<float>(image.channels()), static_cast<float>(image.height()),
                                static_cast<float>(image.width()), static_cast<float>(objects.size())};
    label.insert(label.end(), objects.begin(), objects.end());
    label.resize(static_cast<size_t>(label_type().shape[0]), static_cast<float>(options_.label_pad_value));
    return label;
  }

  std::span<const float> labels_of(const ImageRecord& record) const {
    if (!options_.path_imglist.empty()) {
      const auto found = listed_labels_.find(record.id);
      if (found == listed_labels_.end())
        fail("{} has no line for image {}", quote_path(options_.path_imglist), record.id);
      return found->second;
    }
    require(options_.label_width < 0 || std::ssize(record.labels) == options_.label_width,
            "the record has {} labels, but label_width is {}", record.labels.size(), options_.label_width);
    return record.labels;
  }

  // Channel by channel. uint8 samples stay as they are, and int8 samples only lose their rounded mean.
  std::vector<float> normalized(const Image& image, Draws& draws) const {
    const ImageOptions& o = options_;
    const bool mirrored = (o.rand_mirror && draws.real() < 0.5) || o.mirror;
    const double contrast = (1 + draws.around_zero(o.max_random_contrast)) * o.scale;
    const double illumination = draws.around_zero(o.max_random_illumination) * o.scale;
    const bool is_scaled = size_of(o.dtype) > 1;
    const bool is_int8 = o.dtype == DType::int8;
    const int64_t width = image.width();
    const int64_t step = channels();
    std::vector<float> samples(sample_count());
    int64_t done = 0;
    for (size_t channel = 0; std::cmp_less(channel, step); ++channel) {
      const auto mean = static_cast<float>(o.dtype == DType::uint8 ? 0 : o.mean[channel]);
      const auto factor = static_cast<float>(is_scaled ? contrast / o.deviation[channel] : 1);
      const auto bias = static_cast<float>(is_scaled ? illumination / o.deviation[channel] : 0);
      for (int64_t y = 0; y < image.height(); ++y, done += width) {
        const uint8_t* from = image.pixel(0, y) + channel;
        const float* means = mean_image_ ? mean_image_.as<float>() + done : nullptr;
        float* to = samples.data() + done;
        for (int64_t x = 0; x < width; ++x) {
          const auto sample = static_cast<float>(from[x * step]);
          const float centre = means != nullptr ? means[x] : mean;
          to[x] = is_int8 ? std::clamp(sample - std::round(centre), -128.F, 127.F)
                          : (sample - centre) * factor + bias;
        }
        if (mirrored) std::reverse(to, to + width);
      }
    }
    return samples;
  }

  // The mean of one pass of augmented images, in the units of their pixels.
  void save_mean_image() const {
    ImageOptions plain = options_;
    plain.dtype = DType::uint8;
    plain.shuffle = plain.mirror = plain.rand_mirror = false;
    const BatchFormat format{
        plain.batch_size, {plain.data_shape, DType::uint8}, label_type(), Remainder::pad};
    const std::unique_ptr<Iterator> batches = make_batches(std::make_unique<ImageExamples>(plain), format);
    std::vector<uint64_t> totals(sample_count());
    double count = 0;
    while (const std::optional<Batch> batch = batches->next()) {
      const uint8_t* sample = batch->data.as<uint8_t>();
      for (int row = batch->padding; row < plain.batch_size; ++row, ++count) {
        for (uint64_t& total : totals) total += *sample++;
      }
    }
    const NamedTensor mean{"mean_img", Tensor::empty({plain.data_shape, DType::float32})};
    std::ranges::transform(totals, mean.tensor.as<float>(), [&](uint64_t total) {
      return static_cast<float>(static_cast<double>(total) / count);
    });
    write_file_atomically(options_.mean_img, write_params({&mean, 1}));
  }

  void load_mean_image(Bytes file) {
    const std::vector<StoredArray> arrays = read_params(file);
    const Shape shape = options_.data_shape;
    require(arrays.size() == 1 && arrays[0].type.shape == shape,
            "a mean image must be one array of shape {}. Remove the file to have it made again", shape);
    mean_image_ = Tensor::empty({shape, DType::float32});
    copy(cpu_device(), arrays[0].load(Use::arrays).view(), mean_image_.view());
  }

  ImageOptions options_;
  RecordSet records_;
  std::unordered_map<uint64_t, std::vector<float>> listed_labels_;
  Tensor mean_image_;
  uint64_t examples_read_ = 0;
};

class ImageSettings final : public Settings {
 public:
  explicit ImageSettings(const char* dtype, bool detects = false) {
    ImageOptions& o = options_;
    declare("path_imglist", o.path_imglist, "");
    declare("path_imgrec", o.path_imgrec);
    declare("path_imgidx", o.path_imgidx, "");
    declare("aug_seq", o.aug_seq, detects ? "det_aug_default" : "aug_default");
    declare("label_width", o.label_width, detects ? "-1" : "1");
    declare("data_shape", o.data_shape);
    o.part.declare_in(*this);
    declare("seed_aug", o.seed_aug, "None");
    declare("shuffle", o.shuffle, "0");
    declare("seed", o.seed, "0");
    declare("batch_size", o.batch_size);
    declare("round_batch", o.round_batch, "1");
    declare("dtype", o.dtype, dtype);
    if (detects) {
      o.boxes.emplace().declare_in(*this);
      declare("label_pad_width", o.label_pad_width, "0");
      declare("label_pad_value", o.label_pad_value, "-1");
    } else {
      o.augmentation.declare_in(*this);
      declare("mirror", o.mirror, "0");
      declare("rand_mirror", o.rand_mirror, "0");
    }
    declare("mean_img", o.mean_img, "");
    constexpr std::array means = {"mean_r", "mean_g", "mean_b", "mean_a"};
    constexpr std::array deviations = {"std_r", "std_g", "std_b", "std_a"};
    for (size_t i = 0; i < means.size(); ++i) declare(means[i], o.mean[i], "0");
    for (size_t i = 0; i < means.size(); ++i) declare(deviations[i], o.deviation[i], "1");
    declare("scale", o.scale, "1");
    if (detects) return;
    declare("max_random_contrast", o.max_random_contrast, "0");
    declare("max_random_illumination", o.max_random_illumination, "0");
  }

  std::unique_ptr<Iterator> open() const override {
    ImageOptions o = options_;
    const Dims& shape = o.data_shape;
    require(shape.size() == 3 && (shape[0] == 1 || shape[0] == 3 || shape[0] == 4) && shape[1] > 0 &&
                shape[2] > 0,
            "parameter 'data_shape' is {}, but must be (channels, height, width) with 1, 3 or 4 channels",
            shape);
    require(o.label_width > 0 || (o.boxes && o.label_width == -1),
            "parameter 'label_width' is {}, but must be positive", o.label_width);
    const char* augmenter = o.boxes ? "det_aug_default" : "aug_default";
    require(o.aug_seq == augmenter, "parameter 'aug_seq' is {}, but the only augmenter is '{}'",
            quote(o.aug_seq), augmenter);
    o.boxes ? o.boxes->check() : o.augmentation.check();
    // MXNet quirk: for detection, a deviation that is not positive means none.
    if (o.boxes) std::ranges::replace_if(o.deviation, [](double deviation) { return deviation <= 0; }, 1);
    if (o.dtype == DType::unknown) o.dtype = DType::float32;
    auto examples = std::make_unique<ImageExamples>(o);
    const BatchFormat format{o.batch_size,
                             {shape, o.dtype},
                             examples->label_type(),
                             o.round_batch ? Remainder::wrap : Remainder::pad};
    return make_batches(std::move(examples), format);
  }

 private:
  ImageOptions options_;
};

}  // namespace

std::unique_ptr<Settings> image_record_settings() { return std::make_unique<ImageSettings>("float32"); }
std::unique_ptr<Settings> uint8_image_record_settings() { return std::make_unique<ImageSettings>("uint8"); }
std::unique_ptr<Settings> int8_image_record_settings() { return std::make_unique<ImageSettings>("int8"); }
std::unique_ptr<Settings> detection_record_settings() {
  return std::make_unique<ImageSettings>("float32", true);
}

}  // namespace ebb::data
