// What a watch found. The analysis fills it in, and the writers only present it. Every string that comes from
// the target (commands, symbols, paths, Java and Python names) is arbitrary bytes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::watch {

// From the best to the worst.
enum class Verdict : uint8_t { flat, retained, inconclusive, growing };

// The parts of the resident memory. Without a probe, `heap` has the slack too, and `slack` is zero.
enum class Part : uint8_t { heap, slack, mappings, java_heap, runtime, stacks, files, other };
inline constexpr size_t part_count = 8;
using Parts = std::array<double, part_count>;  // bytes, by Part

struct Rate {
  double bytes_per_second = 0;
  double low = 0;  // a 95% interval
  double high = 0;
};

struct NativeFrame {
  std::string function;  // demangled; empty if the module is stripped
  std::string module;    // a path
  uint64_t offset = 0;   // as addr2line takes it
  std::string source;    // "file.cpp:12", or empty
};

// A call stack whose live memory has grown. Both stacks start at the allocation.
struct Site {
  enum class Kind : uint8_t { malloc, mapping, brk, ledger };

  int pid = 0;
  Kind kind = Kind::malloc;
  Rate rate;
  double live_bytes = 0;  // at the end
  double blocks_per_second = 0;
  std::vector<NativeFrame> native_stack;
  std::vector<std::string> managed_stack;  // "a.B.c (B.java:12)" or "f (x.py:3)"
  std::vector<double> history;             // live bytes at each of its process's moments
};

struct Moment {
  double seconds = 0;  // since the watch began
  Parts parts{};
  double threads = 0;
  double descriptors = 0;
  double gpu_bytes = 0;
};

struct ProcessReport {
  int pid = 0;
  std::string command;
  bool probed = false;
  bool has_gpu = false;
  Verdict verdict = Verdict::inconclusive;
  std::string reason;  // one sentence
  Rate rate;
  double smallest_visible = 0;  // bytes per second
  double warm_up_end = 0;       // seconds since the watch began
  std::optional<Part> growing_part;
  Parts part_rates{};            // bytes per second, after the warm-up
  std::vector<Moment> timeline;  // at most 256, and at least one
};

struct Report {
  std::string command;
  double seconds = 0;
  std::string ending;  // such as "exited with status 0" or "killed by SIGKILL, as when memory runs out"

  Verdict verdict = Verdict::inconclusive;
  std::string reason;
  std::string advice;  // what to set or do, or empty
  Rate rate;
  double smallest_visible = 0;
  double run_longer_seconds = 0;  // for an inconclusive verdict

  std::vector<Site> sites;    // what grew after the warm-up, fastest first; at most 100
  std::vector<Site> settled;  // what grew and then stopped, such as a cache; largest first; at most 5
  std::vector<ProcessReport>
      processes;                   // the one that decides the verdict comes first; at most 32; may be empty
  std::vector<std::string> notes;  // what could not be seen, and other things worth knowing
};

// "growing", "flat", "retained" or "inconclusive".
std::string_view to_string(Verdict verdict);
// "live heap", "allocator slack", "mappings", "Java heap", "JVM runtime", "stacks", "files" or "other".
std::string_view to_string(Part part);
// "malloc", "mmap", "brk" or "ebbnet".
std::string_view to_string(Site::Kind kind);

// "1.5 MiB" and "-212 B".
std::string size_text(double bytes);
// "45 s", "12 min" and "3.5 h".
std::string duration_text(double seconds);

}  // namespace ebb::watch
