// The fused recurrent layer, unrolled over time.
#include "base/limits.h"
#include "ops/define.h"
#include "ops/nn/dropout.h"
#include "ops/nn/rnn_pass.h"
#include "ops/nn/rules.h"
#include "ops/nn/sequence.h"

namespace ebb {
namespace {

using P = RnnParams;

void check_rnn(const P& p) {
  require_extent("state_size", p.state_size);
  require_extent("num_layers", p.num_layers);
  require(p.p >= 0 && p.p <= 1, "p must be between 0 and 1, but is {}", p.p);
  if (p.projection_size) {
    require(p.is_lstm(), "projection_size needs mode 'lstm'");
    require_extent("projection_size", *p.projection_size);
  }
  if (!p.lstm_state_clip_min && !p.lstm_state_clip_max) return;
  require(p.is_lstm(), "clipping the state needs mode 'lstm'");
  require(
      p.lstm_state_clip_min && p.lstm_state_clip_max && *p.lstm_state_clip_min <= *p.lstm_state_clip_max,
      "lstm_state_clip_min and lstm_state_clip_max must both be given, the first no larger than the second");
}

int64_t parameter_count(const P& p, int64_t features) {
  if (features < 0) return unknown_dim;
  const int64_t input_widths = features + times(p.num_layers - 1, p.directions() * p.hidden_width());
  const int64_t projection = int64_t{p.projection_size.value_or(0)} * p.state_size;
  const int64_t rest_of_pass = p.gate_width() * (p.hidden_width() + 2) + projection;
  return times(p.directions() * p.gate_width(), input_widths) + times(p.passes(), rest_of_pass);
}

void infer_rnn(const P& p, Inference& node) {
  if (!has_rank(node, 0, 3, "(time, batch, features)")) return;
  const Shape& data = node.input(0).shape;
  if (data[0] == 0) fail("{} has no time steps: its shape is {}", node.describe_input(0), data);
  node.set_input(1, Shape{parameter_count(p, data[2])});
  node.set_input(2, Shape{p.passes(), data[1], p.hidden_width()});
  node.set_input(0, data.with(1, node.input(2).shape[1]));
  if (p.is_lstm()) node.set_input(3, Shape{p.passes(), data[1], p.state_size});
  if (p.use_sequence_length) node.set_input(p.length_input(), Shape{data[1]});
  node.set_output(0, data.with(2, p.directions() * p.hidden_width()));
  for (size_t i = 1; i < node.output_count(); ++i) node.set_output(i, node.input(i + 1).shape);
}

// Reads arrays one after another from the flat parameters.
class ParameterReader {
 public:
  ParameterReader(Value parameters, int64_t offset) : parameters_(std::move(parameters)), offset_(offset) {}

  Value vector(int64_t length) {
    offset_ += length;
    return slice_axis(parameters_, 0, offset_ - length, offset_);
  }
  // Stored with a row for each output, and returned ready for matmul.
  Value matrix(int64_t outputs, int64_t inputs) {
    return transpose(reshape(vector(outputs * inputs), {outputs, inputs}), {1, 0});
  }

 private:
  Value parameters_;
  int64_t offset_;
};

// The parameters hold every pass's matrices, and then every pass's two biases.
Values lower_rnn(const P& p, const Call& in) {
  const DType type = widened(in[0].dtype());
  PassSteps steps{in[0].dim(0), in[0].dim(1)};
  require(times(steps.count, p.passes()) <= static_cast<int64_t>(limits::plan_steps),
          "{} time steps in {} layers are past the limit of {} steps in a plan", steps.count, p.num_layers,
          limits::plan_steps);
  const int64_t rows = steps.count * steps.batch;
  Value active;
  if (p.use_sequence_length) {
    active = stop_gradient(
        reshape(within_length(expand_dims(in[p.length_input()], 0), 0, steps.count, type), {rows, 1}));
  }
  const Value parameters = cast(in[1], type);
  ParameterReader matrices(parameters, 0);
  ParameterReader biases(parameters, parameters.elements() - 2 * p.passes() * p.gate_width());
  const auto initial = [&](size_t input, int64_t pass) {
    return cast(squeeze(slice_axis(in[input], 0, pass, pass + 1), 0), type);
  };

  Value x = reshape(cast(in[0], type), {rows, in[0].dim(2)});
  Values layer;
  Values last_hidden;
  Values last_cells;
  for (int64_t pass = 0; pass < p.passes(); ++pass) {
    const PassWeights weights = {
        matrices.matrix(p.gate_width(), x.dim(1)), matrices.matrix(p.gate_width(), p.hidden_width()),
        p.projection_size ? matrices.matrix(p.hidden_width(), p.state_size) : Value(),
        biases.vector(p.gate_width()), biases.vector(p.gate_width())};
    PassState state = {initial(2, pass), p.is_lstm() ? initial(3, pass) : Value()};
    steps.reversed = !layer.empty();
    layer.push_back(run_pass(p, weights, steps, active, x, state));
    last_hidden.push_back(state.hidden);
    last_cells.push_back(state.cell);
    if (std::ssize(layer) < p.directions()) continue;
    x = concat(layer, 1);
    layer.clear();
    if (in.training && p.p > 0 && pass + 1 < p.passes()) x = x * dropout_mask(x.shape(), p.p, type);
  }

  Values outputs = {reshape(x, {steps.count, steps.batch, x.dim(1)})};
  if (p.state_outputs) outputs.push_back(stack(last_hidden, 0));
  if (p.state_outputs && p.is_lstm()) outputs.push_back(stack(last_cells, 0));
  for (Value& output : outputs) output = cast(output, in[0].dtype());
  return outputs;
}

Names list_rnn_inputs(const P& p) {
  Names names = {"data", "parameters", "state"};
  if (p.is_lstm()) names.emplace_back("state_cell");
  if (p.use_sequence_length) names.emplace_back("sequence_length");
  return names;
}

Names list_rnn_outputs(const P& p) {
  Names names = {"output"};
  if (p.state_outputs) names.emplace_back("state_output");
  if (p.state_outputs && p.is_lstm()) names.emplace_back("statecell_output");
  return names;
}

const Registered rnn = define<P>("RNN")
                           .alias("_npx_rnn")
                           .summary("Runs a stack of plain, GRU or LSTM layers over a batch of sequences.")
                           .inputs("data", "parameters", "state", "state_cell", "sequence_length")
                           .list_inputs(list_rnn_inputs)
                           .list_outputs(list_rnn_outputs)
                           .param("state_size", &P::state_size)
                           .param("num_layers", &P::num_layers)
                           .param("bidirectional", &P::bidirectional, "0")
                           .choice("mode", &P::mode, {"gru", "lstm", "rnn_relu", "rnn_tanh"})
                           .param("p", &P::p, "0")
                           .param("state_outputs", &P::state_outputs, "0")
                           .param("projection_size", &P::projection_size, "None")
                           .param("lstm_state_clip_min", &P::lstm_state_clip_min, "None")
                           .param("lstm_state_clip_max", &P::lstm_state_clip_max, "None")
                           .param("lstm_state_clip_nan", &P::lstm_state_clip_nan, "0")
                           .param("use_sequence_length", &P::use_sequence_length, "0")
                           .check(check_rnn)
                           .infer(infer_rnn)
                           .types(type_follows_data)
                           .lower(lower_rnn);

}  // namespace
}  // namespace ebb
