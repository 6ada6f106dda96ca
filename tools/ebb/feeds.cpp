#include "ebb/feeds.h"

#include <algorithm>
#include <filesystem>

#include "ebb/arrays.h"
#include "ebb/checkpoint.h"
#include "ebb/files.h"
#include "ebb/parse.h"

namespace ebb::cli {

std::vector<Feed> group_feeds(const Model& model, const std::vector<std::string>& arguments) {
  Feed named;
  Feed loose;
  std::vector<std::string> remaining = input_names(model);
  for (const std::string& argument : arguments) {
    const auto [name, path] = split_assignment(argument);
    std::error_code error;
    if (name.empty() || std::filesystem::exists(argument, error)) {
      loose.push_back({"", argument});
    } else {
      named.push_back({resolve_input(model, name), path});
      std::erase(remaining, name);
    }
  }
  const bool has_archive =
      std::ranges::any_of(loose, [](const InputFile& file) { return file.path.ends_with(".npz"); });
  if (loose.empty() || (loose.size() == remaining.size() && !has_archive)) {
    named.insert(named.end(), loose.begin(), loose.end());
    return {named};
  }
  std::vector<Feed> feeds(loose.size(), named);
  for (size_t i = 0; i < loose.size(); ++i) feeds[i].push_back(loose[i]);
  return feeds;
}

Feeder::Feeder(std::shared_ptr<Model> model, const CommonOptions& common, const ImageOptions& image)
    : model_(std::move(model)), given_(given_shapes(*model_, common)), recipe_(image, notes_) {}

const Binding& Feeder::load(const Feed& feed) {
  std::vector<Loaded> loaded;
  for (const InputFile& file : feed) read(file, loaded);
  holds_one_image_ = loaded.size() == 1 && loaded[0].image;

  std::vector<InputSpec> inputs;
  for (const Loaded& item : loaded) {
    require(find_input(inputs, item.input) == nullptr, "more than one file is given for the input {}",
            quote(item.input));
    inputs.push_back({item.input, item.image ? Shape::unknown() : shape_for_array(item)});
  }
  for (const InputSpec& input : given_) {
    if (find_input(inputs, input.name) != nullptr) continue;
    inputs.push_back(input);
    note(text("no file is given for {}, so it holds zeros", quote(input.name)));
  }
  for (const std::string& name : input_names(*model_)) {
    require(find_input(inputs, name) != nullptr,
            "no file is given for the input {}. Add {}=FILE, or --shape {}=N,N,... to fill it with zeros",
            quote(name), name, name);
  }
  for (size_t i = 0; i < loaded.size(); ++i) {
    Loaded& item = loaded[i];
    if (!item.image) continue;
    inputs[i].shape = shape_for_image(item, inputs);
    item.array =
        about_file(item.path, [&] { return recipe_.prepare(std::move(*item.image), inputs[i].shape); });
  }

  about_file(feed.back().path, [&] { bind(inputs); });
  for (const Loaded& item : loaded) {
    const Tensor values = converted(item.array, binding_.predictor->input_type(item.input).dtype);
    binding_.predictor->set_input(item.input, values.data(), static_cast<size_t>(values.shape().elements()));
  }
  return binding_;
}

void Feeder::read(const InputFile& file, std::vector<Loaded>& loaded) {
  const std::string contents = read_file(file.path);
  const auto target = [&] { return file.input.empty() ? first_free_input(loaded) : file.input; };
  about_file(file.path, [&] {
    require(!contents.empty(), "the file is empty");
    if (is_image(bytes_of(contents)))
      return loaded.push_back({target(), file.path, decode_image(bytes_of(contents))});
    require(is_array_file(contents), "this is not a JPEG, PNG, .npy or .npz file; it starts with {}",
            quote(contents.substr(0, 16)));

    const std::vector<NamedTensor> arrays = read_arrays(contents);
    std::vector<std::string> unused;
    for (const NamedTensor& array : arrays) {
      const bool matches = file.input.empty()
                               ? std::ranges::count(model_->variables(), array.name, &VariableInfo::name) > 0
                               : array.name == file.input;
      if (matches || arrays.size() == 1) {
        loaded.push_back({matches ? array.name : target(), file.path, {}, array.tensor});
      } else {
        unused.push_back(array.name);
      }
    }
    require(!arrays.empty(), "it holds no arrays");
    require(unused.size() < arrays.size(), "its arrays are {}, but the model's inputs are {}",
            quote_list(unused), quote_list(input_names(*model_)));
    if (file.input.empty() && !unused.empty())
      note(text("the model has no input for {} in {}", quote_list(unused), quote_path(file.path)));
  });
}

std::string Feeder::first_free_input(const std::vector<Loaded>& loaded) const {
  for (const std::string& name : input_names(*model_)) {
    if (std::ranges::count(loaded, name, &Loaded::input) == 0) return name;
  }
  fail("the model has no input left for this file");
}

Shape Feeder::shape_for_array(const Loaded& item) const {
  const InputSpec* given = find_input(given_, item.input);
  if (given == nullptr) return item.array.shape();
  require(given->shape.elements() == item.array.shape().elements(),
          "{} holds an array of shape {}, which cannot fill --shape {}", quote_path(item.path),
          item.array.shape(), given->shape);
  return given->shape;
}

Shape Feeder::shape_for_image(const Loaded& item, const std::vector<InputSpec>& known) {
  const InputSpec* usual = find_input(given_, item.input);
  if (usual == nullptr) usual = find_input(usual_, item.input);
  std::vector<std::string> assumptions;
  if (usual == nullptr) {
    std::vector<InputSpec> settled = known;
    std::erase_if(settled, [](const InputSpec& input) { return !input.shape.is_known(); });
    binding_ = bind_inputs(model_, settled, recipe_.preferred_size());
    usual_ = binding_.inputs;
    assumptions = binding_.notes;
    usual = find_input(usual_, item.input);
    require(usual != nullptr, "no shape is known for {}. Give it with --shape", quote(item.input));
  }
  Shape shape = about_file(item.path, [&] { return recipe_.shape_for(*item.image, usual->shape); });
  if (shape == usual->shape) {
    for (const std::string& assumption : assumptions) note(assumption);
  }
  return shape;
}

void Feeder::bind(const std::vector<InputSpec>& inputs) {
  const auto same = [](const InputSpec& a, const InputSpec& b) {
    return a.name == b.name && a.shape == b.shape;
  };
  if (!binding_.predictor || !std::ranges::equal(inputs, binding_.inputs, same))
    binding_ = bind_inputs(model_, inputs);
}

void Feeder::note(const std::string& message) {
  if (std::ranges::count(notes_, message) == 0) notes_.push_back(message);
}

}  // namespace ebb::cli
