// Recognises the files that get passed by mistake in place of a graph or its weights.
#pragma once

#include <cstdint>
#include <string_view>

namespace ebb {

enum class FileKind : uint8_t {
  other,
  empty,
  params,
  json,
  zip,
  npy,
  gzip,
  tar,
  hdf5,
  pickle,
  html,
  lfs_pointer,
  annex_pointer,
};

// Looks only at the first few hundred bytes.
FileKind file_kind(std::string_view bytes);

// Fails with "expected <expected>, but this is ...", and what to do about it where that is known.
[[noreturn]] void refuse_file(std::string_view bytes, std::string_view expected);

}  // namespace ebb
