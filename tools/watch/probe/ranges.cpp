// Sampled mappings. Unlike blocks, they can be given back in part, or several at a time.

#include <algorithm>

#include "probe/samples.h"

namespace ebb::watch::probe::ranges {
namespace {

struct Range {
  uintptr_t start;
  Sample sample;

  uintptr_t end() const { return start + sample.bytes; }
};

// From the highest address down, as the kernel hands them out, so that a new one usually goes last.
constexpr size_t most_ranges = 8192;
constinit std::array<Range, most_ranges> table{};
constinit size_t range_count = 0;

Range* last() { return table.data() + range_count; }

Range* first_below(uintptr_t address) {
  return std::partition_point(table.data(), last(),
                              [&](const Range& range) { return range.start >= address; });
}

void insert(uintptr_t start, uintptr_t end, Sample sample) {
  if (start >= end || range_count == most_ranges) return;
  sample.bytes = end - start;
  Range* at = first_below(start);
  std::copy_backward(at, last(), last() + 1);
  *at = {start, sample};
  ++range_count;
  sites::credit(sample);
}

void cut(uintptr_t start, uintptr_t end) {
  Range* const first = first_below(end);
  Range* past = first;
  for (; past != last() && past->end() > start; ++past) sites::debit(past->sample);
  if (past == first) return;
  const Range highest = *first;
  const Range lowest = past[-1];
  std::copy(past, last(), first);
  range_count -= past - first;
  insert(end, highest.end(), highest.sample);
  insert(lowest.start, start, lowest.sample);
}

}  // namespace

void add(uintptr_t start, Sample sample) {
  cut(start, start + sample.bytes);
  // The rest of the room is for ranges that get split.
  if (range_count >= most_ranges / 8 * 7) {
    while (range_count > most_ranges / 4 * 3) sites::thin(visit);
  }
  if (sites::admit(sample)) insert(start, start + sample.bytes, sample);
}

void forget(uintptr_t start, size_t bytes) {
  if (tables == nullptr || self.locked) return;
  const Lock lock;
  cut(start, start + bytes);
}

std::optional<Sample> detach(uintptr_t start, size_t bytes) {
  if (tables == nullptr || self.locked) return std::nullopt;
  const Lock lock;
  Range* const range = first_below(start + 1);
  if (range == last() || range->start != start || range->sample.bytes != bytes) {
    cut(start, start + bytes);
    return std::nullopt;
  }
  const Sample sample = range->sample;
  std::copy(range + 1, last(), range);
  --range_count;
  sites::hold(sample);
  return sample;
}

void visit(Visitor visitor) {
  Range* kept = table.data();
  for (Range* range = table.data(); range != last(); ++range) {
    if (visitor(range->sample)) *kept++ = *range;
  }
  range_count = kept - table.data();
}

}  // namespace ebb::watch::probe::ranges
