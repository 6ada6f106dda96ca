// The single-shot detector's operators: its anchors, its detections and its training targets.
#include <cmath>

#include "base/parallel.h"
#include "ops/define.h"
#include "ops/detection/geometry.h"
#include "ops/detection/selection.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct PriorParams {
  Reals sizes;
  Reals ratios;
  bool clip;
  Reals steps;
  Reals offsets;
};

void check_prior(const PriorParams& p) {
  require(!p.sizes.empty() && !p.ratios.empty(), "sizes and ratios must not be empty");
  require(p.steps.size() == 2 && p.offsets.size() == 2, "steps and offsets must each be a pair (y, x)");
  require(p.steps[0] * p.steps[1] >= 0, "steps must both be given, or both be negative");
}

// Every size at the first ratio, and then the first size at every other ratio, as distances from the center.
Value anchor_corners(const PriorParams& p, double aspect) {
  std::vector<double> corners;
  const auto add_anchor = [&](double size, double ratio) {
    const double x = size * aspect * std::sqrt(ratio) / 2;
    const double y = size / std::sqrt(ratio) / 2;
    corners.insert(corners.end(), {-x, -y, x, y});
  };
  for (const double size : p.sizes) add_anchor(size, p.ratios[0]);
  for (size_t i = 1; i < p.ratios.size(); ++i) add_anchor(p.sizes[0], p.ratios[i]);
  const Shape shape = {std::ssize(corners) / 4, 4};
  return literal({shape, DType::float32}, std::move(corners));
}

Value lower_prior(const PriorParams& p, const Value& x) {
  require(x.rank() >= 4 && x.dim(2) > 0 && x.dim(3) > 0,
          "an input of shape {} is not a batch of feature maps", x.shape());
  const bool automatic = p.steps[0] <= 0 || p.steps[1] <= 0;
  const auto centers = [&](int axis) {
    const int64_t extent = x.dim(axis + 2);
    const double step = automatic ? 1 / static_cast<double>(extent) : p.steps[axis];
    return (along_axis(iota(extent, DType::float32), axis, 4) + p.offsets[axis]) * step;
  };
  const Value is_horizontal = literal({{4}, DType::float32}, {1, 0, 1, 0});
  const Expr corners = where(is_horizontal, centers(1), centers(0)) +
                       anchor_corners(p, static_cast<double>(x.dim(2)) / static_cast<double>(x.dim(3)));
  const Value anchors = p.clip ? clamp(corners, 0, 1) : corners;
  return cast(reshape(anchors, {1, anchors.elements() / 4, 4}), x.dtype());
}

const Registered prior = define<PriorParams>("_contrib_MultiBoxPrior")
                             .alias("MultiBoxPrior", "_npx_multibox_prior")
                             .summary("Lays anchor boxes of several sizes and ratios over a feature map.")
                             .inputs("data")
                             .param("sizes", &PriorParams::sizes, "[1]")
                             .param("ratios", &PriorParams::ratios, "[1]")
                             .param("clip", &PriorParams::clip, "0")
                             .param("steps", &PriorParams::steps, "[-1,-1]")
                             .param("offsets", &PriorParams::offsets, "[0.5,0.5]")
                             .check(check_prior)
                             .lower(lower_prior);

void check_variances(const Reals& variances) {
  require(variances.size() == 4, "variances must have four elements, but has {}", variances.size());
}

struct DetectionParams {
  bool clip;
  double threshold;
  int background_id;  // MXNet quirk: the background is class 0, whatever this says.
  double nms_threshold;
  bool force_suppress;
  Reals variances;
  int nms_topk;
};

// A row of the output.
struct Detection {
  float id;
  float score;
  Box box;
};

void infer_detection(Inference& node) {
  if (!has_rank(node, 0, 3, "(batch, classes, anchors)")) return;
  const Shape& scores = node.input(0).shape;
  node.set_input(1, Shape{scores[0], times(scores[2], 4)});
  node.set_input(2, Shape{1, scores[2], 4});
  node.set_output(0, Shape{scores[0], scores[2], 6});
}

