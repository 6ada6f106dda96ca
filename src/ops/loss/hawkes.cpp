// The log-likelihood of marked events under Hawkes processes with exponential decay, one for each mark.
#include "ops/family.h"
#include "ops/guard.h"

namespace ebb {
namespace {

enum Input : uint8_t { background, branching, decay, state, lags, marks, valid_length, max_time };

void infer_hawkes(Inference& node) {
  Shape processes = Shape::unknown_of_rank(2);
  Shape events = Shape::unknown_of_rank(2);
  for (const Input input : {background, state, lags, marks}) node.set_input(input, processes);
  for (const Input input : {background, state}) processes.merge(node.input(input).shape);
  for (const Input input : {lags, marks}) events.merge(node.input(input).shape);
  processes[0] = events[0] = std::max(processes[0], events[0]);
  for (const Input input : {background, state}) node.set_input(input, processes);
  for (const Input input : {lags, marks}) node.set_input(input, events);
  for (const Input input : {branching, decay}) node.set_input(input, Shape{processes[1]});
  for (const Input input : {valid_length, max_time}) node.set_input(input, Shape{processes[0]});
  node.set_output(0, Shape{processes[0]});
  node.set_output(1, processes);
}

void hawkes_types(Inference& node) {
  node.set_input(marks, DType::int32);
  DType dtype = node.output().dtype;
  for (size_t i = 0; i < node.input_count() && dtype == DType::unknown; ++i) {
    if (i != marks) dtype = node.input(i).dtype;
  }
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (i != marks) node.set_input(i, dtype);
  }
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, dtype);
}

// Every process decays at every event, so a step is the same few formulas over (sequences, marks).
Values lower_hawkes(const Call& call) {
  const Value& mu = call[background];
  const Value& alpha = call[branching];
  const Value& beta = call[decay];
  const DType dtype = mu.dtype();
  const auto kinds = static_cast<double>(mu.dim(1));
  const Value is_valid = iota(call[lags].dim(1), dtype) < expand_dims(stop_gradient(call[valid_length]), 1);
  const Value given = cast(call[marks], dtype);
  const Value kind = guarded(where(is_valid, given, -1), where(is_valid, (given >= 0) * (given < kinds), 1),
                             ErrorKind::index, text("every mark must be from 0 to {}", mu.dim(1) - 1));
  const Value gaps = where(is_valid, stop_gradient(call[lags]), 0);
  const Value each_kind = iota(mu.dim(1), dtype);
  const Value end = expand_dims(stop_gradient(call[max_time]), 1);

  Value memory = call[state];
  Value total = -mu * end;
  const auto wait = [&](const Value& time) {
    const Value left = memory * exp(-beta * time);
    total = total - alpha * (memory - left);
    memory = left;
  };
  for (int64_t step = 0; step < gaps.dim(1); ++step) {
    wait(slice_axis(gaps, 1, step, step + 1));
    const Value happens = equal(slice_axis(kind, 1, step, step + 1), each_kind);
    total = total + log(where(happens, mu + alpha * beta * memory, 1));
    memory = memory + happens;
  }
  wait(end - sum(gaps, {1}));
  return {squeeze(sum(total, {1}), 1), memory};
}

const Registered hawkes =
    define("_contrib_hawkesll",
           "Gives each sequence's log-likelihood under Hawkes processes, and their last state.")
        .inputs("lda", "alpha", "beta", "state", "lags", "marks", "valid_length", "max_time")
        .outputs("output", "out_state")
        .infer(infer_hawkes)
        .types(hawkes_types)
        .lower(lower_hawkes);

}  // namespace
}  // namespace ebb
