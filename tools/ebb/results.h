// What `ebb run` says about an output: its top classes if it looks like scores, or else its range.
#pragma once

#include "ebb/json.h"
#include "io/params.h"

namespace ebb::cli {

// The number of classes if the shape is that of one row of scores per sample, and otherwise 0.
size_t class_count(const Shape& shape);

struct Ranking {
  struct Entry {
    size_t index;
    double score;
    std::string label;
  };
  std::vector<Entry> best;
  bool probabilities = false;
};

// Highest first, with NaN last and ties in class order. `labels` is empty or has one for each score.
Ranking rank_classes(std::vector<double> scores, size_t top, bool softmax,
                     const std::vector<std::string>& labels);

struct OutputSummary {
  std::string name;
  TensorType type;
  std::vector<Ranking> rankings;  // one for each sample; none if these are not scores
  // Over the finite elements.
  double lowest;
  double highest;
  double mean;
  int64_t not_finite = 0;

  OutputSummary(const NamedTensor& output, std::span<const double> values);

  void print(bool with_name) const;
  Json json() const;
};

}  // namespace ebb::cli
