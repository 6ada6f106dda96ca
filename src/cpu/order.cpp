// The primitives that compare the elements of a line: ArgReduce and Sort.
#include <cmath>

#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class Wide>
void run_arg_reduce(const KernelCall& call) {
  const auto& search = call.primitive.as<primitive::ArgReduce>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const int64_t length = input.shape()[search.axis];
  const Walk lines(output.shape(), {input, output});
  const RowCopy widen = row_copy(input.dtype(), dtype_of<Wide>);
  lines.visit_in_parallel({1, 64}, 4 + 2 * length, [&](const Walk::Tile& tile) {
    for (int64_t line = 0; line < tile.columns; ++line) {
      Wide best = 0;
      int64_t best_index = 0;
      int64_t index = 0;
      const std::byte* source = input.data + tile.offsets[0] + line * lines.column_stride(0);
      read_row<Wide>(widen, source, byte_stride(input, search.axis), length, [&](Wide value) {
        // The first NaN wins, as it does in Reduce.
        const bool loses = search.largest ? value <= best : value >= best;
        if (index == 0 || (!loses && !std::isnan(best))) {
          best = value;
          best_index = index;
        }
        ++index;
      });
      element_at<int64_t>(output.data, tile.offsets[1] + line * lines.column_stride(1)) = best_index;
    }
  });
}

constexpr uint64_t sign_bit = uint64_t{1} << 63;

// Keys compare as unsigned integers in the way that their values are to be sorted.
uint64_t sort_key(uint64_t value) { return value; }
uint64_t sort_key(int64_t value) { return static_cast<uint64_t>(value) ^ sign_bit; }
uint64_t sort_key(double value) {
  if (std::isnan(value)) return ~uint64_t{0};
  const uint64_t bits = value == 0 ? 0 : std::bit_cast<uint64_t>(value);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

struct Entry {
  uint64_t key;
  int64_t index;
};

// Stable. Returns whichever of the two buffers holds the result.
const Entry* sort_entries(Entry* entries, Entry* spare, int64_t count) {
  constexpr int64_t radix_threshold = 128;
  if (count < radix_threshold) {
    std::sort(entries, entries + count, [](const Entry& a, const Entry& b) {
      return a.key != b.key ? a.key < b.key : a.index < b.index;
    });
    return entries;
  }
  // Keys widened from float32 end in a run of equal bits, which the highest of them stands for.
  uint64_t varying = 0;
  uint64_t edges = 0;
  for (int64_t i = 0; i < count; ++i) {
    varying |= entries[i].key ^ entries[0].key;
    edges |= entries[i].key ^ (entries[i].key >> 1);
  }
  for (int shift = std::countr_zero(edges | sign_bit); shift < 64; shift += 8) {
    const auto digit = [shift](uint64_t key) { return (key >> shift) & 0xFF; };
    if (digit(varying) == 0) continue;
    std::array<int64_t, 256> places{};
    for (int64_t i = 0; i < count; ++i) ++places[digit(entries[i].key)];
    int64_t total = 0;
    for (int64_t& place : places) total += std::exchange(place, total);
    for (int64_t i = 0; i < count; ++i) spare[places[digit(entries[i].key)]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

// Each task has two lines of scratch to itself.
template <class Wide>
void run_sort(const KernelCall& call) {
  const auto& sort = call.primitive.as<primitive::Sort>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const int64_t length = input.shape()[sort.axis];
  const int64_t tasks = call.kernel.tuning[0];
  const Walk lines(input.shape(), {input, output}, ~only(sort.axis));
  const RowCopy widen = row_copy(input.dtype(), dtype_of<Wide>);
  const uint64_t flip = sort.descending ? ~uint64_t{0} : 0;
  parallel_for(tasks, [&](int64_t task, int) {
    Entry* entries = reinterpret_cast<Entry*>(call.scratch) + task * 2 * length;
    const auto sort_line = [&](const Walk::Tile& line) {
      int64_t index = 0;
      read_row<Wide>(widen, input.data + line.offsets[0], byte_stride(input, sort.axis), length,
                     [&](Wide value) {
                       entries[index] = {sort_key(value) ^ flip, index};
                       ++index;
                     });
      const Entry* sorted = sort_entries(entries, entries + length, length);
      const int64_t stride = byte_stride(output, sort.axis);
      for (int64_t i = 0; i < length; ++i) {
        element_at<int64_t>(output.data, line.offsets[1] + i * stride) = sorted[i].index;
      }
    };
    lines.visit({}, lines.elements() * task / tasks, lines.elements() * (task + 1) / tasks, sort_line);
  });
}

}  // namespace

Arrangement arrange(const primitive::ArgReduce&, const KernelRequest&) { return {.output = Order::any}; }

Kernel select(const primitive::ArgReduce&, const KernelRequest& request) {
  return {"arg_reduce",
          visit_wide(request.inputs[0]->dtype, []<class Wide>() { return &run_arg_reduce<Wide>; })};
}

Arrangement arrange(const primitive::Sort&, const KernelRequest&) { return {.output = Order::any}; }

Kernel select(const primitive::Sort& sort, const KernelRequest& request) {
  constexpr int64_t elements_per_task = 2048;
  const Layout& input = *request.inputs[0];
  const int64_t length = input.shape[sort.axis];
  const int64_t tasks =
      std::clamp<int64_t>(input.shape.elements() / std::max(length, elements_per_task), 1, thread_count());
  return {.name = "sort",
          .run = visit_wide(input.dtype, []<class Wide>() { return &run_sort<Wide>; }),
          .scratch_bytes = static_cast<size_t>(tasks * 2 * length) * sizeof(Entry),
          .tuning = {static_cast<int32_t>(tasks)}};
}

}  // namespace ebb::cpu
