// box_nms and bipartite_matching. The host chooses indices, comparing in float32; primitives move the data.
#include "base/element.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "ops/define.h"
#include "ops/detection/geometry.h"
#include "ops/detection/selection.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

// Merges the axes before the last two into one.
Value as_matrices(const Value& x) {
  return reshape(x, {x.shape().product(0, x.rank() - 2), x.dim(-2), x.dim(-1)});
}

struct SuppressionParams {
  double overlap_thresh;
  double valid_thresh;
  int topk;
  int coord_start;
  int score_index;
  int id_index;
  int background_id;
  bool force_suppress;
  BoxFormat in_format;
  BoxFormat out_format;

  int64_t coord_end() const { return int64_t{coord_start} + 4; }
};
using P = SuppressionParams;

void check_suppression(const P& p) {
  require_extent("coord_start", p.coord_start, 0);
  require_extent("score_index", p.score_index, 0);
  const auto is_coordinate = [&](int index) { return index >= p.coord_start && index < p.coord_end(); };
  require(!is_coordinate(p.score_index) && !is_coordinate(p.id_index) && p.id_index != p.score_index,
          "score_index {}, id_index {} and the four coordinates from coord_start {} must not share a column",
          p.score_index, p.id_index, p.coord_start);
}

void infer_suppression(const P& p, Inference& node) {
  shape_of_first(node);
  if (!has_rank(node, 0, 2, limits::rank, "(..., boxes, columns)")) return;
  const Shape& data = node.input(0).shape;
  const auto last = std::max<int64_t>({p.coord_end() - 1, p.score_index, p.id_index});
  if (data.back() >= 0 && data.back() <= last) {
    fail("the parameters refer to column {}, but {} has shape {}", last, node.describe_input(0), data);
  }
  node.set_output(1, data.with(data.rank() - 1, 1));
}

// Writes the surviving rows' indices, best first, and then -1.
void choose_rows(const P& p, const float* rows, int64_t count, int64_t columns, std::span<int64_t> chosen) {
  std::vector<Candidate> candidates;
  for (int64_t index = 0; index < count; ++index) {
    const float* row = rows + index * columns;
    const bool background = p.id_index >= 0 && row[p.id_index] == static_cast<float>(p.background_id);
    if (row[p.score_index] > static_cast<float>(p.valid_thresh) && !background) {
      candidates.push_back({row[p.score_index], index});
    }
  }
  keep_best(candidates, std::ssize(chosen));

  Suppressor suppressor(static_cast<float>(p.overlap_thresh));
  auto next = chosen.begin();
  for (const Candidate& candidate : candidates) {
    const float* row = rows + candidate.index * columns;
    const float* coordinates = row + p.coord_start;
    const Box box =
        p.in_format == BoxFormat::corner ? Box::from_corners(coordinates) : Box::from_center(coordinates);
    const int64_t group = p.force_suppress || p.id_index < 0 ? 0 : convert<int64_t>(row[p.id_index]);
    if (suppressor.admit(box, group)) *next++ = candidate.index;
  }
  std::fill(next, chosen.end(), -1);
}

// MXNet quirk: a box whose first coordinate is negative keeps its format, and the gradient ignores the
// conversion.
Value convert_rows(const P& p, const Value& rows) {
  if (p.in_format == p.out_format) return rows;
  const Value boxes = slice_axis(rows, 2, p.coord_start, p.coord_end());
  const Value converted =
      where(slice_axis(boxes, 2, 0, 1) < 0, boxes, convert_boxes(boxes, p.in_format, p.out_format));
  const Value result = concat(
      {slice_axis(rows, 2, 0, p.coord_start), converted, slice_axis(rows, 2, p.coord_end(), rows.dim(2))}, 2);
  return with_gradient({rows}, result, {}, [](const Backward& back) { return Values{back.gradient()}; });
}

