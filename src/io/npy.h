// NumPy's .npy files, which hold one array each.
#pragma once

#include <string>

#include "io/bytes.h"
#include "io/stored_array.h"

namespace ebb {

// Reads versions 1 to 3, in either byte order and in C or Fortran order. The array has no name.
StoredArray read_npy(Bytes file);

// `tensor` is row-major. A bfloat16 array is marked as MXNet 2.0 marks it, since NumPy lacks the type.
std::string write_npy(const Tensor& tensor);

}  // namespace ebb
