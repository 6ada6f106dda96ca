// The host algorithms that detectors share: ranking, suppression and matching. They accept any numbers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace ebb {

struct Box {
  float left;
  float top;
  float right;
  float bottom;

  static Box from_corners(const float* p) { return {p[0], p[1], p[2], p[3]}; }
  static Box from_center(const float* p) {
    return {p[0] - p[2] / 2, p[1] - p[3] / 2, p[0] + p[2] / 2, p[1] + p[3] / 2};
  }
  float width() const { return right - left; }
  float height() const { return bottom - top; }
};

// Intersection over union.
inline float overlap(const Box& a, const Box& b) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  if (!(width > 0 && height > 0)) return 0;
  const float shared = width * height;
  return shared / (a.width() * a.height() + b.width() * b.height() - shared);
}

struct Candidate {
  float score;
  int64_t index;
};

// Keeps the `count` best, in order: the highest score first, then the lowest index. NaN is the lowest score.
void keep_best(std::vector<Candidate>& candidates, int64_t count = INT64_MAX);

// Greedy non-maximum suppression, over boxes that are offered best first.
class Suppressor {
 public:
  explicit Suppressor(float threshold) : threshold_(threshold) {}

  // Keeps the box, unless its overlap with one already kept in its group exceeds the threshold.
  bool admit(const Box& box, int64_t group = 0);

 private:
  float threshold_;
  std::unordered_map<int64_t, std::vector<Box>> kept_;
};

// Each row's column and each column's row, or -1.
struct Matching {
  std::vector<int64_t> column_of_row;
  std::vector<int64_t> row_of_column;
};

// Pairs rows with columns, best first, up to `most` times. A candidate's index is row * columns + column.
Matching match_greedily(std::vector<Candidate> pairs, int64_t rows, int64_t columns,
                        int64_t most = INT64_MAX);

}  // namespace ebb
