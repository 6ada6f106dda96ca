// The region proposals of Faster R-CNN. Here a box includes the pixels at both of its ends.
#include <cmath>

#include "base/parallel.h"
#include "ops/define.h"
#include "ops/detection/selection.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

struct ProposalParams {
  int rpn_pre_nms_top_n;
  int rpn_post_nms_top_n;
  double threshold;
  int rpn_min_size;
  Reals scales;
  Reals ratios;
  int feature_stride;
  bool output_score;
  bool iou_loss;

  int64_t anchor_count() const { return std::ssize(scales) * std::ssize(ratios); }
};
using P = ProposalParams;

// A row of the input im_info.
struct ImageInfo {
  float height;
  float width;
  float scale;
};

// A row of the first output.
struct Region {
  float image;
  Box box;
};

void check_proposal(const P& p) {
  require_extent("rpn_post_nms_top_n", p.rpn_post_nms_top_n);
  require_extent("feature_stride", p.feature_stride);
  require(p.anchor_count() > 0, "scales and ratios must not be empty");
}

void infer_proposal(const P& p, Inference& node) {
  if (!is_image(node, 0)) return;
  const Shape& scores = node.input(0).shape;
  if (scores[2] == 0 || scores[3] == 0)
    fail("{} has no pixels: its shape is {}", node.describe_input(0), scores);
  node.set_input(0, scores.with(1, 2 * p.anchor_count()));
  node.set_input(1, scores.with(1, 4 * p.anchor_count()));
  node.set_input(2, Shape{scores[0], 3});
  const int64_t regions = times(scores[0], p.rpn_post_nms_top_n);
  node.set_output(0, Shape{regions, 5});
  node.set_output(1, Shape{regions, 1});
}

Box box_around(float x, float y, float width, float height) {
  return {x - (width - 1) / 2, y - (height - 1) / 2, x + (width - 1) / 2, y + (height - 1) / 2};
}

// Those of the feature map's first pixel.
std::vector<Box> base_anchors(const P& p) {
  const auto side = static_cast<float>(p.feature_stride);
  std::vector<Box> anchors;
  for (const double given_ratio : p.ratios) {
    const auto ratio = static_cast<float>(given_ratio);
    const float width = std::round(std::sqrt(std::floor(side * side / ratio)));
    for (const double given_scale : p.scales) {
      const auto scale = static_cast<float>(given_scale);
      anchors.push_back(
          box_around((side - 1) / 2, (side - 1) / 2, width * scale, std::round(width * ratio) * scale));
    }
  }
  return anchors;
}

Box refine(const P& p, const Box& anchor, const float* delta, const ImageInfo& image) {
  const float width = anchor.width() + 1;
  const float height = anchor.height() + 1;
  const Box box = p.iou_loss ? Box{anchor.left + delta[0], anchor.top + delta[1], anchor.right + delta[2],
                                   anchor.bottom + delta[3]}
                             : box_around(delta[0] * width + (anchor.left + anchor.width() / 2),
                                          delta[1] * height + (anchor.top + anchor.height() / 2),
                                          std::exp(delta[2]) * width, std::exp(delta[3]) * height);
  const auto inside = [](float position, float extent) {
    return std::max(std::min(position, extent - 1), 0.0F);
  };
  return {inside(box.left, image.width), inside(box.top, image.height), inside(box.right, image.width),
          inside(box.bottom, image.height)};
}

struct Proposals {
  std::vector<Box> boxes;
  std::vector<Candidate> candidates;
};

// Scores are (rows, columns, anchors), with four deltas for each. Boxes that are too small, or that come from
// the image's padding, score -1.
Proposals propose(const P& p, const float* scores, const float* deltas, int64_t rows, int64_t columns,
                  const ImageInfo& image) {
  const std::vector<Box> anchors = base_anchors(p);
  const auto stride = static_cast<float>(p.feature_stride);
  const float least = static_cast<float>(p.rpn_min_size) * image.scale;
  Proposals all;
  for (int64_t pixel = 0; pixel < rows * columns; ++pixel) {
    const int64_t row = pixel / columns;
    const float x = static_cast<float>(pixel % columns) * stride;
    const float y = static_cast<float>(row) * stride;
    const bool in_padding = x + stride > image.width || y + stride > image.height;
    for (const Box& anchor : anchors) {
      const int64_t index = std::ssize(all.boxes);
      Box box = refine(p, {anchor.left + x, anchor.top + y, anchor.right + x, anchor.bottom + y},
                       deltas + 4 * index, image);
      const bool small = box.width() + 1 < least || box.height() + 1 < least;
      if (small)
        box = {box.left - least / 2, box.top - least / 2, box.right + least / 2, box.bottom + least / 2};
      all.boxes.push_back(box);
      all.candidates.push_back({small || in_padding ? -1 : scores[index], index});
    }
  }
  return all;
}

