// Operators that join arrays, or split one into several.
#include "ops/family.h"

namespace ebb {
namespace {

// ---- Joining

struct ConcatParams {
  int num_args;
  int dim;
};

void concat_shapes(int64_t dim, Inference& node) {
  Shape common = node.output().shape;
  for (size_t i = 0; i < node.input_count() && !common.has_rank(); ++i) common = node.input(i).shape;
  if (!common.has_rank()) return;
  const int axis = normalize_axis(dim, common.rank());
  common[axis] = unknown_dim;

  int64_t total = 0;
  size_t unknown_count = 0;
  for (size_t i = 0; i < node.input_count(); ++i) {
    const Shape& part = node.input(i).shape;
    if (part.has_rank() && (part.rank() != common.rank() || !common.merge(part.with(axis, unknown_dim)))) {
      fail("{} has shape {}, but to join the others along axis {} it needs shape {}", node.describe_input(i),
           part, axis, common);
    }
    if (part.has_rank() && part[axis] != unknown_dim) {
      require(!__builtin_add_overflow(total, part[axis], &total), "the joined axis is too long");
    } else {
      ++unknown_count;
    }
  }
  node.set_output(0, unknown_count == 0 ? common.with(axis, total) : common);

  const int64_t whole = node.output().shape[axis];
  const bool one_is_left = unknown_count == 1 && whole >= total;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i).shape.is_known()) continue;
    node.set_input(i, common);
    if (one_is_left && node.input(i).shape[axis] == unknown_dim)
      node.set_input(i, common.with(axis, whole - total));
  }
}

Definition<ConcatParams> define_concat(const char* names, const char* summary) {
  return define<ConcatParams>(names, summary)
      .variadic("data", "num_args", &ConcatParams::num_args)
      .param("dim", &ConcatParams::dim, "1");
}

Value lower_concat(const ConcatParams& p, const Call& call) { return concat(call.inputs, p.dim); }

const Registered concat_operator =
    define_concat("Concat concat _sparse_concat", "Joins arrays along one of their axes.")
        .infer([](const ConcatParams& p, Inference& node) { concat_shapes(p.dim, node); })
        .lower(lower_concat);

// The parts that wait for the input's width are the first layer's input weights, one for each direction.
void parameter_shapes(const ConcatParams& p, Inference& node) {
  concat_shapes(p.dim, node);
  const Shape& whole = node.output().shape;
  if (!whole.is_known()) return;
  const int axis = normalize_axis(p.dim, whole.rank());
  int64_t rest = whole[axis];
  Dims waiting;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i).shape.is_known()) {
      rest -= node.input(i).shape[axis];
    } else {
      waiting.push_back(static_cast<int64_t>(i));
    }
  }
  if (waiting.size() != 2 || rest < 0 || rest % 2 != 0) return;
  for (const int64_t i : waiting) node.set_input(i, whole.with(axis, rest / 2));
}

const Registered parameter_concat = define_concat("_rnn_param_concat _npi_rnn_param_concat",
                                                  "Joins the flattened weights of a recurrent layer.")
                                        .infer(parameter_shapes)
                                        .lower(lower_concat);

struct ConcatenateParams {
  int num_args;
  std::optional<int> dim;  // what MXNet 1.6 called the axis
  std::optional<int> axis;

  std::optional<int> chosen_axis() const { return dim ? dim : axis; }
};

const Registered concatenate =
    define<ConcatenateParams>("_npi_concatenate", "Joins arrays along an axis, or flattened if it is None.")
        .variadic("data", "num_args", &ConcatenateParams::num_args)
        .param("dim", &ConcatenateParams::dim, "None")
        .param("axis", &ConcatenateParams::axis, "0")
        .infer([](const ConcatenateParams& p, Inference& node) {
          if (const auto axis = p.chosen_axis()) concat_shapes(*axis, node);
        })
        .lower([](const ConcatenateParams& p, const Call& call) {
          if (const auto axis = p.chosen_axis()) return concat(call.inputs, *axis);
          Values parts;
          for (const Value& part : call.inputs) parts.push_back(flatten(part));
          return concat(parts, 0);
        });

struct StackParams {
  int axis;
  int num_args;
};

void stack_shapes(const StackParams& p, Inference& node) {
  const Shape& output = node.output().shape;
  Shape part =
      output.has_rank() ? without_axis(output, normalize_axis(p.axis, output.rank())) : Shape::unknown();
  for (size_t i = 0; i < node.input_count(); ++i) {
    node.set_input(i, part);
    part = node.input(i).shape;
  }
  if (part.has_rank())
    node.set_output(0, with_new_axis(part, normalize_axis(p.axis, part.rank() + 1), p.num_args));
}

