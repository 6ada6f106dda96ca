// The account of all memory that the library holds, and the limit on it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ebb {

enum class Use : uint8_t {
  weights,      // as read from a checkpoint, and constants folded from them
  packed,       // weights rearranged for a kernel
  activations,  // plans' arenas
  arrays,       // NDArrays, and values computed outside a plan
  bindings,     // predictors' inputs and outputs
  cached,       // pages that arrays have left, kept briefly for the next
  metadata,     // the pages behind graphs, plans and other small objects
};
inline constexpr size_t use_count = 7;

std::string_view to_string(Use use);

struct MemoryStatistics {
  std::array<size_t, use_count> bytes{};
  size_t tensor_bytes = 0;       // everything but metadata; this is what the limit caps
  size_t peak_tensor_bytes = 0;  // since the library was loaded
  size_t limit = 0;              // 0 for none

  size_t operator[](Use use) const { return bytes[static_cast<size_t>(use)]; }
};

namespace ledger {

// Fails with the sizes named if the limit would be passed. Metadata is never refused: reporting an error
// needs some.
void charge(Use use, size_t bytes);
void credit(Use use, size_t bytes) noexcept;
// Between two uses other than metadata.
void move(Use from, Use to, size_t bytes) noexcept;

MemoryStatistics statistics();

// 0 removes the limit. Memory already held stays.
void set_limit(size_t bytes);

// Applies EBB_MEMORY_LIMIT if it has changed since the last call. Fails if it is malformed.
void read_limit_from_environment();

// Reads "500M", "1.5GiB" or a plain number of bytes. Units are powers of 1,024.
size_t parse_byte_size(std::string_view size);

}  // namespace ledger
}  // namespace ebb
