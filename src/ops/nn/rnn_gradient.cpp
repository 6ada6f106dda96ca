// Backpropagation through time. The slopes of all steps are found at once, so that a step is one small matmul
// and a few products, and each weight's gradient is one large matmul.
#include <array>

#include "ops/nn/rnn_pass.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

using P = RnnParams;

constexpr std::array record_fields = {
    &PassRecord::hidden_weight, &PassRecord::projection, &PassRecord::active,
    &PassRecord::first_hidden,  &PassRecord::first_cell, &PassRecord::hidden,
    &PassRecord::cells,         &PassRecord::gates,      &PassRecord::driven};

// The inputs that get a gradient. Only an LSTM has the last two, and the projection is optional.
enum Source : uint8_t { of_driven, of_weight, of_bias, of_hidden, of_cell, of_projection };

// The state that each step started from.
Value states_before(const PassSteps& steps, const Value& first, const Value& states) {
  if (steps.count == 1) return first;
  const int64_t rows = states.dim(0);
  return steps.reversed ? concat({slice_axis(states, 0, steps.batch, rows), first}, 0)
                        : concat({first, slice_axis(states, 0, 0, rows - steps.batch)}, 0);
}

Expr sigmoid_slope(const Expr& y) { return y * (1 - y); }
Expr tanh_slope(const Expr& y) { return 1 - y * y; }

// The derivatives within each step. Those per gate are (rows, gates, width), and the others (rows, 1, width).
struct Slopes {
  Value recurrent;     // of the hidden state by each recurrent term; for an LSTM's first three, of the cell
  Value driven;        // the same by each input term, if that differs
  Value kept_hidden;   // of the hidden state by the one before, directly; absent if zero
  Value through_cell;  // of the hidden state by the cell
  Value kept_cell;     // of the cell by the one before
  Value unprojected;   // not a slope: the hidden state before its projection, as a matrix
};

class PassGradient {
 public:
  PassGradient(const P& p, const PassSteps& steps, std::span<const Value> saved) : p_(p), steps_(steps) {
    for (size_t i = 0; i < record_fields.size(); ++i) record_.*record_fields[i] = saved[i];
    before_ = states_before(steps, record_.first_hidden, record_.hidden);
  }

  Values run(const Backward& back) const;

 private:
  // A step past its sequence's length only hands the state on.
  Value masked(const Expr& slope, double idle = 0) const {
    return expand_dims(record_.active ? where(record_.active, slope, idle) : slope, 1);
  }
  Slopes plain_slopes() const;
  Slopes gru_slopes() const;
  Slopes lstm_slopes() const;
  Slopes slopes() const;

  const P& p_;
  PassSteps steps_;
  PassRecord record_;
  Value before_;
};

Slopes PassGradient::plain_slopes() const {
  return {masked(p_.mode == Cell::relu ? record_.hidden > 0 : tanh_slope(record_.hidden))};
}

Slopes PassGradient::gru_slopes() const {
  const auto driven = [&](int64_t index) { return gate_of(p_, record_.driven, index); };
  const auto recurrent = [&](int64_t index) { return gate_of(p_, record_.gates, index); };
  const Value reset = sigmoid(driven(0) + recurrent(0));
  const Value update = sigmoid(driven(1) + recurrent(1));
  const Value candidate = tanh(driven(2) + reset * recurrent(2));
  const Expr by_candidate = (1 - update) * tanh_slope(candidate);
  const Value by_reset = masked(by_candidate * recurrent(2) * sigmoid_slope(reset));
  const Value by_update = masked((before_ - candidate) * sigmoid_slope(update));
  return {concat({by_reset, by_update, masked(by_candidate * reset)}, 1),
          concat({by_reset, by_update, masked(by_candidate)}, 1), masked(update, 1)};
}

Slopes PassGradient::lstm_slopes() const {
  const Value input = sigmoid(gate_of(p_, record_.gates, 0));
  const Value forget = sigmoid(gate_of(p_, record_.gates, 1));
  const Value candidate = tanh(gate_of(p_, record_.gates, 2));
  const Value output = sigmoid(gate_of(p_, record_.gates, 3));
  const Value squashed = tanh(record_.cells);
  const Value previous = states_before(steps_, record_.first_cell, record_.cells);
  Value unclipped;
  if (p_.lstm_state_clip_min && p_.lstm_state_clip_max) {
    const Expr cell = forget * previous + input * candidate;
    unclipped = (cell >= *p_.lstm_state_clip_min) * (cell <= *p_.lstm_state_clip_max);
  }
  const auto of_cell_by = [&](const Expr& slope, double idle = 0) {
    return masked(unclipped ? where(unclipped, slope, 0) : slope, idle);
  };
  Slopes result;
  result.recurrent =
      concat({of_cell_by(candidate * sigmoid_slope(input)), of_cell_by(previous * sigmoid_slope(forget)),
              of_cell_by(input * tanh_slope(candidate)), masked(squashed * sigmoid_slope(output))},
             1);
  result.through_cell = masked(output * tanh_slope(squashed));
  result.kept_cell = of_cell_by(forget, 1);
  if (record_.projection) result.unprojected = squeeze(masked(output * squashed), 1);
  return result;
}

