// What passes between `ebb soak` and the child process that runs one scenario.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/shape.h"

namespace ebb::cli {

// The first argument of a child. It starts afresh, so that no heap or thread of the parent's is measured.
inline constexpr std::string_view soak_child_flag = "--soak-child";
inline constexpr int report_descriptor = 3;

// One shape for each of a job's inputs.
using ShapeSet = std::vector<Shape>;

struct Job {
  std::string scenario;
  std::string library;
  std::string graph;
  std::string params;
  double seconds = 0;
  int gpu = -1;  // negative for the CPU
  std::vector<std::string> inputs;
  ShapeSet usual;
  std::vector<ShapeSet> varied;  // the largest first; empty if the model takes no other shapes

  std::vector<std::string> to_arguments() const;
  static Job from_arguments(std::span<char* const> arguments);
};

// Small enough for a pipe to deliver whole.
struct Report {
  enum class Kind : uint8_t {
    loaded,    // the library is open
    step,      // one round of the scenario is done
    settled,   // memory at the same point of the work as at every other such report
    freed,     // no handle is left
    finished,  // threads have had time to exit
    failed,
  };
  Kind kind = Kind::step;
  // Both are above the level just after the library was opened.
  int64_t bytes = 0;
  int64_t threads = 0;
  int64_t gpu_bytes = -1;  // negative if that cannot be measured
  char message[480] = "";
};

// The whole life of a child.
[[noreturn]] void run_soak_child(std::span<char* const> arguments);

}  // namespace ebb::cli
