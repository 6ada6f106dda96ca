#include "gpu/devices.h"

#include <pthread.h>

#include <cstdlib>

#include "base/error.h"
#include "base/immortal.h"
#include "base/setting.h"
#include "gpu/gpu.h"
#include "gpu/janitor.h"

namespace ebb::gpu {
namespace {

struct Machine {
  std::mutex mutex;
  std::atomic<bool> is_surveyed = false;  // after which the rest never changes
  std::vector<std::unique_ptr<Gpu>> gpus;
  std::vector<std::string> absences;
};

constinit std::atomic<bool> has_driver = false;
constinit std::atomic<bool> was_forked = false;
constinit std::atomic<bool> is_exiting = false;

[[gnu::constructor]] void notice_forks() {
  pthread_atfork(nullptr, nullptr, [] { was_forked = has_driver.load(); });
}

Adapters find_adapters(std::vector<std::string>& absences) {
  const std::string choice = setting("EBB_GPU");
  require(choice.empty() || choice == "cuda" || choice == "opencl" || choice == "off",
          "EBB_GPU is {}, but must be cuda, opencl or off", quote(choice));
  if (choice == "off") absences.emplace_back("EBB_GPU is off");
  for (const std::string_view driver : {"cuda", "opencl"}) {
    if (!choice.empty() && choice != driver) continue;
    try {
      return driver == "cuda" ? find_cuda_devices() : find_opencl_devices(!choice.empty());
    } catch (const Error& error) {
      absences.push_back(text("{}: {}", driver == "cuda" ? "CUDA" : "OpenCL", error.what()));
    }
  }
  return {};
}

const Machine& surveyed_machine() {
  auto& machine = immortal<Machine>();
  if (machine.is_surveyed) return machine;
  const std::lock_guard lock(machine.mutex);
  if (machine.is_surveyed) return machine;
  for (std::unique_ptr<Adapter>& adapter : find_adapters(machine.absences)) {
    const auto number = static_cast<int>(machine.gpus.size());
    if (number == most_gpus) break;
    register_gpu(number, *machine.gpus.emplace_back(std::make_unique<Gpu>(number, std::move(adapter))));
  }
  // Registered after the driver's own handlers, this runs before them.
  if (!machine.gpus.empty()) std::atexit(stop_threads);
  has_driver = !machine.gpus.empty();
  machine.is_surveyed = true;
  return machine;
}

std::span<const std::unique_ptr<Gpu>> usable_gpus() {
  if (!has_driver || was_forked) return {};
  return immortal<Machine>().gpus;
}

Gpu& gpu_numbered(int number) {
  const Machine& machine = surveyed_machine();
  const size_t count = machine.gpus.size();
  if (number >= 0 && std::cmp_less(number, count)) return *machine.gpus[number];
  if (count > 0)
    fail("there is no gpu({}): this machine has {} GPU{}, counted from 0", number, count,
         count > 1 ? "s" : "");
  std::string causes;
  for (const std::string& absence : machine.absences) causes += ". " + absence;
  fail("there is no gpu({}), since no GPU was found{}", number, causes);
}

}  // namespace

bool is_after_fork() { return was_forked; }

bool watch_for_idleness() noexcept {
  return is_exiting || janitor::summon([]() noexcept {
           bool has_more = false;
           for (const auto& gpu : usable_gpus()) has_more = gpu->release_if_idle() || has_more;
           return has_more;
         });
}

Survey survey() {
  const Machine& machine = surveyed_machine();
  Survey result{{}, machine.absences};
  for (const auto& gpu : machine.gpus) result.devices.push_back(&gpu->adapter());
  return result;
}

const Device& device(int number) { return gpu_numbered(number); }

MemoryInformation memory_information(int number) {
  Gpu& gpu = gpu_numbered(number);
  return {gpu.free_bytes(), gpu.adapter().description.bytes};
}

void synchronize() {
  for (const auto& gpu : usable_gpus()) gpu->synchronize();
}

void release_unused(bool at_end) noexcept {
  if (usable_gpus().empty() || is_exiting) return;
  janitor::dismiss();
  for (const auto& gpu : usable_gpus()) gpu->release_unused(at_end);
}

void stop_threads() noexcept {
  if (usable_gpus().empty()) return;
  is_exiting = true;
  janitor::dismiss();
}

}  // namespace ebb::gpu
