// Connectionist temporal classification: the likelihood of a transcript, summed over its alignments.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.h"
#include "ops/define.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

enum class Blank : int { first, last };

struct CtcParams {
  bool use_data_lengths;
  bool use_label_lengths;
  Blank blank_label;

  size_t label_lengths_input() const { return use_data_lengths ? 3 : 2; }
};
using P = CtcParams;

constexpr double impossible = -std::numeric_limits<double>::infinity();

double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == impossible ? a : a + std::log1p(std::exp(b - a));
}

// One sequence of a batch, within arrays of shape (time, batch, classes).
struct Sequence {
  const double* log_probabilities;
  double* gradient;
  int64_t stride;  // from one step to the next
  int64_t classes;
  int64_t steps;
};

// The states of an alignment: the labels, with a blank before, between and after them.
std::vector<int64_t> states_of(std::span<const int64_t> labels, int64_t blank, int64_t classes) {
  std::vector<int64_t> states = {blank};
  for (const int64_t label : labels) {
    if (label < 0 || label >= classes)
      fail(ErrorKind::index, "label {} is not one of the {} classes", label, classes);
    states.push_back(label);
    states.push_back(blank);
  }
  return states;
}

// Turns the log likelihood of being in each state into that of entering each at the next step. A state is
// entered from itself, from the one before, or across a blank from a different label.
void enter_states(std::span<const int64_t> states, std::span<double> likelihoods) {
  for (size_t s = states.size() - 1; s > 0; --s) {
    likelihoods[s] = log_add(likelihoods[s], likelihoods[s - 1]);
    if (s >= 2 && states[s] != states[s - 2]) likelihoods[s] = log_add(likelihoods[s], likelihoods[s - 2]);
  }
}

// Returns the loss, and writes its gradient with respect to the scores over zeros.
double align(const Sequence& sequence, std::vector<int64_t> states) {
  const size_t count = states.size();
  std::vector<double> current(count, impossible);
  const auto emit = [&](int64_t step) {
    for (size_t s = 0; s < count; ++s)
      current[s] += sequence.log_probabilities[step * sequence.stride + states[s]];
  };
  std::vector<double> prefixes;
  prefixes.reserve(count * static_cast<size_t>(sequence.steps));
  current[0] = 0;
  for (int64_t step = 0; step < sequence.steps; ++step) {
    enter_states(states, current);
    emit(step);
    prefixes.insert(prefixes.end(), current.begin(), current.end());
  }
  const double total = count > 1 ? log_add(current[count - 1], current[count - 2]) : current[0];
  // MXNet quirk: a transcript too long for its sequence has a loss of zero.
  if (total == impossible) return 0;

  // The suffixes are the prefixes of the reversed problem.
  std::ranges::reverse(states);
  std::ranges::fill(current, impossible);
  current[0] = 0;
  for (int64_t step = sequence.steps - 1; step >= 0; --step) {
    enter_states(states, current);
    double* gradient = sequence.gradient + step * sequence.stride;
    const double* scores = sequence.log_probabilities + step * sequence.stride;
    for (int64_t i = 0; i < sequence.classes; ++i) gradient[i] = std::exp(scores[i]);
    const double* prefix = prefixes.data() + static_cast<size_t>(step) * count;
    for (size_t s = 0; s < count; ++s)
      gradient[states[s]] -= std::exp(prefix[count - 1 - s] + current[s] - total);
    emit(step);
  }
  return -total;
}

int64_t checked_length(const char* name, int64_t length, int64_t most) {
  require(length >= 0 && length <= most, "{} holds {}, but a length must be from 0 to {}", name, length,
          most);
  return length;
}

void align_batch(const P& p, std::span<const View> in, std::span<const View> out) {
  const Shape& shape = in[0].shape();
  const int64_t classes = shape[2];
  const int64_t width = in[1].shape()[1];
  const bool blank_first = p.blank_label == Blank::first;
  std::fill_n(out[1].as<double>(), shape.elements(), 0.0);
  parallel_for(shape[1], [&](int64_t i, int) {
    const int64_t* labels = in[1].as<int64_t>() + i * width;
    const int64_t length =
        p.use_label_lengths
            ? checked_length("label_lengths", in[p.label_lengths_input()].as<int64_t>()[i], width)
            : std::find(labels, labels + width, blank_first ? 0 : -1) - labels;
    const int64_t steps =
        p.use_data_lengths ? checked_length("data_lengths", in[2].as<int64_t>()[i], shape[0]) : shape[0];
    const Sequence sequence = {in[0].as<double>() + i * classes, out[1].as<double>() + i * classes,
                               shape[1] * classes, classes, steps};
    out[0].as<double>()[i] = align(
        sequence, states_of({labels, static_cast<size_t>(length)}, blank_first ? 0 : classes - 1, classes));
  });
}

// The second output is the gradient of each sequence's loss.
Values lower_ctc(const P& p, const Call& in) {
  const Value& x = in[0];
  require(x.dim(2) > 0, "scores of shape {} have no class for the blank", x.shape());
  Values operands = {log_softmax(cast(stop_gradient(x), DType::float64), 2)};
  for (const Value& counts : in.inputs.subspan(1))
    operands.push_back(cast(stop_gradient(counts), DType::int64));
  const Values results = host_call(
      "ctc", operands, {{{x.dim(1)}, DType::float64}, {x.shape(), DType::float64}},
      [p](std::span<const View> inputs, std::span<const View> outputs) { align_batch(p, inputs, outputs); });
  const Value slopes = cast(results[1], x.dtype());
  const auto rule = [](const Backward& back) {
    return Values{back.saved[0] * along_axis(back.gradient(), 1, 3)};
  };
  return {with_gradient({x}, cast(results[0], x.dtype()), {without_derivative(slopes, {&x, 1})}, rule),
          slopes};
}

void infer_ctc(Inference& node) {
  if (!has_rank(node, 0, 3, "(time, batch, classes)")) return;
  const Shape& data = node.input(0).shape;
  node.set_input(1, Shape{data[1], unknown_dim});
  for (size_t i = 2; i < node.input_count(); ++i) node.set_input(i, Shape{data[1]});
  node.set_output(0, Shape{data[1]});
  node.set_output(1, data);
}

Names list_ctc_inputs(const P& p) {
  Names names = {"data", "label"};
  if (p.use_data_lengths) names.emplace_back("data_lengths");
  if (p.use_label_lengths) names.emplace_back("label_lengths");
  return names;
}

const Registered ctc_loss =
    define<P>("CTCLoss")
        .alias("ctc_loss", "_contrib_CTCLoss", "_contrib_ctc_loss")
        .summary("The negative log likelihood of each transcript, over all its alignments to the scores.")
        .inputs("data", "label", "data_lengths", "label_lengths")
        .list_inputs(list_ctc_inputs)
        .outputs("output0", "output1")
        .visible_outputs([] { return 1; })
        .param("use_data_lengths", &P::use_data_lengths, "0")
        .param("use_label_lengths", &P::use_label_lengths, "0")
        .choice("blank_label", &P::blank_label, {"first", "last"}, "first")
        .infer(infer_ctc)
        .types(type_follows_data)
        .lower(lower_ctc);

}  // namespace
}  // namespace ebb