// The second output gives each result's position among all the input's rows.
Values lower_suppression(const P& p, const Value& x) {
  const Value rows = as_matrices(x);
  const int64_t batch = rows.dim(0);
  const int64_t count = rows.dim(1);
  const int64_t columns = rows.dim(2);
  const Shape record_shape = x.shape().with(x.rank() - 1, 1);
  const int64_t most = p.topk < 0 ? count : std::min<int64_t>(p.topk, count);
  // MXNet quirk: a topk of 0 passes everything on.
  if (most == 0) return {x, reshape(iota(batch * count, x.dtype()), record_shape)};

  const Value chosen =
      host_call("box_nms", Values{cast(stop_gradient(rows), DType::float32)},
                {{{batch, most, 1}, DType::int64}}, [=](std::span<const View> in, std::span<const View> out) {
                  parallel_for(batch, [&](int64_t image, int) {
                    choose_rows(p, in[0].as<float>() + image * count * columns, count, columns,
                                {out[0].as<int64_t>() + image * most, static_cast<size_t>(most)});
                  });
                })[0];
  const Value kept = where(cast(chosen >= 0, x.dtype()), take_along_axis(rows, relu(chosen), 1), -1);
  const Value record = where(
      chosen < 0, -1, chosen + along_axis(iota(batch, DType::int64), 0, 3) * static_cast<double>(count));
  const auto padded = [&](const Value& part) { return pad(part, {0, 0, 0}, {0, count - most, 0}, -1); };
  return {reshape(padded(convert_rows(p, kept)), x.shape()),
          reshape(padded(cast(record, x.dtype())), record_shape)};
}

const Registered box_nms =
    define<P>("_contrib_box_nms")
        .alias("_contrib_box_non_maximum_suppression", "_npx_box_nms")
        .summary("Sorts boxes by score, drops those that overlap a better one, and fills the rest with -1.")
        .inputs("data")
        .outputs("output0", "output1")
        .visible_outputs([] { return 1; })
        .param("overlap_thresh", &P::overlap_thresh, "0.5")
        .param("valid_thresh", &P::valid_thresh, "0")
        .param("topk", &P::topk, "-1")
        .param("coord_start", &P::coord_start, "2")
        .param("score_index", &P::score_index, "1")
        .param("id_index", &P::id_index, "-1")
        .param("background_id", &P::background_id, "-1")
        .param("force_suppress", &P::force_suppress, "0")
        .choice("in_format", &P::in_format, {"center", "corner"}, "corner")
        .choice("out_format", &P::out_format, {"center", "corner"}, "corner")
        .check(check_suppression)
        .infer(infer_suppression)
        .lower(lower_suppression);

struct MatchingParams {
  bool is_ascend;
  double threshold;
  int topk;
};

Matching match_scores(const MatchingParams& p, const float* scores, int64_t rows, int64_t columns) {
  const float sign = p.is_ascend ? -1 : 1;
  std::vector<Candidate> pairs;
  for (int64_t index = 0; index < rows * columns; ++index) {
    if (sign * scores[index] > sign * static_cast<float>(p.threshold))
      pairs.push_back({sign * scores[index], index});
  }
  // MXNet quirk: it makes one match more than topk.
  return match_greedily(std::move(pairs), rows, columns, p.topk > 0 ? int64_t{p.topk} + 1 : INT64_MAX);
}

Values lower_matching(const MatchingParams& p, const Value& x) {
  require(x.rank() >= 2, "scores of shape {} are not (..., rows, columns)", x.shape());
  const int64_t batch = x.shape().product(0, x.rank() - 2);
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const Shape by_row = Dims(x.shape().begin(), x.shape().end() - 1);
  const Values matches = host_call(
      "bipartite_matching", Values{cast(stop_gradient(x), DType::float32)},
      {{by_row, DType::int64}, {by_row.with(x.rank() - 2, columns), DType::int64}},
      [=](std::span<const View> in, std::span<const View> out) {
        parallel_for(batch, [&](int64_t i, int) {
          const Matching matching = match_scores(p, in[0].as<float>() + i * rows * columns, rows, columns);
          std::ranges::copy(matching.column_of_row, out[0].as<int64_t>() + i * rows);
          std::ranges::copy(matching.row_of_column, out[1].as<int64_t>() + i * columns);
        });
      });
  return {cast(matches[0], x.dtype()), cast(matches[1], x.dtype())};
}

const Registered bipartite_matching =
    define<MatchingParams>("_contrib_bipartite_matching")
        .alias("_npx_bipartite_matching")
        .summary("Pairs rows with columns, best score first, and gives each one's partner or -1.")
        .inputs("data")
        .outputs("output0", "output1")
        .param("is_ascend", &MatchingParams::is_ascend, "0")
        .param("threshold", &MatchingParams::threshold)
        .param("topk", &MatchingParams::topk, "-1")
        .lower(lower_matching);

}  // namespace
}  // namespace ebb
