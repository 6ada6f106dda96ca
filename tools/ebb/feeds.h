// Sorts the files on `ebb run`'s command line into forward passes, and gives each pass its inputs.
#pragma once

#include "ebb/image_input.h"

namespace ebb::cli {

struct InputFile {
  std::string input;  // empty if the command line does not say
  std::string path;
};

// The files of one forward pass.
using Feed = std::vector<InputFile>;

// Each file without a name is a pass of its own, and named files take part in every pass. But where several
// inputs remain and there are as many files, those fill them in order.
std::vector<Feed> group_feeds(const Model& model, const std::vector<std::string>& arguments);

class Feeder {
 public:
  Feeder(std::shared_ptr<Model> model, const CommonOptions& common, const ImageOptions& image);

  // Reads the files and sets the inputs. The result is valid until the next call.
  const Binding& load(const Feed& feed);

  // Whether the last pass holds one image, however large the model's batch.
  bool holds_one_image() const { return holds_one_image_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Loaded {
    std::string input;
    std::string path;
    std::optional<Image> image;
    Tensor array;
  };

  void read(const InputFile& file, std::vector<Loaded>& loaded);
  std::string first_free_input(const std::vector<Loaded>& loaded) const;
  Shape shape_for_array(const Loaded& item) const;
  Shape shape_for_image(const Loaded& item, const std::vector<InputSpec>& known);
  void bind(const std::vector<InputSpec>& inputs);
  void note(const std::string& message);

  std::shared_ptr<Model> model_;
  std::vector<InputSpec> given_;
  std::vector<std::string> notes_;
  ImageRecipe recipe_;
  std::vector<InputSpec> usual_;  // what the model takes when no file sets the shape
  Binding binding_;
  bool holds_one_image_ = false;
};

}  // namespace ebb::cli
