#include "ebb/soak/scenarios.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <thread>

#include "base/function_ref.h"
#include "ebb/files.h"
#include "ebb/gpu_meter.h"
#include "ebb/soak/client.h"
#include "ebb/stopwatch.h"

namespace ebb::cli {
namespace {

struct Usage {
  int64_t bytes = 0;
  int64_t threads = 0;
};

// Anonymous and shared pages only: those backed by files, such as the library's code, can be dropped.
Usage measure() {
  const std::string status = read_file("/proc/self/status");
  const auto field = [&](std::string_view name) {
    const size_t start = status.find(name);
    require(start != std::string::npos, "this system's /proc/self/status has no {}", name.substr(1));
    return std::strtoll(status.c_str() + start + name.size(), nullptr, 10);
  };
  return {(field("\nRssAnon:") + field("\nRssShmem:")) * 1024, field("\nThreads:")};
}

void send(const Report& report) {
  if (write(report_descriptor, &report, sizeof report) != sizeof report) _exit(1);
}

}  // namespace

class Trial {
 public:
  explicit Trial(Job given) : job(std::move(given)), client(job), start_(measure()) {
    report(Report::Kind::loaded);
    if (job.gpu < 0) return;
    meter_.emplace();
    // A driver keeps its compiler and its threads once it is loaded, whichever library loads it.
    PredictorHandle handle = client.create(job.usual);
    client.predict(handle, job.usual);
    client.free(handle);
    start_ = measure();
  }

  void report(Report::Kind kind) const {
    const Usage now = measure();
    send({kind, now.bytes - start_.bytes, now.threads - start_.threads, gpu_bytes()});
  }

  // NVML sees the context too, and any library.
  int64_t gpu_bytes() const {
    if (!meter_) return -1;
    const int64_t counted = client.gpu_bytes();
    return meter_->has_devices() ? std::max(static_cast<int64_t>(meter_->read()[getpid()]), counted)
                                 : counted;
  }

  // Calls `round` until the job's time is up. After each third of it, `settle` returns to the same state.
  void repeat(FunctionRef<void(size_t index)> round, FunctionRef<void()> settle) const {
    const Stopwatch watch;
    size_t index = 0;
    for (int third = 1; third <= 3; ++third) {
      do {
        round(index++);
        report(Report::Kind::step);
      } while (watch.seconds() < job.seconds * third / 3);
      settle();
      report(Report::Kind::settled);
    }
  }

  const ShapeSet& shapes_for(size_t index) const {
    return job.varied.empty() ? job.usual : job.varied[index % job.varied.size()];
  }

  PredictorHandle predict_reshaped(PredictorHandle handle, const ShapeSet& shapes) const {
    PredictorHandle reshaped = client.reshape(handle, shapes);
    client.predict(reshaped, shapes);
    return reshaped;
  }

  void finish() const {
    constexpr double patience = 2;
    report(Report::Kind::freed);
    for (const Stopwatch watch; measure().threads > start_.threads && watch.seconds() < patience;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    report(Report::Kind::finished);
  }

  const Job job;
  const Client client;

 private:
  Usage start_;
  std::optional<GpuMeter> meter_;
};

namespace {

void create_and_free(Trial& trial) {
  PredictorHandle handle = nullptr;
  const auto free_last = [&] {
    if (handle == nullptr) return;
    trial.client.free(std::exchange(handle, nullptr));
    trial.report(Report::Kind::freed);
  };
  trial.repeat(
      [&](size_t) {
        free_last();
        handle = trial.client.create(trial.job.usual);
        trial.client.predict(handle, trial.job.usual);
      },
      free_last);
}

void change_shapes(Trial& trial) {
  PredictorHandle handle = trial.client.create(trial.shapes_for(0));
  const auto move_to = [&](size_t index) {
    trial.client.free(std::exchange(handle, trial.predict_reshaped(handle, trial.shapes_for(index))));
  };
  trial.repeat(move_to, [&] { move_to(0); });
  trial.client.free(handle);
}

void thread_per_request(Trial& trial) {
  PredictorHandle handle = trial.client.create(trial.job.usual);
  trial.repeat(
      [&](size_t) {
        std::async(std::launch::async, [&] { trial.client.predict(handle, trial.job.usual); }).get();
      },
      [] {});
  trial.client.free(handle);
}

void free_from_collector(Trial& trial) {
  constexpr size_t garbage_per_collection = 16;
  // The two cheapest shapes give the most chances for the threads to meet.
  std::vector<ShapeSet> shapes = trial.job.varied;
  shapes.push_back(trial.job.usual);
  std::ranges::sort(shapes, {}, [](const ShapeSet& set) { return set[0].elements(); });
  shapes.resize(std::min<size_t>(shapes.size(), 2));

  PredictorHandle base = trial.client.create(shapes.back());
  std::vector<PredictorHandle> garbage;
  std::future<void> collection;
  const auto collect = [&] {
    if (collection.valid()) collection.get();
    collection = std::async(std::launch::async, [&trial, handles = std::exchange(garbage, {})] {
      for (PredictorHandle handle : handles) trial.client.free(handle);
    });
  };
  trial.repeat(
      [&](size_t index) {
        garbage.push_back(trial.predict_reshaped(base, shapes[index % shapes.size()]));
        if (garbage.size() == garbage_per_collection) collect();
      },
      [&] {
        collect();
        collection.get();
      });
  trial.client.free(base);
}

constexpr Scenario all_scenarios[] = {
    {"cycle", "create a predictor, run it and free it, over and over", false, create_and_free},
    {"shapes", "reshape to another input size for every request", true, change_shapes},
    {"threads", "serve each request from a new thread", false, thread_per_request},
    {"collector", "free old handles on a second thread while the first predicts", false, free_from_collector},
};

}  // namespace

std::span<const Scenario> scenarios() { return all_scenarios; }

void run_soak_child(std::span<char* const> arguments) {
  try {
    Trial trial(Job::from_arguments(arguments));
    const auto scenario = std::ranges::find(scenarios(), trial.job.scenario, &Scenario::name);
    require(scenario != scenarios().end(), "there is no scenario {}", quote(trial.job.scenario));
    scenario->run(trial);
    trial.finish();
  } catch (const std::exception& error) {
    Report report{Report::Kind::failed};
    std::snprintf(report.message, sizeof report.message, "%s", error.what());
    send(report);
  }
  // A library's exit handlers are not under test, and MXNet's can hang.
  _exit(0);
}

}  // namespace ebb::cli
