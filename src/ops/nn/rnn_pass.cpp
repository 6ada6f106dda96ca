#include "ops/nn/rnn_pass.h"

#include "trace/layers.h"

namespace ebb {
namespace {

using P = RnnParams;

Expr clipped(const P& p, const Expr& cell) {
  if (!p.lstm_state_clip_min || !p.lstm_state_clip_max) return cell;
  const Expr limited = clamp(cell, *p.lstm_state_clip_min, *p.lstm_state_clip_max);
  return p.lstm_state_clip_nan ? where(equal(cell, cell), limited, *p.lstm_state_clip_min) : limited;
}

struct Step {
  PassState state;
  Value gates;  // as in PassRecord
};

// `driven` is this step's input, already multiplied by its weight.
Step advance(const P& p, const PassWeights& weights, const Value& driven, const PassState& state) {
  const auto gate = [&](const Value& gates, int64_t index) { return gate_of(p, gates, index); };
  const Value recurrent = matmul(state.hidden, weights.hidden, weights.hidden_bias);
  if (p.mode == Cell::relu) return {{relu(recurrent + driven)}};
  if (p.mode == Cell::tanh) return {{tanh(recurrent + driven)}};
  if (p.mode == Cell::gru) {
    const Expr reset = sigmoid(gate(driven, 0) + gate(recurrent, 0));
    const Expr update = sigmoid(gate(driven, 1) + gate(recurrent, 1));
    const Expr candidate = tanh(gate(driven, 2) + reset * gate(recurrent, 2));
    return {{(1 - update) * candidate + update * state.hidden}, recurrent};
  }
  const Value gates = recurrent + driven;
  const Value cell =
      clipped(p, sigmoid(gate(gates, 1)) * state.cell + sigmoid(gate(gates, 0)) * tanh(gate(gates, 2)));
  const Value hidden = sigmoid(gate(gates, 3)) * tanh(cell);
  return {{weights.projection ? matmul(hidden, weights.projection) : hidden, cell}, gates};
}

Value detached(const Value& x) { return x ? stop_gradient(x) : x; }

}  // namespace

// The steps run off the tape, which would otherwise multiply out a weight gradient for each of them.
Value run_pass(const P& p, const PassWeights& weights, const PassSteps& steps, const Value& active,
               const Value& x, PassState& state) {
  const Value driven = matmul(x, weights.input, weights.input_bias);
  Values sources;
  for (const Value& source :
       {driven, weights.hidden, weights.hidden_bias, weights.projection, state.hidden, state.cell}) {
    if (source) sources.push_back(source);
  }
  const bool recording = needs_gradient(sources);
  PassRecord record = {weights.hidden, weights.projection, active, state.hidden, state.cell};

  const PassWeights fixed = {
      {}, detached(weights.hidden), detached(weights.projection), {}, detached(weights.hidden_bias)};
  const Value fixed_driven = detached(driven);
  state = {detached(state.hidden), detached(state.cell)};
  const auto count = static_cast<size_t>(steps.count);
  std::vector<Value> hidden(count);
  std::vector<Value> cells(recording ? count : 0);
  std::vector<Value> gates(cells.size());
  for (int64_t turn = 0; turn < steps.count; ++turn) {
    const int64_t step = steps.step(turn);
    Step next = advance(p, fixed, steps.at(fixed_driven, step), state);
    if (active) {
      const Value goes_on = steps.at(active, step);
      next.state.hidden = where(goes_on, next.state.hidden, state.hidden);
      if (state.cell) next.state.cell = where(goes_on, next.state.cell, state.cell);
    }
    state = std::move(next.state);
    hidden[step] = state.hidden;
    if (!recording) continue;
    cells[step] = state.cell;
    gates[step] = std::move(next.gates);
  }

  Value y = concat(hidden, 0);
  if (recording) {
    record.hidden = y;
    if (cells[0]) record.cells = concat(cells, 0);
    if (gates[0]) record.gates = concat(gates, 0);
    if (p.mode == Cell::gru) record.driven = driven;
    Values outputs = {y, state.hidden};
    if (state.cell) outputs.push_back(state.cell);
    outputs = with_pass_gradient(p, steps, driven, weights.hidden_bias, std::move(record), outputs);
    y = outputs[0];
    state = {outputs[1], state.cell ? outputs[2] : Value()};
  }
  return active ? Value(where(active, y, 0)) : y;
}

}  // namespace ebb