Slopes PassGradient::slopes() const {
  if (p_.mode == Cell::gru) return gru_slopes();
  Slopes result = p_.is_lstm() ? lstm_slopes() : plain_slopes();
  if (record_.active) result.kept_hidden = expand_dims(1 - record_.active, 1);
  return result;
}

Values PassGradient::run(const Backward& back) const {
  const Slopes slope = slopes();
  const auto incoming = [&](size_t output, const Value& model) {
    return expand_dims(back.gradients[output] ? back.gradients[output] : full_like(model, 0), 1);
  };
  const auto times = [](const Value& rows, const Value& matrix) {
    return expand_dims(matmul(reshape(rows, {rows.dim(0), matrix.dim(0)}), matrix), 1);
  };
  const Value from_outputs = incoming(0, record_.hidden);
  const Value weight = transpose(record_.hidden_weight, {1, 0});
  const Value projection = record_.projection ? transpose(record_.projection, {1, 0}) : Value();
  const Value is_output_gate = p_.is_lstm() ? literal({{1, 4, 1}, weight.dtype()}, {0, 0, 0, 1}) : Value();

  // The gradients of the state that the step in hand gave, from the steps after it.
  Expr later_hidden = incoming(1, record_.first_hidden);
  Expr later_cell = p_.is_lstm() ? Expr(incoming(2, record_.first_cell)) : Expr(0);
  std::vector<Value> of_states(static_cast<size_t>(steps_.count));
  std::vector<Value> of_terms(of_states.size());
  for (int64_t turn = steps_.count - 1; turn >= 0; --turn) {
    const int64_t step = steps_.step(turn);
    const auto here = [&](const Value& rows) { return steps_.at(rows, step); };
    const Value hidden = later_hidden + here(from_outputs);
    Expr source = hidden;
    if (p_.is_lstm()) {
      const Value unprojected = projection ? times(hidden, projection) : hidden;
      const Value cell = later_cell + unprojected * here(slope.through_cell);
      later_cell = cell * here(slope.kept_cell);
      source = where(is_output_gate, unprojected, cell);
    }
    of_states[step] = hidden;
    of_terms[step] = source * here(slope.recurrent);
    later_hidden = times(of_terms[step], weight);
    if (slope.kept_hidden) later_hidden = later_hidden + hidden * here(slope.kept_hidden);
  }

  const Shape by_gate = {before_.dim(0), p_.gate_width()};
  const Value terms = reshape(concat(of_terms, 0), by_gate);
  // Weights are stored with a row for each output, so their gradients are computed in that order.
  const auto weight_gradient = [](const Value& inputs, const Value& outputs) {
    return transpose(matmul(transpose(outputs, {1, 0}), inputs), {1, 0});
  };
  Values result;
  result.push_back(slope.driven ? reshape(concat(of_states, 0) * slope.driven, by_gate) : terms);
  result.push_back(back.wants(of_weight) ? weight_gradient(before_, terms) : Value());
  result.push_back(back.wants(of_bias) ? squeeze(sum(terms, {0}), 0) : Value());
  result.push_back(squeeze(later_hidden, 1));
  if (p_.is_lstm()) result.push_back(squeeze(later_cell, 1));
  if (projection && back.wants(of_projection))
    result.push_back(weight_gradient(slope.unprojected, squeeze(concat(of_states, 0), 1)));
  return result;
}

}  // namespace

Values with_pass_gradient(const P& p, const PassSteps& steps, const Value& driven, const Value& hidden_bias,
                          PassRecord record, const Values& outputs) {
  Values sources = {driven, record.hidden_weight, hidden_bias, record.first_hidden};
  if (record.first_cell) sources.push_back(record.first_cell);
  if (record.projection) sources.push_back(record.projection);
  // A plain cell's slopes read only its outputs, which are on the tape. The gates are not.
  if (record.gates) record.gates = without_derivative(record.gates, sources);
  Values saved;
  for (const auto field : record_fields) saved.push_back(record.*field);
  return with_gradient(sources, outputs, saved, [p, steps](const Backward& back) {
    return PassGradient(p, steps, back.saved).run(back);
  });
}

}  // namespace ebb
