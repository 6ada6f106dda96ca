// `ebb bench`: the latency of a forward pass, and where it goes.

#include <algorithm>
#include <random>

#include "base/parallel.h"
#include "base/text.h"
#include "cpu/isa.h"
#include "ebb/arrays.h"
#include "ebb/binding.h"
#include "ebb/checkpoint.h"
#include "ebb/stopwatch.h"
#include "ebb/terminal.h"

namespace ebb::cli {
namespace {

struct Measurement {
  double load_seconds = 0;
  double first_seconds = 0;
  std::optional<double> reshape_seconds;  // empty if the model takes no other batch size
  std::vector<double> passes;             // sorted
  std::vector<StepInfo> steps;            // with their median times
  double step_seconds = 0;
  double operations = 0;
};

double quantile(const std::vector<double>& sorted, double fraction) {
  return sorted[static_cast<size_t>(fraction * static_cast<double>(sorted.size()))];
}

double gflops(double operations, double seconds) { return seconds > 0 ? operations / seconds / 1e9 : 0; }

// Values from 1 to 2 are valid as pixels, and also, once rounded down, as indices and lengths.
void fill_inputs(const Binding& binding) {
  std::minstd_rand random;
  std::uniform_real_distribution<float> values(1, 2);
  for (const InputSpec& input : binding.inputs) {
    const auto count = static_cast<size_t>(input.shape.elements());
    const Tensor noise = Tensor::empty({input.shape, DType::float32});
    std::generate_n(noise.as<float>(), count, [&] { return values(random); });
    binding.predictor->set_input(
        input.name, converted(noise, binding.predictor->input_type(input.name).dtype).data(), count);
  }
}

double time_forward(Predictor& predictor) {
  const Stopwatch watch;
  predictor.forward();
  predictor.wait();
  return watch.seconds();
}

void time_passes(Predictor& predictor, const BenchOptions& options, Measurement& result) {
  constexpr size_t fewest_passes = 3;
  constexpr size_t most_passes = 1'000'000;
  result.first_seconds = time_forward(predictor);
  time_forward(predictor);
  const Stopwatch watch;
  const auto finished = [&](size_t done) {
    if (options.runs) return std::cmp_greater_equal(done, *options.runs);
    return done == most_passes || (done >= fewest_passes && watch.seconds() >= options.seconds);
  };
  while (!finished(result.passes.size())) result.passes.push_back(time_forward(predictor));
  std::ranges::sort(result.passes);
}

// Reading the clock between steps costs time, so these passes are apart from those that give the latency.
void time_steps(Predictor& predictor, Measurement& result) {
  std::vector<std::vector<StepInfo>> profiles(std::clamp<size_t>(result.passes.size() / 4, 1, 25));
  for (auto& profile : profiles) profile = predictor.profile();
  result.steps = profiles[0];
  std::vector<double> times(profiles.size());
  for (size_t i = 0; i < result.steps.size(); ++i) {
    std::ranges::transform(profiles, times.begin(), [&](const auto& profile) { return profile[i].seconds; });
    std::ranges::sort(times);
    result.steps[i].seconds = quantile(times, 0.5);
    result.step_seconds += result.steps[i].seconds;
    result.operations += result.steps[i].operations;
  }
}

// Cycles through more batch sizes than the model keeps plans for, so that every reshape plans afresh.
void time_reshapes(const Binding& binding, Measurement& result) {
  constexpr auto sizes = static_cast<int64_t>(PlanCache::capacity) + 2;
  std::vector<double> times;
  try {
    for (int64_t round = 0; round < 5 * sizes; ++round) {
      std::vector<InputSpec> inputs = binding.inputs;
      for (InputSpec& input : inputs) {
        if (input.shape.rank() > 0) input.shape[0] += 1 + round % sizes;
      }
      const Stopwatch watch;
      const std::unique_ptr<Predictor> reshaped = binding.predictor->reshape(inputs);
      times.push_back(watch.seconds());
    }
  } catch (const Error&) {
    return;
  }
  std::ranges::sort(times);
  result.reshape_seconds = quantile(times, 0.5);
}

void print_steps(const Measurement& result, bool all) {
  constexpr size_t most_rows = 20;
  std::vector<StepInfo> steps = result.steps;
  const bool cut = !all && steps.size() > most_rows;
  if (cut) {
    std::ranges::stable_sort(steps, std::ranges::greater(), &StepInfo::seconds);
    steps.resize(most_rows);
  }
  print_heading(
      cut ? text("The slowest {} of {} steps (--all shows each, in order)", most_rows, result.steps.size())
          : "Steps");
  Table table("llllrrr", {"layer", "operator", "kernel", "output", "ms", "share", "GFLOP/s"});
  for (const StepInfo& step : steps) {
    table.add({step.layer, step.op, step.kernel, to_string(step.output.shape),
               text("{:.3f}", step.seconds * 1e3), text("{:.1f}%", 100 * step.seconds / result.step_seconds),
               step.operations > 0 ? text("{:.1f}", gflops(step.operations, step.seconds)) : ""});
  }
  table.print();
}

void print_latency(const Measurement& result) {
  const double median = quantile(result.passes, 0.5);
  const auto milliseconds = [](double seconds) { return text("{:.3f} ms", seconds * 1e3); };
  print_heading(text("Latency over {}", counted(std::ssize(result.passes), "run")));
  Table table("lrl");
  table.add({"median", milliseconds(median),
             text("{:.1f} a second, {:.1f} GFLOP/s", 1 / median, gflops(result.operations, median))},
            Style::bold);
  table.add({"fastest", milliseconds(result.passes.front())});
  table.add({"90th percentile", milliseconds(quantile(result.passes, 0.9))});
  table.add({"slowest", milliseconds(result.passes.back())});
  table.add({"loading", milliseconds(result.load_seconds), "not counted above"}, Style::faint);
  table.add({"first run", milliseconds(result.first_seconds), "not counted above"}, Style::faint);
  if (result.reshape_seconds) {
    table.add({"new batch size", milliseconds(*result.reshape_seconds), "to plan and reshape"}, Style::faint);
  }
  table.print();
}

Json measurement_json(const Checkpoint& checkpoint, const Binding& binding, const Measurement& result) {
  std::vector<Json> steps;
  steps.reserve(result.steps.size());
  for (const StepInfo& step : result.steps) {
    steps.push_back(Json::object({{"layer", step.layer},
                                  {"operator", step.op},
                                  {"kernel", step.kernel},
                                  {"shape", step.output.shape},
                                  {"operations", step.operations},
                                  {"weight_bytes", step.weight_bytes},
                                  {"activation_bytes", step.activation_bytes},
                                  {"ms", step.seconds * 1e3},
                                  {"gflops", gflops(step.operations, step.seconds)}}));
  }
  const double median = quantile(result.passes, 0.5);
  return Json::object(
      {{"graph", checkpoint.graph},
       {"params", checkpoint.params},
       {"inputs", inputs_json(binding)},
       {"threads", thread_count()},
       {"isa", to_string(cpu::active_isa())},
       {"runs", result.passes.size()},
       {"median_ms", median * 1e3},
       {"min_ms", result.passes.front() * 1e3},
       {"p90_ms", quantile(result.passes, 0.9) * 1e3},
       {"max_ms", result.passes.back() * 1e3},
       {"load_ms", result.load_seconds * 1e3},
       {"first_run_ms", result.first_seconds * 1e3},
       {"reshape_ms", result.reshape_seconds.value_or(std::numeric_limits<double>::quiet_NaN()) * 1e3},
       {"gflops", gflops(result.operations, median)},
       {"steps", steps},
       {"notes", binding.notes}});
}

}  // namespace

ExitCode bench(const CommonOptions& common, const BenchOptions& options) {
  const Checkpoint checkpoint = find_checkpoint(common);
  require_params(checkpoint);
  const Stopwatch loading;
  const std::shared_ptr<Model> model = load_model(checkpoint, common);
  const Binding binding = bind_inputs(model, given_shapes(*model, common));
  Measurement result{.load_seconds = loading.seconds()};
  if (!common.json) {
    print_notes(binding.notes);
    print_line(checkpoint.prefix, Style::bold);
    print_line(text("  {} on {} with {}", describe_inputs(binding.inputs), counted(thread_count(), "thread"),
                    cpu::active_isa()));
    show_progress("  measuring...");
  }
  fill_inputs(binding);
  time_passes(*binding.predictor, options, result);
  time_steps(*binding.predictor, result);
  time_reshapes(binding, result);
  if (common.json) {
    print_json(measurement_json(checkpoint, binding, result));
  } else {
    show_progress("");
    print_steps(result, options.all);
    print_latency(result);
  }
  return exit_success;
}

}  // namespace ebb::cli
