// Writes small checkpoints in MXNet's formats, with none of the library's code.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ebb::test {

using Dims = std::vector<uint32_t>;
using Floats = std::vector<float>;

size_t element_count(const Dims& shape);
// Repeatable values from -1 to 1.
Floats pattern(size_t count, uint32_t seed = 1);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

struct SavedArray {
  std::string name;
  Dims shape;
  std::string elements;
  int32_t type = 0;
};

// The V2 format. If the first name is empty, none is saved.
std::string params_file(const std::vector<SavedArray>& arrays);

struct Checkpoint {
  std::string graph;
  std::string params;
};

// Nodes refer to earlier ones by name.
class CheckpointWriter {
 public:
  using Attributes = std::map<std::string, std::string>;

  CheckpointWriter& input(const std::string& name);
  // Without values, it gets a pattern.
  CheckpointWriter& weight(const std::string& name, const Dims& shape, Floats values = {});
  CheckpointWriter& node(const std::string& op, const std::string& name,
                         const std::vector<std::string>& inputs, const Attributes& attributes = {});
  // A padded 3x3 convolution, with its weights.
  CheckpointWriter& convolution(const std::string& name, const std::string& from, uint32_t in, uint32_t out);

  // Without names, the last node is the output.
  Checkpoint finish(const std::vector<std::string>& outputs = {}) const;

 private:
  std::string references(const std::vector<std::string>& names) const;

  std::vector<std::string> names_;
  std::string nodes_;
  std::string variables_;
  std::vector<SavedArray> arrays_;
};

// One operator on "data", named "only", with no weights.
Checkpoint one_operator(const std::string& op, const CheckpointWriter::Attributes& attributes = {});

// For "data" of shape (batch, 3): "fc" gives (x0 + 2 x1 + 3 x2 + 1, -x0 - 1), and "relu" follows.
Checkpoint tiny_dense();

// For "data" of shape (batch, 1024): one layer whose weight is 4 MiB.
Checkpoint wide_dense();
inline constexpr size_t wide_dense_bytes = size_t{4} << 20;

// For "data" of shape (batch, 3, height, width), at any size: ten class probabilities, and a label input.
Checkpoint classifier();

// For the same inputs: anchors, scores and non-maximum suppression.
Checkpoint detector();

}  // namespace ebb::test
