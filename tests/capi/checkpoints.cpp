#include "checkpoints.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace ebb::test {
namespace {

template <class T>
void append(std::string& file, T value) {
  file.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void add_item(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

std::string quoted(const std::string& word) { return '"' + word + '"'; }

}  // namespace

size_t element_count(const Dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
}

Floats pattern(size_t count, uint32_t seed) {
  Floats values(count);
  for (float& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<float>(seed >> 16) / 32768 - 1;
  }
  return values;
}

std::string params_file(const std::vector<SavedArray>& arrays) {
  std::string file;
  append<uint64_t>(file, 0x112);
  append<uint64_t>(file, 0);
  append<uint64_t>(file, arrays.size());
  for (const SavedArray& array : arrays) {
    append<uint32_t>(file, 0xF993FAC9);
    append<int32_t>(file, 0);  // dense
    append(file, static_cast<int32_t>(array.shape.size()));
    for (const uint32_t dim : array.shape) append<int64_t>(file, dim);
    append<int32_t>(file, 1);  // cpu(0)
    append<int32_t>(file, 0);
    append(file, array.type);
    file += array.elements;
  }
  const size_t names = arrays.empty() || arrays[0].name.empty() ? 0 : arrays.size();
  append<uint64_t>(file, names);
  for (size_t i = 0; i < names; ++i) {
    append<uint64_t>(file, arrays[i].name.size());
    file += arrays[i].name;
  }
  return file;
}

CheckpointWriter& CheckpointWriter::input(const std::string& name) {
  add_item(variables_, std::to_string(names_.size()));
  return node("null", name, {});
}

CheckpointWriter& CheckpointWriter::weight(const std::string& name, const Dims& shape, Floats values) {
  if (values.empty()) {
    values = pattern(element_count(shape), static_cast<uint32_t>(names_.size()));
    for (float& value : values) value /= 4;
  }
  const bool is_statistic = name.find("_moving_") != std::string::npos;
  arrays_.push_back({(is_statistic ? "aux:" : "arg:") + name, shape, bytes_of(values)});
  return input(name);
}

CheckpointWriter& CheckpointWriter::node(const std::string& op, const std::string& name,
                                         const std::vector<std::string>& inputs,
                                         const Attributes& attributes) {
  std::string pairs;
  for (const auto& [key, value] : attributes) add_item(pairs, quoted(key) + ": " + quoted(value));
  add_item(nodes_, R"({"op": )" + quoted(op) + R"(, "name": )" + quoted(name) + R"(, "attrs": {)" + pairs +
                       R"(}, "inputs": [)" + references(inputs) + "]}");
  names_.push_back(name);
  return *this;
}

CheckpointWriter& CheckpointWriter::convolution(const std::string& name, const std::string& from, uint32_t in,
                                                uint32_t out) {
  weight(name + "_weight", {out, in, 3, 3}).weight(name + "_bias", {out});
  return node("Convolution", name, {from, name + "_weight", name + "_bias"},
              {{"kernel", "(3, 3)"}, {"pad", "(1, 1)"}, {"num_filter", std::to_string(out)}});
}

Checkpoint CheckpointWriter::finish(const std::vector<std::string>& outputs) const {
  return {R"({"nodes": [)" + nodes_ + R"(], "arg_nodes": [)" + variables_ + R"(], "heads": [)" +
              references(outputs.empty() ? std::vector{names_.back()} : outputs) +
              R"(], "attrs": {"mxnet_version": ["int", 10901]}})",
          params_file(arrays_)};
}

std::string CheckpointWriter::references(const std::vector<std::string>& names) const {
  std::string list;
  for (const std::string& name : names) {
    add_item(list, "[" + std::to_string(std::ranges::find(names_, name) - names_.begin()) + ", 0, 0]");
  }
  return list;
}

Checkpoint one_operator(const std::string& op, const CheckpointWriter::Attributes& attributes) {
  return CheckpointWriter().input("data").node(op, "only", {"data"}, attributes).finish();
}

Checkpoint tiny_dense() {
  return CheckpointWriter()
      .input("data")
      .weight("fc_weight", {2, 3}, {1, 2, 3, -1, 0, 0})
      .weight("fc_bias", {2}, {1, -1})
      .node("FullyConnected", "fc", {"data", "fc_weight", "fc_bias"}, {{"num_hidden", "2"}})
      .node("Activation", "relu", {"fc"}, {{"act_type", "relu"}})
      .finish();
}

Checkpoint wide_dense() {
  return CheckpointWriter()
      .input("data")
      .weight("fc_weight", {1024, 1024})
      .node("FullyConnected", "fc", {"data", "fc_weight"}, {{"num_hidden", "1024"}, {"no_bias", "True"}})
      .finish();
}

Checkpoint classifier() {
  return CheckpointWriter()
      .input("data")
      .convolution("conv0", "data", 3, 16)
      .weight("bn_gamma", {16})
      .weight("bn_beta", {16})
      .weight("bn_moving_mean", {16})
      .weight("bn_moving_var", {16}, Floats(16, 2))
      .node("BatchNorm", "bn", {"conv0", "bn_gamma", "bn_beta", "bn_moving_mean", "bn_moving_var"})
      .node("Activation", "relu", {"bn"}, {{"act_type", "relu"}})
      .convolution("conv1", "relu", 16, 16)
      .node("Pooling", "pool", {"conv1"},
            {{"global_pool", "True"}, {"pool_type", "avg"}, {"kernel", "(1, 1)"}})
      .weight("fc_weight", {10, 16})
      .weight("fc_bias", {10})
      .node("FullyConnected", "fc", {"pool", "fc_weight", "fc_bias"}, {{"num_hidden", "10"}})
      .input("softmax_label")
      .node("SoftmaxOutput", "softmax", {"fc", "softmax_label"})
      .finish();
}

Checkpoint detector() {
  return CheckpointWriter()
      .input("data")
      .convolution("scores", "data", 3, 1)
      .node("sigmoid", "confidence", {"scores"})
      .node("Reshape", "column", {"confidence"}, {{"shape", "(1, -1, 1)"}})
      .node("_contrib_MultiBoxPrior", "anchors", {"scores"}, {{"sizes", "(0.4,)"}})
      .node("Concat", "boxes", {"column", "anchors"}, {{"num_args", "2"}, {"dim", "2"}})
      .node("_contrib_box_nms", "kept", {"boxes"}, {{"score_index", "0"}, {"coord_start", "1"}})
      .finish();
}

}  // namespace ebb::test
