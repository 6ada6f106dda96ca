#include "ops/detection/geometry.h"

#include "ops/define.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

Value first_pair(const Value& boxes) { return slice_axis(boxes, -1, 0, 2); }
Value second_pair(const Value& boxes) { return slice_axis(boxes, -1, 2, 4); }

// Each holds an x and a y.
struct Extents {
  Expr center;
  Expr size;
  Expr low;
  Expr high;
};

Extents extents_of(const Value& boxes, BoxFormat format) {
  const Value a = first_pair(boxes);
  const Value b = second_pair(boxes);
  if (format == BoxFormat::center) return {a, b, a - b * 0.5, a + b * 0.5};
  return {(a + b) * 0.5, b - a, a, b};
}

}  // namespace

Value convert_boxes(const Value& boxes, BoxFormat from, BoxFormat to) {
  if (from == to) return boxes;
  const Extents box = extents_of(boxes, from);
  return to == BoxFormat::center ? concat({box.center, box.size}, -1) : concat({box.low, box.high}, -1);
}

Value decode_boxes(const Value& offsets, const Value& anchors, BoxFormat format, const Reals& scales,
                   double limit) {
  const Extents anchor = extents_of(anchors, format);
  const Value scaled = offsets * literal({{4}, offsets.dtype()}, {scales.begin(), scales.end()});
  const Value center = first_pair(scaled) * anchor.size + anchor.center;
  const Expr stretch = second_pair(scaled);
  const Value half = exp(limit > 0 ? minimum(stretch, limit) : stretch) * anchor.size * 0.5;
  return concat({center - half, center + half}, -1);
}

Value encode_boxes(const Value& targets, const Value& anchors) {
  const Extents target = extents_of(targets, BoxFormat::corner);
  const Extents anchor = extents_of(anchors, BoxFormat::corner);
  return concat({(target.center - anchor.center) / anchor.size, log(target.size / anchor.size)}, -1);
}

namespace {

struct OverlapParams {
  BoxFormat format;
};

Value area_of(const Value& sizes) {
  return relu(slice_axis(sizes, -1, 0, 1)) * relu(slice_axis(sizes, -1, 1, 2));
}

Value lower_overlap(const OverlapParams& p, const Value& lhs, const Value& rhs) {
  Shape shape;
  for (const Value& boxes : {lhs, rhs}) {
    require(boxes.rank() >= 1 && boxes.dim(-1) == 4, "boxes of shape {} do not end in four coordinates",
            boxes.shape());
    shape.append(boxes.shape().begin(), boxes.shape().end() - 1);
  }
  // MXNet quirk: the overlap has a gradient of zero, as have decoding and encoding.
  const DType type = widened(lhs.dtype());
  const Extents a = extents_of(reshape(cast(stop_gradient(lhs), type), {lhs.elements() / 4, 1, 4}), p.format);
  const Extents b = extents_of(reshape(cast(stop_gradient(rhs), type), {1, rhs.elements() / 4, 4}), p.format);
  const Value shared = area_of(minimum(a.high, b.high) - maximum(a.low, b.low));
  const Value ratio = where(shared <= 0, 0, shared / (area_of(a.size) + area_of(b.size) - shared));
  return reshape(cast(ratio, lhs.dtype()), shape);
}

const Registered box_iou =
    define<OverlapParams>("_contrib_box_iou")
        .alias("_npx_box_iou")
        .summary("The intersection over union of every box on the left with every box on the right.")
        .inputs("lhs", "rhs")
        .choice("format", &OverlapParams::format, {"center", "corner"}, "corner")
        .lower(lower_overlap);

struct DecodeParams {
  double std0;
  double std1;
  double std2;
  double std3;
  double clip;
  BoxFormat format;
};

const Registered box_decode =
    define<DecodeParams>("_contrib_box_decode")
        .alias("_npx_box_decode")
        .summary("Applies predicted offsets to anchors, and gives the boxes' corners.")
        .inputs("data", "anchors")
        .param("std0", &DecodeParams::std0, "1")
        .param("std1", &DecodeParams::std1, "1")
        .param("std2", &DecodeParams::std2, "1")
        .param("std3", &DecodeParams::std3, "1")
        .param("clip", &DecodeParams::clip, "-1")
        .choice("format", &DecodeParams::format, {"center", "corner"}, "center")
        .infer([](Inference& node) {
          node.set_input(0, Shape{unknown_dim, unknown_dim, 4});
          shape_of_first(node);
          node.set_input(1, Shape{1, node.input(0).shape[1], 4});
        })
        .lower([](const DecodeParams& p, const Value& offsets, const Value& anchors) {
          return decode_boxes(stop_gradient(offsets), stop_gradient(anchors), p.format,
                              {p.std0, p.std1, p.std2, p.std3}, p.clip);
        });

void infer_encode(Inference& node) {
  node.set_input(2, Shape{unknown_dim, unknown_dim, 4});
  const Shape& anchors = node.input(2).shape;
  for (const size_t i : {0, 1}) node.set_input(i, Shape{anchors[0], anchors[1]});
  node.set_input(3, Shape{anchors[0], unknown_dim, 4});
  for (const size_t i : {4, 5}) node.set_input(i, Shape{4});
  for (const size_t i : {0, 1}) node.set_output(i, anchors);
}

// An anchor that is not a positive sample may be matched with anything, -1 included.
Values lower_encode(const Call& in) {
  const Value positive = expand_dims(in[0] > 0.5, 2);
  const Value targets = take_along_axis(in[3], where(positive, expand_dims(in[1], 2), 0), 1);
  return {stop_gradient(where(positive, (encode_boxes(targets, in[2]) - in[4]) / in[5], 0)),
          stop_gradient(broadcast_to(positive, in[2].shape()))};
}

const Registered box_encode =
    define("_contrib_box_encode")
        .alias("_npx_box_encode")
        .summary("The standardised offsets from positive anchors to their boxes, and a mask of those.")
        .inputs("samples", "matches", "anchors", "refs", "means", "stds")
        .outputs("output0", "output1")
        .infer(infer_encode)
        .lower(lower_encode);

}  // namespace
}  // namespace ebb
