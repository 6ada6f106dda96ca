#include "ebb/results.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "ebb/terminal.h"

namespace ebb::cli {
namespace {

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

bool are_probabilities(const std::vector<double>& scores) {
  constexpr double half_precision_error = 0.01;
  return std::ranges::all_of(scores, [](double score) { return score >= 0; }) &&
         std::abs(sum_of(scores) - 1) < half_precision_error;
}

void print_ranking(const Ranking& ranking) {
  Table table(ranking.probabilities ? "rll" : "rl");
  for (const Ranking::Entry& entry : ranking.best) {
    table.add({ranking.probabilities ? text("{:5.1f}%", entry.score * 100) : text("{:.4g}", entry.score),
               entry.label.empty() ? text("class {}", entry.index) : entry.label, bar(entry.score, 24)});
  }
  table.print();
}

Json ranking_json(const Ranking& ranking) {
  std::vector<Json> entries;
  entries.reserve(ranking.best.size());
  for (const Ranking::Entry& entry : ranking.best) {
    entries.push_back(Json::object({{"class", entry.index},
                                    {"label", entry.label.empty() ? Json() : Json(entry.label)},
                                    {"score", entry.score}}));
  }
  return entries;
}

}  // namespace

size_t class_count(const Shape& shape) {
  if (shape.rank() < 2 || shape[1] < 2 || shape.product(2, shape.rank()) != 1) return 0;
  return static_cast<size_t>(shape[1]);
}

Ranking rank_classes(std::vector<double> scores, size_t top, bool softmax,
                     const std::vector<std::string>& labels) {
  if (softmax && !are_probabilities(scores)) {
    const double highest = std::ranges::max(scores);
    for (double& score : scores) score = std::exp(score - highest);
    const double total = sum_of(scores);
    for (double& score : scores) score /= total;
  }
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return scores[a] > scores[b] || (std::isnan(scores[b]) && !std::isnan(scores[a]));
  });
  order.resize(std::min(top, order.size()));
  Ranking ranking{.probabilities = are_probabilities(scores)};
  for (const size_t index : order)
    ranking.best.push_back({index, scores[index], labels.empty() ? "" : labels[index]});
  return ranking;
}

OutputSummary::OutputSummary(const NamedTensor& output, std::span<const double> values)
    : name(output.name), type(output.tensor.layout), lowest(NAN), highest(NAN), mean(NAN) {
  double total = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      ++not_finite;
      continue;
    }
    lowest = std::fmin(lowest, value);
    highest = std::fmax(highest, value);
    total += value;
  }
  if (std::ssize(values) > not_finite) mean = total / static_cast<double>(std::ssize(values) - not_finite);
}

void OutputSummary::print(bool with_name) const {
  constexpr size_t most_samples = 16;
  if (with_name || rankings.empty()) {
    print_line(text("  {} {} {}: from {:.4g} to {:.4g}, mean {:.4g}", name, type.shape, type.dtype, lowest,
                    highest, mean));
  }
  if (not_finite > 0) print_line(text("  NaN or infinity in {}", counted(not_finite, "element")), Style::bad);
  for (size_t sample = 0; sample < std::min(rankings.size(), most_samples); ++sample) {
    if (rankings.size() > 1) print_line(text("  sample {}", sample), Style::faint);
    print_ranking(rankings[sample]);
  }
  if (rankings.size() > most_samples) {
    print_line(text("  and {} more; --json or --output gives them all", rankings.size() - most_samples),
               Style::faint);
  }
}

Json OutputSummary::json() const {
  std::vector<Json> top;
  top.reserve(rankings.size());
  for (const Ranking& ranking : rankings) top.push_back(ranking_json(ranking));
  return Json::object({{"name", name},
                       {"shape", type.shape},
                       {"dtype", to_string(type.dtype)},
                       {"min", lowest},
                       {"max", highest},
                       {"mean", mean},
                       {"not_finite", not_finite},
                       {"top", top}});
}

}  // namespace ebb::cli
