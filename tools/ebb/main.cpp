// The command line of `ebb`. This is the only file that compiles CLI11, which is slow.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <clocale>
#include <cstdio>

#include "base/error.h"
#include "ebb/options.h"
#include "ebb/parse.h"
#include "ebb/soak/protocol.h"
#include "ebb/soak/scenarios.h"
#include "ebb/terminal.h"
#include "gpu/devices.h"
#include "memory/ledger.h"
#include "watch/watch.h"

namespace ebb::cli {
namespace {

constexpr int most_int = std::numeric_limits<int>::max();

// Unlike CLI::Range, this refuses NaN.
CLI::Validator seconds_check() {
  return {[](const std::string& value) {
            const double seconds = std::strtod(value.c_str(), nullptr);
            return seconds > 0 && seconds <= 1e6
                       ? ""
                       : text("{} is not a number of seconds above 0 and up to a million", quote(value));
          },
          ""};
}

CLI::Validator at_least(int lowest) { return CLI::Range(lowest, most_int).description(""); }

// One value each time that it is given, so that it cannot swallow the files after it.
CLI::Option* add_repeated(CLI::App& command, const char* name, std::vector<std::string>& values,
                          const char* form, const std::string& help) {
  return command.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* summary, const char* examples,
                      CommonOptions& common) {
  CLI::App& command =
      *app.add_subcommand(name, summary)->group("Commands")->footer(text("Examples:\n{}", examples));
  command
      .add_option("MODEL", common.model,
                  "A checkpoint's prefix, either of its files, or a folder with one model")
      ->required()
      ->type_name("");
  auto* epoch = command.add_option("--epoch", common.epoch, "Which weights to load (default: the latest)")
                    ->type_name("N")
                    ->transform([](std::string digits) {
                      // "0010", as in a file's name, is not octal.
                      while (digits.size() > 1 && digits[0] == '0') digits.erase(0, 1);
                      return digits;
                    })
                    ->check(at_least(0));
  command.add_option("--params", common.params, "A weights file from anywhere else")
      ->type_name("FILE")
      ->excludes(epoch);
  add_repeated(command, "--shape", common.shapes, "[NAME=]DIMS", "An input's shape, such as 1,3,224,224");
  command
      .add_option_function<std::string>(
          "--device", [&common](const std::string& device) { common.gpu = parse_device(device); },
          "cpu, gpu, or one of several as gpu:1 (default: cpu)")
      ->type_name("DEVICE");
  command.add_flag("--json", common.json, "Print one JSON document");
  return command;
}

void add_graph_options(CLI::App& command, CommonOptions& common) {
  add_repeated(command, "--dtype", common.types, "[NAME=]TYPE", "An input's type (default: float32)");
  add_repeated(command, "--layer", common.layers, "NAME", "Take this layer's result as an output");
}

void add_image_options(CLI::App& command, ImageOptions& image) {
  constexpr const char* group = "Images, which become (pixel * scale - mean) / std";
  const auto add = [&](const char* name, std::string& value, const char* form, const char* help) {
    return command.add_option(name, value, help)->type_name(form)->group(group);
  };
  add("--resize", image.resize, "N|WxH",
      "Scale the shorter side to N, or stretch to WxH (default: cover the input)");
  add("--crop", image.crop, "N|WxH", "Take this much from the middle (default: the input's size)");
  command.add_flag("--own-size", image.own_size, "Fit the input to each image, not the image to the input")
      ->group(group);
  add("--scale", image.scale, "X", "Such as 1/255 (default: 1, or 1/255 for a mean below 1)");
  add("--mean", image.mean, "X[,X,X]", "One, or one for each channel in the model's order (default: 0)");
  add("--std", image.deviation, "X[,X,X]", "Likewise, the standard deviation (default: 1)");
  command.add_flag("--imagenet", image.imagenet, "The crop, scale, mean and deviation of Gluon's model zoo")
      ->group(group);
  command.add_flag("--bgr", image.bgr, "The model takes blue first, as from OpenCV")->group(group);
  add("--layout", image.layout, "", "Where the channels are (default: from the shape)")
      ->transform(CLI::IsMember({"NCHW", "NHWC"}, CLI::ignore_case));
}

CLI::App& add_run(CLI::App& app, CommonOptions& common, RunOptions& options) {
  CLI::App& command =
      add_command(app, "run", "Run a model on images or arrays",
                  "  ebb run examples/demo examples/demo/images/bag.png\n"
                  "  ebb run resnet50_v1 cat.jpg dog.jpg --imagenet --softmax --labels synset.txt\n"
                  "  ebb run bert data0=words.npy data1=types.npy data2=length.npy -o out.npz",
                  common);
  command.add_option("INPUT", options.inputs, "JPEG, PNG, .npy or .npz files; NAME=FILE feeds that input")
      ->required()
      ->type_name("");
  add_graph_options(command, common);
  command
      .add_option("--labels", options.labels,
                  "Class names, one to a line (default: synset.txt beside the model)")
      ->type_name("FILE");
  command.add_option("-k,--top", options.top, "How many classes to show (default: 5)")
      ->type_name("N")
      ->check(at_least(1));
  command.add_flag("--softmax", options.softmax, "Show raw scores as probabilities");
  command.add_option("-o,--output", options.output, "Save the outputs as .npz, or a single one as .npy")
      ->type_name("FILE");
  add_image_options(command, options.image);
  return command;
}

CLI::App& add_inspect(CLI::App& app, CommonOptions& common, InspectOptions& options) {
  CLI::App& command =
      add_command(app, "inspect", "Show a model's inputs, layers, weights and memory, and what it lacks",
                  "  ebb inspect examples/demo\n"
                  "  ebb inspect resnet50_v1-symbol.json --shape 16,3,224,224 --all",
                  common);
  add_graph_options(command, common);
  command.add_flag("--all", options.all, "List every layer and weight");
  return command;
}

CLI::App& add_bench(CLI::App& app, CommonOptions& common, BenchOptions& options) {
  CLI::App& command = add_command(app, "bench", "Measure a model's latency, and each layer's part in it",
                                  "  ebb bench examples/demo\n"
                                  "  OMP_NUM_THREADS=1 ebb bench resnet50_v1 --shape 16,3,224,224 --runs 20",
                                  common);
  add_graph_options(command, common);
  auto* seconds = command.add_option("--seconds", options.seconds, "How long to measure (default: 2)")
                      ->type_name("S")
                      ->check(seconds_check());
  command.add_option("--runs", options.runs, "Measure this many runs instead")
      ->type_name("N")
      ->check(at_least(1))
      ->excludes(seconds);
  command.add_flag("--all", options.all, "List every step, not only the slowest");
  return command;
}

void add_soak(CLI::App& app, CommonOptions& common, SoakOptions& options) {
  CLI::App& command =
      add_command(app, "soak", "Test any libmxnet.so for kept memory, growth and freezes",
                  "  ebb soak examples/demo\n"
                  "  ebb soak resnet50_v1 --library venv/lib/python3.8/site-packages/mxnet/libmxnet.so\n"
                  "  ebb soak resnet50_v1 --scenario collector --seconds 60",
                  common);
  std::vector<std::string> names;
  for (const Scenario& scenario : scenarios()) names.emplace_back(scenario.name);
  command.add_option("--library", options.library, "The library to test (default: Ebbnet's)")
      ->type_name("PATH");
  add_repeated(command, "--scenario", options.scenarios, "", "Run only these")
      ->delimiter(',')
      ->check(CLI::IsMember(names));
  command.add_option("--seconds", options.seconds, "How long to run each scenario (default: 4)")
      ->type_name("S")
      ->check(seconds_check());
  command.add_option("--timeout", options.timeout, "How long a stall must last to be a freeze (default: 10)")
      ->type_name("S")
      ->check(seconds_check());
}

// "90", "90s", "15m", "2h" or "1d".
std::string to_seconds(const std::string& duration) {
  char* unit = nullptr;
  const double number = std::strtod(duration.c_str(), &unit);
  for (const auto& [name, seconds] : {std::pair("", 1), {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}) {
    if (std::string_view(unit) == name && number > 0 && number < 1e9) return std::to_string(number * seconds);
  }
  throw CLI::ValidationError(text("{} is not a time such as 30, 15m or 2h", quote(duration)));
}

CLI::App& add_watch(CLI::App& app, watch::Options& options) {
  CLI::App& command =
      *app.add_subcommand("watch", "Say whether any program's native memory grows, and where");
  command.group("Commands")
      ->prefix_command()
      ->footer(
          "The command to watch comes last, after --. Examples:\n"
          "  ebb watch -- python3 service.py\n"
          "  ebb watch --duration 5m --fail-on-growth --html report.html -- java -jar service.jar\n"
          "  ebb watch --pid 4242 --duration 60\n"
          "Exit status: the command's own; 3 for growth under --fail-on-growth; 125 to 127 if it cannot be "
          "watched.");
  command.add_option("--pid", options.pid, "Observe a running process from outside, in place of a command")
      ->type_name("PID")
      ->check(at_least(1));
  command
      .add_option("--duration", options.duration, "End the watch, and the command, after 30, 15m, 2h or so")
      ->type_name("TIME")
      ->transform(to_seconds);
  command.add_option("--json", options.json, "Write the report as JSON")->type_name("FILE");
  command.add_option("--html", options.html, "Write the report as one page")->type_name("FILE");
  command.add_flag("--fail-on-growth", options.fail_on_growth,
                   "Exit with status 3 if the verdict is growing");
  command
      .add_option("--ignore-below", options.ignore_below, "Count growth of less than this a second as flat")
      ->type_name("SIZE")
      ->transform([](const std::string& size) {
        try {
          return std::to_string(ledger::parse_byte_size(size));
        } catch (const Error& error) {
          throw CLI::ValidationError(error.what());
        }
      });
  command.add_flag("-q,--quiet", options.quiet, "Print neither the live line nor the summary");
  return command;
}

bool is_watch(int count, char** arguments) { return count > 1 && std::string_view(arguments[1]) == "watch"; }

// `unparsed` is from the first word that is no option, and `rest` from the first "--".
int run_watch(watch::Options options, std::vector<std::string> unparsed, std::span<char*> rest) {
  if (!unparsed.empty() && unparsed[0].starts_with('-')) {
    throw UsageError(text("there is no option {}; see `ebb watch --help`", quote(unparsed[0])));
  }
  options.command = std::move(unparsed);
  if (options.command.empty() && !rest.empty()) rest = rest.subspan(1);
  options.command.insert(options.command.end(), rest.begin(), rest.end());
  if (options.command.empty() == (options.pid == 0)) {
    throw UsageError("give either a command to watch or --pid; see `ebb watch --help`");
  }
  return watch::watch(options);
}

int dispatch(int count, char** arguments, bool json) {
  CLI::App app("Runs, inspects, times and soak-tests MXNet models, and watches any program's memory.", "ebb");
  app.footer(
      "`ebb COMMAND --help` gives a command's options and examples.\n"
      "Exit status: 0 success, 1 error, 2 bad usage, 3 inspect or soak found faults.");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(30);
  app.set_version_flag("--version",
                       json ? Json::object({{"version", EBB_VERSION}}).str() : "ebb " EBB_VERSION);
  CommonOptions common;
  RunOptions run_options;
  InspectOptions inspect_options;
  BenchOptions bench_options;
  SoakOptions soak_options;
  app.add_flag("--json", common.json, "Print one JSON document");
  const CLI::App& run_command = add_run(app, common, run_options);
  const CLI::App& inspect_command = add_inspect(app, common, inspect_options);
  const CLI::App& bench_command = add_bench(app, common, bench_options);
  add_soak(app, common, soak_options);
  CLI::App& devices_command =
      *app.add_subcommand("devices", "List the GPUs, or say why none is found")->group("Commands");
  devices_command.add_flag("--json", common.json, "Print one JSON document");
  watch::Options watch_options;
  const CLI::App& watch_command = add_watch(app, watch_options);
  // The parser never sees a watched command, in which it would take "[a,b]" for a list.
  char** const end = arguments + count;
  char** const own_end = is_watch(count, arguments) ? std::find(arguments, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(own_end - arguments), arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return exit_success;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError(
        text("{}; see `ebb {}--help`", error.what(), chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  if (app.get_subcommands().empty()) {
    if (!json) std::fputs(app.help().c_str(), stderr);
    throw UsageError("name a command: run, inspect, bench, soak, devices or watch");
  }
  if (watch_command.parsed()) {
    return run_watch(watch_options, watch_command.remaining(), {own_end, end});
  }

  common.json = json;
  ledger::read_limit_from_environment();
  if (devices_command.parsed()) return devices(json);
  if (run_command.parsed()) return run(common, run_options);
  if (inspect_command.parsed()) return inspect(common, inspect_options);
  if (bench_command.parsed()) return bench(common, bench_options);
  return soak(common, soak_options);
}

int report_errors(int count, char** arguments) {
  // Found without the parser, so that the parser's own errors can be JSON too.
  char** options_end = std::find(arguments, arguments + count, std::string_view("--"));
  // For a watch, --json names a file, and standard output is the program's.
  const bool json = !is_watch(count, arguments) &&
                    std::find(arguments, options_end, std::string_view("--json")) != options_end;
  const auto report = [&](ExitCode code, std::string_view kind, std::string_view message) {
    print_error(message);
    if (json) print_json(Json::object({{"error", message}, {"kind", kind}}));
    return code;
  };
  try {
    const int code = dispatch(count, arguments, json);
    require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, "cannot write to standard output");
    return code;
  } catch (const UsageError& error) {
    return report(exit_usage, "UsageError", error.what());
  } catch (const Error& error) {
    return report(exit_failure, to_string(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return report(exit_failure, to_string(ErrorKind::out_of_memory), "the system refused more memory");
  } catch (const std::exception& error) {
    return report(exit_failure, to_string(ErrorKind::general), error.what());
  }
}

}  // namespace
}  // namespace ebb::cli

int main(int count, char** arguments) {
  if (count > 1 && arguments[1] == ebb::cli::soak_child_flag)
    ebb::cli::run_soak_child({arguments + 2, arguments + count});
  // For the widths of characters only; numbers keep their full stops.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  const int code = ebb::cli::report_errors(count, arguments);
  ebb::gpu::release_unused(true);
  return code;
}
