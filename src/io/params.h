// MXNet's .params files: a list of arrays, usually with names.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/file.h"
#include "io/stored_array.h"

namespace ebb {

// Reads all four array formats (no magic, V1, V2, V3), and copies no elements. Every size is checked against
// what the file can hold before anything is allocated for it. MXNet 2.0's files, which are .npz archives,
// are read too.
std::vector<StoredArray> read_params(std::span<const std::byte> file);

// The bytes of a file that MXNet 1.x reads. If every name is empty, none is saved.
std::string write_params(std::span<const NamedTensor> arrays);
// The same in parts, asking for one array at a time. There are `count` names, or none.
void write_params(Append append, size_t count, FunctionRef<ArrayToSave(size_t index)> array_at,
                  std::span<const std::string> names, bool numpy_shapes);

// One array with no list around it, which is how front ends pickle it.
StoredArray read_lone_array(std::span<const std::byte> bytes);
void write_lone_array(Append append, const ArrayToSave& array, bool numpy_shapes);

}  // namespace ebb
