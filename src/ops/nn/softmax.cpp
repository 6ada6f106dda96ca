// softmax and its relatives.
#include <limits>

#include "ops/define.h"
#include "ops/nn/sequence.h"
#include "trace/layers.h"

namespace ebb {
namespace {

enum class ResultType : int { same, float16, float32, float64 };

struct SoftmaxParams {
  int axis;
  std::optional<double> temperature;
  ResultType dtype;
  std::optional<bool> use_length;

  bool has_length() const { return use_length.value_or(false); }
  DType result_type(DType data) const {
    constexpr DType types[] = {DType::unknown, DType::float16, DType::float32, DType::float64};
    return dtype == ResultType::same ? data : types[static_cast<int>(dtype)];
  }
};
using P = SoftmaxParams;

void infer_softmax(const P& p, Inference& node) {
  shape_of_first(node);
  if (!p.has_length() || !node.input(0).shape.has_rank()) return;
  Shape lines = node.input(0).shape;
  lines.erase(lines.begin() + normalize_axis(p.axis, lines.rank()));
  node.set_input(1, lines.empty() ? Shape{1} : lines);
}

void type_softmax(const P& p, Inference& node) {
  if (p.dtype == ResultType::same) return type_of_first(node);
  node.set_output(0, p.result_type(DType::unknown));
}

// The input over the temperature, in a type that is as precise as the result's.
Value logits(const P& p, const Value& x, double sign) {
  const bool precise = x.dtype() == DType::float64 || p.dtype == ResultType::float64;
  const Value wide = cast(x, precise ? DType::float64 : DType::float32);
  const double divisor = sign * p.temperature.value_or(1);
  return divisor == 1 ? wide : Value(wide / divisor);
}

// A scalar counts as a line of one element.
Value whole_lines(const P& p, const Value& x, double sign, bool logarithmic) {
  const Value lines = logits(p, x.rank() == 0 ? reshape(x, {1}) : x, sign);
  const Value y = logarithmic ? log_softmax(lines, p.axis) : softmax(lines, p.axis);
  return cast(x.rank() == 0 ? reshape(y, x.shape()) : y, p.result_type(x.dtype()));
}

Value lower_softmax(const P& p, const Call& in) {
  if (!p.has_length()) return whole_lines(p, in[0], 1, false);
  const Value x = logits(p, in[0], 1);
  const DType type = p.result_type(in[0].dtype());
  const int axis = normalize_axis(p.axis, x.rank());
  const Value inside = within_length(reshape(in[1], x.shape().with(axis, 1)), axis, x.dim(axis), x.dtype());
  const Value y = softmax(where(inside, x, -std::numeric_limits<double>::infinity()), axis);
  return cast(where(inside, y, 0), type);
}

Definition<P> define_softmax(const char* name) {
  return define<P>(name)
      .inputs("data")
      .param("axis", &P::axis, "-1")
      .param("temperature", &P::temperature, "None")
      .choice("dtype", &P::dtype, {"None", "float16", "float32", "float64"}, "None")
      .param("use_length", &P::use_length, "0")
      .infer(infer_softmax)
      .types(type_softmax);
}

void refuse_length(const P& p) { require(!p.has_length(), "only softmax itself takes use_length"); }

const Registered plain_softmax =
    define_softmax("softmax")
        .alias("_npx_softmax")
        .summary("Turns each line along an axis into probabilities, optionally only up to a length.")
        .inputs("data", "length")
        .list_inputs([](const P& p) { return p.has_length() ? Names{"data", "length"} : Names{"data"}; })
        .lower(lower_softmax);

const Registered logarithmic_softmax =
    define_softmax("log_softmax")
        .alias("_npx_log_softmax")
        .summary("The logarithm of softmax, computed without overflow.")
        .check(refuse_length)
        .lower([](const P& p, const Value& x) { return whole_lines(p, x, 1, true); });

const Registered softmin =
    define_softmax("softmin")
        .summary("The softmax of the negated input.")
        .check(refuse_length)
        .lower([](const P& p, const Value& x) { return whole_lines(p, x, -1, false); });

enum class SoftmaxMode : int { channel, instance };

struct SoftmaxActivationParams {
  SoftmaxMode mode;
};

const Registered softmax_activation =
    define<SoftmaxActivationParams>("SoftmaxActivation")
        .summary("The softmax over the channels, or over the last axis.")
        .inputs("data")
        .choice("mode", &SoftmaxActivationParams::mode, {"channel", "instance"}, "instance")
        .infer(same_shape)
        .lower([](const SoftmaxActivationParams& p, const Value& x) {
          return softmax(x, p.mode == SoftmaxMode::channel ? 1 : -1);
        });

}  // namespace
}  // namespace ebb
