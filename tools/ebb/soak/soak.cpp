// `ebb soak`: runs the scenarios against a libmxnet.so, and judges what they show.

#include <algorithm>
#include <filesystem>

#include "base/parallel.h"
#include "ebb/checkpoint.h"
#include "ebb/files.h"
#include "ebb/parse.h"
#include "ebb/soak/scenarios.h"
#include "ebb/soak/shapes.h"
#include "ebb/soak/watch.h"
#include "ebb/terminal.h"

namespace ebb::cli {
namespace {

namespace fs = std::filesystem;

// Room for what the C library itself keeps, such as stacks for reuse.
constexpr int64_t allowed_residue = 2 << 20;
constexpr int64_t allowed_growth = 1 << 20;

std::string find_library(const std::string& given) {
  std::error_code error;
  if (!given.empty()) {
    const fs::path path = fs::is_directory(given, error) ? fs::path(given) / "libmxnet.so" : fs::path(given);
    require(fs::is_regular_file(path, error), "there is no library {}", quote_path(path.native()));
    // dlopen would search the system's folders for a bare name.
    return fs::absolute(path).lexically_normal();
  }
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& place :
       {folder, folder.parent_path() / EBB_LIBRARY_FOLDER, folder.parent_path() / "lib"}) {
    if (fs::is_regular_file(place / "libmxnet.so", error)) return place / "libmxnet.so";
  }
  fail("there is no libmxnet.so in {} or in ../lib. Name one with --library", quote_path(folder.native()));
}

// Returns notes on what was assumed.
std::vector<std::string> plan_job(const Checkpoint& checkpoint, CommonOptions common, Job& job) {
  common.gpu.reset();  // shapes are the same everywhere
  try {
    const std::shared_ptr<Model> model = load_model(checkpoint, common);
    const Binding binding = bind_inputs(model, given_shapes(*model, common));
    choose_shapes(*model, binding, job);
    return binding.notes;
  } catch (const Error& error) {
    // Another library may have operators that Ebbnet lacks.
    if (error.kind() != ErrorKind::not_implemented || common.shapes.empty()) throw;
    for (const std::string& option : common.shapes) {
      const auto [name, value] = split_assignment(option);
      job.inputs.push_back(name.empty() ? "data" : name);
      job.usual.push_back(parse_shape("--shape", value));
    }
    return {text("the shapes stay fixed, since Ebbnet cannot tell which others fit: {}", error.what())};
  }
}

std::string size_text(int64_t bytes) { return byte_size(static_cast<uint64_t>(std::max<int64_t>(bytes, 0))); }

// The first third of a run is warm-up.
int64_t growth(const Outcome& outcome) {
  return outcome.settled.size() == 3 ? outcome.settled[2] - outcome.settled[0] : 0;
}

std::vector<std::string> faults_in(const Outcome& outcome, bool is_on_gpu) {
  if (outcome.end != Outcome::End::finished)
    return {text("{} after {}", outcome.cause, counted(outcome.rounds, "round"))};
  std::vector<std::string> faults;
  if (outcome.gpu_kept > 0)
    faults.push_back(text("kept {} on the GPU with every handle freed", size_text(outcome.gpu_kept)));
  // The host's memory is then mostly the driver's, which compiles kernels as it meets them.
  if (is_on_gpu) return faults;
  if (outcome.kept > allowed_residue)
    faults.push_back(text("kept {} with every handle freed", size_text(outcome.kept)));
  // A cache that fills late is one step up; a leak goes on.
  const std::vector<int64_t>& settled = outcome.settled;
  if (growth(outcome) > allowed_growth &&
      std::min(settled[1] - settled[0], settled[2] - settled[1]) > allowed_growth / 4) {
    faults.push_back(text("grew {} after warming up", size_text(growth(outcome))));
  }
  if (outcome.threads_left > 0)
    faults.push_back(text("left {} running", counted(outcome.threads_left, "thread")));
  return faults;
}

void print_outcome(const Outcome& outcome, const std::vector<std::string>& faults) {
  constexpr size_t columns = 60;
  constexpr size_t ending = 6;
  constexpr int rows = 5;
  const int64_t ceiling = std::max<int64_t>(outcome.peak, 1);
  const std::span<const double> memory = outcome.memory;
  std::vector<std::string> lines = chart(memory, static_cast<double>(ceiling), columns, rows);
  // The last reading has columns of its own, or the peak before it would hide it.
  const bool finished = outcome.end == Outcome::End::finished;
  const std::vector<std::string> last =
      chart(memory.last(finished ? 1 : 0), static_cast<double>(ceiling), ending, rows);
  for (size_t row = 0; row < lines.size(); ++row) {
    const std::string mark = row == 0 ? size_text(ceiling) : row + 1 == lines.size() ? "0" : "";
    print_line(text("  {:>10} {}{} {}", mark, mark.empty() ? "│" : "┤", lines[row], last[row]));
  }
  print_line(
      text("{:14}{:<{}} {}", "", text("{} in {:.1f} s", counted(outcome.rounds, "round"), outcome.seconds),
           columns, finished ? "freed" : ""),
      Style::faint);
  for (const std::string& fault : faults) print_line(text("  FAULT  {}", fault), Style::bad);
  if (faults.empty() && outcome.gpu_peak >= 0) {
    print_line(text("  ok  the GPU peaked at {}, and {} stayed there; {} stayed on the host",
                    size_text(outcome.gpu_peak), size_text(outcome.gpu_kept), size_text(outcome.kept)),
               Style::good);
  } else if (faults.empty()) {
    print_line(text("  ok  peaked at {}, and {} and no thread stayed", size_text(outcome.peak),
                    size_text(outcome.kept)),
               Style::good);
  }
}

Json outcome_json(const Scenario& scenario, const Outcome& outcome, const std::vector<std::string>& faults) {
  constexpr const char* ends[] = {"finished", "failed", "froze", "crashed"};
  constexpr size_t most_samples = 200;
  const bool finished = outcome.end == Outcome::End::finished;
  std::vector<Json> samples;
  const size_t count = std::min(outcome.memory.size(), most_samples);
  samples.reserve(count);
  for (size_t i = 1; i <= count; ++i)
    samples.emplace_back(static_cast<int64_t>(outcome.memory[i * outcome.memory.size() / count - 1]));
  return Json::object({{"name", scenario.name},
                       {"passed", faults.empty()},
                       {"faults", faults},
                       {"end", ends[static_cast<int>(outcome.end)]},
                       {"rounds", outcome.rounds},
                       {"seconds", outcome.seconds},
                       {"peak_bytes", outcome.peak},
                       {"kept_bytes", finished ? Json(outcome.kept) : Json()},
                       {"growth_bytes", finished ? Json(growth(outcome)) : Json()},
                       {"threads_left", finished ? Json(outcome.threads_left) : Json()},
                       {"gpu_peak_bytes", outcome.gpu_peak >= 0 ? Json(outcome.gpu_peak) : Json()},
                       {"gpu_kept_bytes", outcome.gpu_kept >= 0 ? Json(outcome.gpu_kept) : Json()},
                       {"memory_bytes", samples}});
}

Outcome run_scenario(const Job& job, const SoakOptions& options, bool quiet) {
  Outcome outcome = watch_job(job, options.timeout, [&](const Outcome& so_far) {
    if (quiet) return;
    show_progress(text("  {:3.0f}%  {}, {}", std::min(100.0, 100 * so_far.seconds / job.seconds),
                       counted(so_far.rounds, "round"),
                       size_text(so_far.memory.empty() ? 0 : static_cast<int64_t>(so_far.memory.back()))));
  });
  if (!quiet) show_progress("");
  // A library that cannot be opened has shown nothing about its memory.
  require(outcome.loaded, "{}{}",
          outcome.end == Outcome::End::failed ? "" : "while it was loading, the library ", outcome.cause);
  require(job.gpu < 0 || outcome.end != Outcome::End::finished || outcome.gpu_peak >= 0,
          "this library's GPU memory cannot be measured without NVIDIA's NVML");
  return outcome;
}

}  // namespace