void detect(const DetectionParams& p, std::span<const Detection> all, Detection* output) {
  std::vector<Candidate> candidates;
  for (size_t anchor = 0; anchor < all.size(); ++anchor) {
    if (!(all[anchor].score > -1 && all[anchor].score >= static_cast<float>(p.threshold))) continue;
    output[candidates.size()] = all[anchor];
    candidates.push_back({all[anchor].score, static_cast<int64_t>(anchor)});
  }
  const size_t found = candidates.size();
  std::fill(output + found, output + all.size(), Detection{-1, -1, {-1, -1, -1, -1}});
  if (p.nms_threshold <= 0 || p.nms_threshold > 1) return;

  keep_best(candidates, p.nms_topk > 0 ? p.nms_topk : INT64_MAX);
  // Here an overlap that equals the threshold suppresses too.
  Suppressor suppressor(std::nextafter(static_cast<float>(p.nms_threshold), 0.0F));
  for (size_t i = 0; i < candidates.size(); ++i) {
    Detection& next = output[i] = all[candidates[i].index];
    if (!suppressor.admit(next.box, p.force_suppress ? 0 : static_cast<int64_t>(next.id))) next.id = -1;
  }
  // MXNet quirk: rows past nms_topk lose their class, but keep the score and box that they had before
  // sorting.
  for (size_t i = candidates.size(); i < found; ++i) output[i].id = -1;
}

Value lower_detection(const DetectionParams& p, const Value& scores, const Value& offsets,
                      const Value& anchors) {
  require(scores.dim(1) >= 2, "scores of shape {} have no class besides the background", scores.shape());
  const int64_t batch = scores.dim(0);
  const int64_t count = scores.dim(2);
  const Value objects = move_axis(slice_axis(cast(scores, DType::float32), 1, 1, scores.dim(1)), 1, 2);
  Value boxes = decode_boxes(reshape(cast(offsets, DType::float32), {batch, count, 4}),
                             cast(anchors, DType::float32), BoxFormat::corner, p.variances, 0);
  if (p.clip) boxes = clamp(boxes, 0, 1);
  const Value rows =
      concat({cast(arg_max(objects, 2), DType::float32), reduce(Reduction::maximum, objects, {2}), boxes}, 2);
  const auto body = [=](std::span<const View> in, std::span<const View> out) {
    parallel_for(batch, [&](int64_t image, int) {
      detect(p, {in[0].as<Detection>() + image * count, static_cast<size_t>(count)},
             out[0].as<Detection>() + image * count);
    });
  };
  return cast(host_call("multibox_detection", Values{stop_gradient(rows)}, {rows.type()}, body)[0],
              scores.dtype());
}

const Registered detection =
    define<DetectionParams>("_contrib_MultiBoxDetection")
        .alias("MultiBoxDetection", "_npx_multibox_detection")
        .summary("Turns class scores and offsets into rows of class, score and corners, without duplicates.")
        .inputs("cls_prob", "loc_pred", "anchor")
        .param("clip", &DetectionParams::clip, "1")
        .param("threshold", &DetectionParams::threshold, "0.00999999978")
        .param("background_id", &DetectionParams::background_id, "0")
        .param("nms_threshold", &DetectionParams::nms_threshold, "0.5")
        .param("force_suppress", &DetectionParams::force_suppress, "0")
        .param("variances", &DetectionParams::variances, "[0.1,0.1,0.2,0.2]")
        .param("nms_topk", &DetectionParams::nms_topk, "-1")
        .check([](const DetectionParams& p) { check_variances(p.variances); })
        .infer(infer_detection)
        .types(type_follows_data)
        .lower(lower_detection);

struct TargetParams {
  double overlap_threshold;
  double ignore_label;
  double negative_mining_ratio;
  double negative_mining_thresh;
  int minimum_negative_samples;  // MXNet quirk: on a CPU this has no effect.
  Reals variances;
};

void infer_target(Inference& node) {
  node.set_input(0, Shape{1, unknown_dim, 4});
  if (!has_rank(node, 1, 3, "(batch, objects, class and corners)")) return;
  const int64_t anchors = node.input(0).shape[1];
  const Shape& labels = node.input(1).shape;
  if (labels[1] == 0 || (labels[2] >= 0 && labels[2] < 5)) {
    fail("{} has shape {}, but needs rows of a class and four corners", node.describe_input(1), labels);
  }
  node.set_input(2, Shape{labels[0], unknown_dim, anchors});
  for (const size_t i : {0, 1}) node.set_output(i, Shape{labels[0], times(anchors, 4)});
  node.set_output(2, Shape{labels[0], anchors});
}

// An anchor is assigned an object's index, or one of these.
constexpr int64_t background = -1;
constexpr int64_t ignored = -2;

// The rows of (class, corners) that come before the first with class -1.
std::vector<Box> objects_in(const float* labels, int64_t rows) {
  std::vector<Box> objects;
  for (int64_t row = 0; row < rows && labels[row * 5] != -1; ++row)
    objects.push_back(Box::from_corners(labels + row * 5 + 1));
  return objects;
}

