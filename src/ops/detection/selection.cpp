#include "ops/detection/selection.h"

#include <cmath>

namespace ebb {

void keep_best(std::vector<Candidate>& candidates, int64_t count) {
  const auto better = [](const Candidate& a, const Candidate& b) {
    if (a.score > b.score) return true;
    if (a.score < b.score) return false;
    if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(b.score);
    return a.index < b.index;
  };
  if (count < std::ssize(candidates)) {
    std::nth_element(candidates.begin(), candidates.begin() + count, candidates.end(), better);
    candidates.resize(static_cast<size_t>(count));
  }
  std::sort(candidates.begin(), candidates.end(), better);
}

bool Suppressor::admit(const Box& box, int64_t group) {
  std::vector<Box>& kept = kept_[group];
  if (std::ranges::any_of(kept, [&](const Box& other) { return overlap(other, box) > threshold_; }))
    return false;
  kept.push_back(box);
  return true;
}

Matching match_greedily(std::vector<Candidate> pairs, int64_t rows, int64_t columns, int64_t most) {
  Matching matching = {std::vector<int64_t>(static_cast<size_t>(rows), -1),
                       std::vector<int64_t>(static_cast<size_t>(columns), -1)};
  keep_best(pairs);
  for (const Candidate& pair : pairs) {
    const int64_t row = pair.index / columns;
    const int64_t column = pair.index % columns;
    if (matching.column_of_row[row] >= 0 || matching.row_of_column[column] >= 0) continue;
    matching.column_of_row[row] = column;
    matching.row_of_column[column] = row;
    if (--most == 0) break;
  }
  return matching;
}

}  // namespace ebb
