// Finds NVIDIA's libraries, which are often not where the system keeps libraries.
#pragma once

#include "base/shared_library.h"

namespace ebb::gpu::cuda {

// Also looks in CUDA's usual folders, and in NVIDIA's packages for the Pythons that are at hand. The files
// beside it whose names start with `companion` are opened first, since it may not find them by itself.
SharedLibrary open_nvidia(const std::string& file_name, const char* companion = nullptr);

}  // namespace ebb::gpu::cuda
