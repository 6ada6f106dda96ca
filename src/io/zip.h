// Zip archives, as far as .npz files need them: stored and deflated members, with 64-bit sizes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/bytes.h"

namespace ebb {

// It points into the archive's bytes, and is valid as long as they are.
struct ZipMember {
  std::string name;
  Bytes stored;
  bool deflated = false;
  uint64_t size = 0;  // of the contents; never more than `stored` can expand to
  uint32_t checksum = 0;

  // Writes the contents to `destination`, which has `size` bytes.
  void inflate_to(std::span<std::byte> destination) const;
  // Fails unless these contents have the member's checksum.
  void verify(Bytes contents) const;
};

// The members in the directory's order, without the folders.
std::vector<ZipMember> read_zip(Bytes file);

class ZipWriter {
 public:
  void add(std::string_view name, Bytes contents, bool deflate);
  // The bytes of the archive.
  std::string finish() &&;

 private:
  std::string members_;
  std::string directory_;
  uint64_t count_ = 0;
};

}  // namespace ebb
