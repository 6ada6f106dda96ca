// Row-major arrays on their way between files and a predictor.
#pragma once

#include "io/params.h"

namespace ebb::cli {

// Whether the bytes start as a .npy or .npz file does.
bool is_array_file(std::string_view file);

// The array in a .npy file, which has no name, or those in a .npz file.
std::vector<NamedTensor> read_arrays(std::string_view file);

// A .npy file if the path ends so, and otherwise a .npz file.
void save_arrays(const std::string& path, std::span<const NamedTensor> arrays);

std::vector<double> to_doubles(const Tensor& tensor);
Tensor converted(const Tensor& tensor, DType type);

// Joins arrays along their first axis. Fails unless they agree in the others.
Tensor join_batches(std::span<const Tensor> parts);

}  // namespace ebb::cli