void assign_anchors(const TargetParams& p, std::span<const Box> anchors, const std::vector<Box>& objects,
                    const float* background_probability, int64_t* assigned) {
  constexpr float least_overlap = 1e-6F;
  const int64_t count = std::ssize(anchors);
  std::fill_n(assigned, count, ignored);
  if (objects.empty()) return;

  std::vector<Candidate> pairs;
  std::vector<Candidate> nearest(anchors.size(), {-1, 0});
  for (int64_t anchor = 0; anchor < count; ++anchor) {
    for (int64_t object = 0; object < std::ssize(objects); ++object) {
      const float shared = overlap(anchors[anchor], objects[object]);
      if (shared > least_overlap) pairs.push_back({shared, anchor * std::ssize(objects) + object});
      if (shared > nearest[anchor].score) nearest[anchor] = {shared, object};
    }
  }
  // Every object gets an anchor of its own, and then every other anchor that overlaps it enough.
  const Matching matching = match_greedily(std::move(pairs), count, std::ssize(objects));
  const bool mines = p.negative_mining_ratio > 0;
  std::vector<Candidate> negatives;
  int64_t positives = 0;
  for (int64_t anchor = 0; anchor < count; ++anchor) {
    const auto [shared, object] = nearest[anchor];
    if (matching.column_of_row[anchor] >= 0) {
      assigned[anchor] = matching.column_of_row[anchor];
    } else if (p.overlap_threshold > 0 && shared > static_cast<float>(p.overlap_threshold)) {
      assigned[anchor] = object;
    } else if (!mines || shared < static_cast<float>(p.negative_mining_thresh)) {
      negatives.push_back({-background_probability[anchor], anchor});
    }
    if (assigned[anchor] >= 0) ++positives;
  }
  // Mining keeps the anchors that the network is least sure are background.
  const float wanted = static_cast<float>(positives) * static_cast<float>(p.negative_mining_ratio);
  if (mines && wanted < static_cast<float>(count)) keep_best(negatives, static_cast<int64_t>(wanted));
  for (const Candidate& negative : negatives) assigned[negative.index] = background;
}

Values lower_target(const TargetParams& p, const Call& call) {
  const Value anchors = stop_gradient(call[0]);
  const Value labels = stop_gradient(call[1]);
  const Value predictions = stop_gradient(call[2]);
  const int64_t batch = labels.dim(0);
  const int64_t rows = labels.dim(1);
  const int64_t count = anchors.dim(1);
  const DType type = anchors.dtype();
  const Value objects = slice_axis(labels, 2, 0, 5);
  const Values inputs = {cast(anchors, DType::float32), cast(objects, DType::float32),
                         slice_axis(softmax(cast(predictions, DType::float32), 1), 1, 0, 1)};
  const auto body = [=](std::span<const View> in, std::span<const View> out) {
    parallel_for(batch, [&](int64_t image, int) {
      assign_anchors(p, {in[0].as<Box>(), static_cast<size_t>(count)},
                     objects_in(in[1].as<float>() + image * rows * 5, rows),
                     in[2].as<float>() + image * count, out[0].as<int64_t>() + image * count);
    });
  };
  const Value assigned = host_call("multibox_target", inputs, {{{batch, count, 1}, DType::int64}}, body)[0];

  const Value positive = cast(assigned >= 0, type);
  const Value matched = take_along_axis(cast(objects, type), relu(assigned), 1);
  const Value variances = literal({{4}, type}, {p.variances.begin(), p.variances.end()});
  const Value offsets = where(positive, encode_boxes(slice_axis(matched, 2, 1, 5), anchors) / variances, 0);
  const Value classes = where(positive, slice_axis(matched, 2, 0, 1) + 1,
                              where(cast(equal(assigned, ignored), type), p.ignore_label, 0));
  const Shape flat = {batch, count * 4};
  return {reshape(offsets, flat), reshape(broadcast_to(positive, offsets.shape()), flat),
          squeeze(classes, 2)};
}

const Registered target =
    define<TargetParams>("_contrib_MultiBoxTarget")
        .alias("MultiBoxTarget", "_npx_multibox_target")
        .summary("Matches anchors with labelled objects, and gives the offsets and classes to train towards.")
        .inputs("anchor", "label", "cls_pred")
        .outputs("loc_target", "loc_mask", "cls_target")
        .param("overlap_threshold", &TargetParams::overlap_threshold, "0.5")
        .param("ignore_label", &TargetParams::ignore_label, "-1")
        .param("negative_mining_ratio", &TargetParams::negative_mining_ratio, "-1")
        .param("negative_mining_thresh", &TargetParams::negative_mining_thresh, "0.5")
        .param("minimum_negative_samples", &TargetParams::minimum_negative_samples, "0")
        .param("variances", &TargetParams::variances, "[0.1,0.1,0.2,0.2]")
        .check([](const TargetParams& p) { check_variances(p.variances); })
        .infer(infer_target)
        .types(type_follows_data)
        .lower(lower_target);

}  // namespace
}  // namespace ebb
