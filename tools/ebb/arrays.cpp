#include "ebb/arrays.h"

#include <algorithm>

#include "base/element.h"
#include "ebb/files.h"
#include "io/npy.h"
#include "io/npz.h"

namespace ebb::cli {
namespace {

bool is_npy(std::string_view file) { return file.starts_with("\x93NUMPY"); }

}  // namespace

bool is_array_file(std::string_view file) { return is_npy(file) || file.starts_with("PK"); }

std::vector<NamedTensor> read_arrays(std::string_view file) {
  if (is_npy(file)) return {{"", read_npy(bytes_of(file)).load(Use::arrays)}};
  std::vector<NamedTensor> arrays;
  for (const StoredArray& array : read_npz(bytes_of(file)))
    arrays.push_back({array.name, array.load(Use::arrays)});
  return arrays;
}

void save_arrays(const std::string& path, std::span<const NamedTensor> arrays) {
  const bool single = path.ends_with(".npy");
  require(!single || arrays.size() == 1, "the model has {} outputs, but a .npy file holds one. Use .npz",
          arrays.size());
  write_file(path, single ? write_npy(arrays[0].tensor) : write_npz(arrays));
}

std::vector<double> to_doubles(const Tensor& tensor) {
  std::vector<double> values(static_cast<size_t>(tensor.shape().elements()));
  visit_element(tensor.dtype(), [&]<class T>() {
    std::transform(tensor.as<T>(), tensor.as<T>() + values.size(), values.begin(), convert<double, T>);
  });
  return values;
}

Tensor converted(const Tensor& tensor, DType type) {
  if (tensor.dtype() == type) return tensor;
  Tensor result = Tensor::empty({tensor.shape(), type});
  visit_element(type, [&]<class T>() {
    std::ranges::transform(to_doubles(tensor), result.as<T>(), convert<T, double>);
  });
  return result;
}

Tensor join_batches(std::span<const Tensor> parts) {
  if (parts.size() == 1) return parts[0];
  const auto batched = [](const Tensor& part) { return part.shape().rank() == 0 ? Shape{1} : part.shape(); };
  Shape shape = batched(parts[0]).with(0, 0);
  for (const Tensor& part : parts) {
    require(batched(part).with(0, shape[0]) == shape,
            "outputs of shapes {} and {} cannot share an array. Run these inputs one at a time",
            parts[0].shape(), part.shape());
    shape[0] += batched(part)[0];
  }
  Tensor joined = Tensor::empty({shape, parts[0].dtype()});
  std::byte* to = joined.data();
  for (const Tensor& part : parts) to = std::copy_n(part.data(), part.bytes(), to);
  return joined;
}

}  // namespace ebb::cli