// If too few boxes survive, they are repeated.
void select_regions(const P& p, Proposals all, int64_t image, Region* regions, float* scores) {
  keep_best(all.candidates, p.rpn_pre_nms_top_n > 0 ? p.rpn_pre_nms_top_n : INT64_MAX);
  Suppressor suppressor(static_cast<float>(p.threshold));
  int kept = 0;
  for (const auto& [score, index] : all.candidates) {
    const Box& box = all.boxes[index];
    if (!suppressor.admit({box.left, box.top, box.right + 1, box.bottom + 1})) continue;
    regions[kept] = {static_cast<float>(image), box};
    scores[kept] = score;
    if (++kept == p.rpn_post_nms_top_n) break;
  }
  for (int i = kept; i < p.rpn_post_nms_top_n; ++i) {
    regions[i] = regions[i - kept];
    scores[i] = scores[i - kept];
  }
}

Values lower_proposal(const P& p, const Value& scores, const Value& deltas, const Value& images) {
  const int64_t batch = scores.dim(0);
  const int64_t rows = scores.dim(2);
  const int64_t columns = scores.dim(3);
  const int64_t count = rows * columns * p.anchor_count();
  const int64_t wanted = p.rpn_post_nms_top_n;
  // The first half of the channels score the background.
  Values inputs = {move_axis(slice_axis(scores, 1, p.anchor_count(), scores.dim(1)), 1, 3),
                   move_axis(deltas, 1, 3), images};
  for (Value& input : inputs) input = cast(stop_gradient(input), DType::float32);
  const auto body = [=](std::span<const View> in, std::span<const View> out) {
    parallel_for(batch, [&](int64_t i, int) {
      select_regions(p,
                     propose(p, in[0].as<float>() + i * count, in[1].as<float>() + i * count * 4, rows,
                             columns, in[2].as<ImageInfo>()[i]),
                     i, out[0].as<Region>() + i * wanted, out[1].as<float>() + i * wanted);
    });
  };
  const Values outputs =
      host_call("proposal", inputs,
                {{{batch * wanted, 5}, DType::float32}, {{batch * wanted, 1}, DType::float32}}, body);
  return {cast(outputs[0], scores.dtype()), cast(outputs[1], scores.dtype())};
}

Definition<P> define_proposal(const std::string& name) {
  return define<P>("_contrib_" + name)
      .alias(name)
      .inputs("cls_prob", "bbox_pred", "im_info")
      .outputs("output", "score")
      .visible_outputs([](const P& p) { return p.output_score ? 2 : 1; })
      .param("rpn_pre_nms_top_n", &P::rpn_pre_nms_top_n, "6000")
      .param("rpn_post_nms_top_n", &P::rpn_post_nms_top_n, "300")
      .param("threshold", &P::threshold, "0.699999988")
      .param("rpn_min_size", &P::rpn_min_size, "16")
      .param("scales", &P::scales, "[4,8,16,32]")
      .param("ratios", &P::ratios, "[0.5,1,2]")
      .param("feature_stride", &P::feature_stride, "16")
      .param("output_score", &P::output_score, "0")
      .param("iou_loss", &P::iou_loss, "0")
      .check(check_proposal)
      .infer(infer_proposal)
      .types(type_follows_data);
}

const Registered proposal =
    define_proposal("Proposal")
        .summary("Chooses an image's most promising regions from scored and refined anchors.")
        .lower(lower_proposal);

const Registered multi_proposal =
    define_proposal("MultiProposal").summary("Proposal, for each image of a batch.").lower(lower_proposal);

}  // namespace
}  // namespace ebb