ExitCode soak(const CommonOptions& common, const SoakOptions& options) {
  const Checkpoint checkpoint = find_checkpoint(common);
  require_params(checkpoint);
  Job job{.library = find_library(options.library),
          .graph = checkpoint.graph,
          .params = checkpoint.params,
          .seconds = options.seconds,
          .gpu = common.gpu.value_or(-1)};
  std::vector<std::string> notes = plan_job(checkpoint, common, job);
  stop_workers();

  std::vector<Scenario> chosen;
  for (const Scenario& scenario : scenarios()) {
    if (!options.scenarios.empty() && std::ranges::count(options.scenarios, scenario.name) == 0) continue;
    if (scenario.needs_other_shapes && job.varied.empty()) {
      notes.push_back(text("skipped '{}': the model takes no other input shape", scenario.name));
    } else {
      chosen.push_back(scenario);
    }
  }
  require(!chosen.empty(), "no scenario is left to run, since the model takes no other input shape");
  if (!common.json) {
    print_notes(notes);
    print_line(text("{} on {}", checkpoint.prefix, job.library), Style::bold);
  }

  std::vector<Json> documents;
  std::vector<std::string> failed;
  for (const Scenario& scenario : chosen) {
    if (!common.json) print_heading(text("{}: {}", scenario.name, scenario.summary));
    job.scenario = scenario.name;
    const Outcome outcome = run_scenario(job, options, common.json);
    const std::vector<std::string> faults = faults_in(outcome, job.gpu >= 0);
    if (!faults.empty()) failed.push_back(job.scenario);
    if (!common.json) print_outcome(outcome, faults);
    documents.push_back(outcome_json(scenario, outcome, faults));
  }

  if (common.json) {
    print_json(Json::object({{"graph", job.graph},
                             {"params", job.params},
                             {"library", job.library},
                             {"passed", failed.empty()},
                             {"scenarios", documents},
                             {"notes", notes}}));
  } else {
    print_line();
    print_line(failed.empty() ? text("Verdict: no faults in {}. The memory came back.",
                                     counted(std::ssize(chosen), "scenario"))
                              : text("Verdict: faults in {} of {}: {}.", failed.size(),
                                     counted(std::ssize(chosen), "scenario"), quote_list(failed)),
               failed.empty() ? Style::good : Style::bad);
  }
  return failed.empty() ? exit_success : exit_faults_found;
}

}  // namespace ebb::cli