const Registered stack_operators = define_each<const char*>({"stack", "_npi_stack"}, [](const char* names) {
  define<StackParams>(names, "Joins arrays of one shape along a new axis.")
      .param("axis", &StackParams::axis, "0")
      .variadic("data", "num_args", &StackParams::num_args)
      .infer(stack_shapes)
      .lower([](const StackParams& p, const Call& call) { return stack(call.inputs, p.axis); });
});

// ---- Splitting

struct SplitParams {
  Dims indices;  // where each part starts, if there are no sections
  int sections;
  int axis;
  bool squeeze_axis;

  int64_t count() const { return sections > 0 ? sections : static_cast<int64_t>(indices.size()); }

  // Where a part starts. The first sections are one longer if they cannot all be equal.
  int64_t start(int64_t part, int64_t extent) const {
    if (part == count() || extent == 0) return extent;
    return sections > 0 ? part * (extent / sections) + std::min(part, extent % sections) : indices[part];
  }
};

Values split(const SplitParams& p, const Value& x) {
  const int64_t extent = x.dim(p.axis);
  Values parts;
  for (int64_t i = 0; i < p.count(); ++i) {
    const int64_t begin = p.start(i, extent);
    const int64_t end = p.start(i + 1, extent);
    require(0 <= begin && begin <= end && end <= extent,
            "indices {} do not ascend within an axis of extent {}", p.indices, extent);
    require(!p.squeeze_axis || end - begin == 1, "squeeze_axis needs parts of extent 1, not {}", end - begin);
    const Value part = slice_axis(x, p.axis, begin, end);
    parts.push_back(p.squeeze_axis ? legacy_result(squeeze(part, p.axis)) : part);
  }
  return parts;
}

void equal_split_shapes(const SplitParams& p, Inference& node) {
  const Shape& input = node.input(0).shape;
  Shape part = Shape::unknown();
  if (input.has_rank()) {
    const int axis = normalize_axis(p.axis, input.rank());
    const int64_t extent = input[axis];
    if (extent != unknown_dim && (p.squeeze_axis ? extent != p.sections : extent % p.sections != 0)) {
      fail("axis {} of shape {} cannot be split into {} {}", axis, input, p.sections,
           p.squeeze_axis ? "parts of extent 1, as squeeze_axis needs" : "equal parts");
    }
    part = p.squeeze_axis ? legacy_shape(without_axis(input, axis))
                          : input.with(axis, extent == unknown_dim ? extent : extent / p.sections);
  }
  // Any one output may be the first to learn an extent, such as the batch of a recurrent state.
  for (size_t i = 0; i < node.output_count() && !part.is_known(); ++i) {
    node.set_output(i, part);
    part = node.output(i).shape;
  }
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, part);
  if (input.is_known() || !part.has_rank()) return;

  if (!p.squeeze_axis) {
    const int axis = normalize_axis(p.axis, part.rank());
    node.set_input(0, part.with(axis, Shape{part[axis], p.sections}.product(0, 2)));
  } else if (input.rank() == 1) {
    node.set_input(0, Shape{p.sections});
  } else {
    node.set_input(0, with_new_axis(part, normalize_axis(p.axis, part.rank() + 1), p.sections));
  }
}

const Registered slice_channel =
    define<SplitParams>("SliceChannel split _npx_slice_channel", "Splits an axis into equal parts.")
        .inputs("data")
        .param("num_outputs", &SplitParams::sections)
        .param("axis", &SplitParams::axis, "1")
        .param("squeeze_axis", &SplitParams::squeeze_axis, "0")
        .list_outputs([](const SplitParams& p) { return numbered_outputs(p.sections); })
        .infer(equal_split_shapes)
        .lower(split);

const Registered split_v2 =
    define<SplitParams>(
        "_split_v2 _npi_split _npi_array_split",
        "Splits an axis into a number of sections, or into parts that start at given indices.")
        .inputs("data")
        .param("indices", &SplitParams::indices)
        .param("axis", &SplitParams::axis, "1")
        .param("squeeze_axis", &SplitParams::squeeze_axis, "0")
        .param("sections", &SplitParams::sections, "0")
        .list_outputs([](const SplitParams& p) { return default_outputs(p.count()); })
        .lower(split);

}  // namespace
}  // namespace ebb
