// The commands, and what the command line can tell each of them.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace ebb::cli {

enum ExitCode : int { exit_success = 0, exit_failure = 1, exit_usage = 2, exit_faults_found = 3 };

// An option's value is wrong in itself, whatever the files hold.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct CommonOptions {
  std::string model;
  std::string params;
  std::optional<int> epoch;
  std::vector<std::string> shapes;  // "[name=]1,3,224,224"
  std::vector<std::string> types;   // "[name=]float16"
  std::vector<std::string> layers;  // to take as the outputs
  std::optional<int> gpu;           // none for the CPU
  bool json = false;
};

// As typed. Empty if not given.
struct ImageOptions {
  std::string resize;
  std::string crop;
  std::string scale;
  std::string mean;
  std::string deviation;
  std::string layout;
  bool own_size = false;
  bool imagenet = false;
  bool bgr = false;
};

struct RunOptions {
  std::vector<std::string> inputs;  // "[name=]path"
  ImageOptions image;
  std::string labels;
  std::string output;
  int top = 5;
  bool softmax = false;
};

struct InspectOptions {
  bool all = false;
};

struct BenchOptions {
  double seconds = 2;
  std::optional<int> runs;
  bool all = false;
};

struct SoakOptions {
  std::string library;
  std::vector<std::string> scenarios;
  double seconds = 4;
  double timeout = 10;
};

ExitCode run(const CommonOptions& common, const RunOptions& options);
ExitCode inspect(const CommonOptions& common, const InspectOptions& options);
ExitCode bench(const CommonOptions& common, const BenchOptions& options);
ExitCode soak(const CommonOptions& common, const SoakOptions& options);
ExitCode devices(bool json);

}  // namespace ebb::cli
