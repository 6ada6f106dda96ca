#include "tensor/grouping.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ebb {
namespace {

// A radix sort, from the lowest digit up.
IndexList stable_order(IndexSpan indices) {
  IndexList order(indices.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(indices)) return order;

  // The counts of one digit should neither outnumber the indices by much nor leave the cache.
  const auto width = [](uint64_t number) { return static_cast<int>(std::bit_width(number)); };
  const int bits = width(static_cast<uint64_t>(std::ranges::max(indices)));
  const int widest = std::clamp(width(indices.size()), 4, 14);
  const int passes = (bits + widest - 1) / widest;
  const int digit_bits = (bits + passes - 1) / passes;
  const int64_t mask = (int64_t{1} << digit_bits) - 1;
  IndexList sorted(order.size());
  IndexList next;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    next.assign(static_cast<size_t>(mask) + 2, 0);
    for (const int64_t index : indices) ++next[(index >> shift & mask) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (const int64_t position : order) sorted[next[indices[position] >> shift & mask]++] = position;
    order.swap(sorted);
  }
  return order;
}

}  // namespace

Grouping::Grouping(IndexSpan indices) : members(stable_order(indices)) {
  keys.reserve(members.size());
  starts.reserve(members.size() + 1);
  for (int64_t at = 0; at < std::ssize(members); ++at) {
    const int64_t index = indices[members[at]];
    if (at > 0 && index == keys.back()) continue;
    keys.push_back(index);
    starts.push_back(at);
  }
  starts.push_back(std::ssize(members));
}

IndexList Grouping::numbers() const {
  IndexList result(members.size());
  for (int64_t group = 0; group < std::ssize(keys); ++group) {
    for (int64_t at = starts[group]; at < starts[group + 1]; ++at) result[members[at]] = group;
  }
  return result;
}

IndexList run_numbers(IndexSpan starts) {
  IndexList numbers(static_cast<size_t>(starts.back() - starts.front()));
  for (int64_t run = 0; run + 1 < std::ssize(starts); ++run) {
    std::fill_n(numbers.begin() + (starts[run] - starts.front()), starts[run + 1] - starts[run], run);
  }
  return numbers;
}

}  // namespace ebb
