// One layer of RNN in one direction, and its gradient.
#pragma once

#include <optional>

#include "trace/arrays.h"
#include "trace/gradient.h"

namespace ebb {

enum class Cell : int { gru, lstm, relu, tanh };

struct RnnParams {
  int state_size;
  int num_layers;
  bool bidirectional;
  Cell mode;
  double p;
  bool state_outputs;
  std::optional<int> projection_size;
  std::optional<double> lstm_state_clip_min;
  std::optional<double> lstm_state_clip_max;
  bool lstm_state_clip_nan;
  bool use_sequence_length;

  bool is_lstm() const { return mode == Cell::lstm; }
  int64_t directions() const { return bidirectional ? 2 : 1; }
  // One pass is one layer in one direction.
  int64_t passes() const { return num_layers * directions(); }
  int64_t gate_width() const { return int64_t{state_size} * (is_lstm() ? 4 : mode == Cell::gru ? 3 : 1); }
  int64_t hidden_width() const { return projection_size.value_or(state_size); }
  size_t length_input() const { return is_lstm() ? 4 : 3; }
};

// Each is ready to be the right operand of a matmul.
struct PassWeights {
  Value input;
  Value hidden;
  Value projection;  // may be absent
  Value input_bias;
  Value hidden_bias;
};

// Each is (batch, width). Only an LSTM has a cell.
struct PassState {
  Value hidden;
  Value cell;
};

// A sequence is held as a matrix, whose rows are the whole batch for one step and then for the next.
struct PassSteps {
  int64_t count = 0;
  int64_t batch = 0;
  bool reversed = false;

  // The step that comes `turn`th.
  int64_t step(int64_t turn) const { return reversed ? count - 1 - turn : turn; }
  Value at(const Value& rows, int64_t step) const {
    return slice_axis(rows, 0, step * batch, (step + 1) * batch);
  }
};

// One gate's columns. An LSTM's are input, forget, candidate and output; a GRU's reset, update and candidate.
inline Value gate_of(const RnnParams& p, const Value& gates, int64_t index) {
  return slice_axis(gates, 1, index * p.state_size, (index + 1) * p.state_size);
}

// Gives every step's output, and leaves the last state in `state`. `active` is a column that is 0 past each
// sequence's length, or absent if all are whole. Past its length a sequence keeps its state, and gives zeros.
Value run_pass(const RnnParams& p, const PassWeights& weights, const PassSteps& steps, const Value& active,
               const Value& x, PassState& state);

// What the forward pass keeps for its gradient. Those that a cell has no use for are absent.
struct PassRecord {
  Value hidden_weight;
  Value projection;
  Value active;
  Value first_hidden;
  Value first_cell;
  // These have a row for each step of each sequence.
  Value hidden;
  Value cells;
  Value gates;   // before activation: an LSTM's sums, or a GRU's recurrent terms alone
  Value driven;  // a GRU's input terms
};

// `outputs` are the hidden states, the last one, and an LSTM's last cell. Gives them a gradient with respect
// to the input terms, the recurrent weights and the first state.
Values with_pass_gradient(const RnnParams& p, const PassSteps& steps, const Value& driven,
                          const Value& hidden_bias, PassRecord record, const Values& outputs);

}  // namespace ebb
