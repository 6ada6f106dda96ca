// Runs a plan's steps.
#include <chrono>

#include "base/parallel.h"
#include "plan/plan.h"
#include "profile/span.h"
#include "symbol/graph.h"
#include "tensor/execute.h"

namespace ebb {
namespace {

profile::Work describe(const Plan::Step& step, const Graph& graph, bool backward) {
  if (step.origin == Program::none) return {step.kernel.name, backward, {}, step.kernel.name};
  const Node& node = *graph.items[step.origin].node;
  return {node.operation->op().name, backward, node.name, step.kernel.name};
}

}  // namespace

View Plan::view(int operand, const Frame& frame, const Turn& turn) const {
  using Space = Schedule::Space;
  const auto& [layout, space, index, offset, item_bytes] = operands_[operand];
  std::byte* base = frame.arena;
  if (space == Space::lane) base = turn.lane;
  if (space == Space::constant) base = constants_[index]->data();
  if (space == Space::input) base = frame.inputs[index].data();
  if (space == Space::output) base = frame.outputs[index].data();
  if (space == Space::key) base = reinterpret_cast<std::byte*>(frame.key->data());
  return {base + offset + turn.item * item_bytes, &layout};
}

void Plan::run_once(const Step& step, const Frame& frame, const Turn& turn) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = frame.seconds != nullptr ? Clock::now() : Clock::time_point();
  profile::Span span;
  // A plan with no graph stands for one imperative call, which has its own span.
  if (frame.graph != nullptr && profile::wants_span(profile::subject::symbolic)) {
    span.begin(profile::subject::symbolic, describe(step, *frame.graph, &step >= steps_.data() + pause_));
  }
  SmallVector<View, 12> inputs;
  SmallVector<View, 3> outputs;
  for (const int operand : step.inputs) inputs.push_back(view(operand, frame, turn));
  for (const int operand : step.outputs) outputs.push_back(view(operand, frame, turn));
  try {
    launch({step.primitive, step.kernel, inputs, outputs, turn.scratch, step.packed});
    if (frame.seconds != nullptr) device_.synchronize();
  } catch (const Error& error) {
    throw StepError(error, step.origin);
  }
  if (frame.seconds == nullptr) return;
  frame.seconds[&step - steps_.data()] +=
      std::chrono::duration<double>(Clock::now() - start).count() / turn.threads;
}

// Threads that each take whole items never wait for each other. The items left over are shared step by step.
void Plan::run_head(const Frame& frame) const {
  const auto run_item = [&](int64_t item, int lane, int threads) {
    std::byte* memory = frame.arena + lanes_offset_ + lane * lane_bytes_;
    for (const Step& step : std::span(steps_).first(head_steps_)) {
      run_once(step, frame, {memory, memory + lane_scratch_offset_, item, threads});
    }
  };
  const int threads = thread_count();
  const int64_t dealt = items_ / threads * threads;
  parallel_for(dealt, [&](int64_t item, int worker) { run_item(item, worker, threads); });
  for (int64_t item = dealt; item < items_; ++item) run_item(item, 0, 1);
}

void Plan::run(const Step& step, const Frame& frame) const {
  if (repeats(step) == 1) {
    run_once(step, frame,
             {.scratch = frame.scratch != nullptr ? frame.scratch : frame.arena + scratch_offset_});
  } else if (&step == &steps_[head_steps_ - 1]) {
    run_head(frame);
  }
}

}  // namespace ebb
