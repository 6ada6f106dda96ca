// NumPy's .npz files: zip archives of .npy files. MXNet 2.0 saves parameters in them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/bytes.h"
#include "io/stored_array.h"

namespace ebb {

// Names lose their ".npy". A sparse array, which MXNet saves as a folder of parts, is one array here.
std::vector<StoredArray> read_npz(Bytes file);

// An array without a name is called "arr_" and its position, as in NumPy.
std::string write_npz(std::span<const NamedTensor> arrays, bool compress = false);

}  // namespace ebb
