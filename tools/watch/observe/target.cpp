#include "observe/target.h"

#include <algorithm>
#include <ctime>

#include "observe/executable.h"

namespace ebb::watch {
namespace {

// Reading a process's mappings walks its page tables. This is the share of a core that it may take.
constexpr double residency_share = 0.005;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::string program_of(const std::string& command) {
  const std::string first = command.substr(0, command.find(' '));
  return first.substr(first.rfind('/') + 1);
}

}  // namespace

std::string unprobed_note(std::string_view program, std::string_view obstacle) {
  return text(
      "{} {}, so it was watched from outside. That shows whether and in which kind of memory it grows, but "
      "not the sites, nor freed memory apart from live.",
      program, obstacle.empty() ? "did not load the probe" : obstacle);
}

Target::Target(int pid, std::unique_ptr<ProbeReader> probe)
    : pid_(pid), command_(proc::command(pid)), probe_(std::move(probe)) {
  if (const auto status = proc::status(pid)) start_time_ = status->start_time;
  if (probe_ == nullptr) obstacle_ = obstacle_to_probe(text("/proc/{}/exe", pid));
}

bool Target::read_residency() {
  const std::string smaps = proc::read(pid_, "smaps");
  if (!smaps.empty()) {
    const Residency found = probe_ == nullptr ? residency_from_smaps(smaps)
                                              : residency_from_smaps(smaps, probe_->tables().private_start,
                                                                     probe_->tables().private_end);
    // A read that the process's end or an exec cut short has no stack, which comes last.
    if (found.stacks == 0) return false;
    residency_ = found;
    return true;
  }
  const Residency found = residency_from_status(proc::read(pid_, "status"));
  if (found.anonymous == 0 || (has_history() && may_read_mappings_)) return false;
  may_read_mappings_ = false;
  residency_ = found;
  return true;
}

Target::State Target::observe(double seconds, std::optional<double> gpu_bytes, Symbols& symbols) {
  if (probe_ != nullptr) {
    for (const std::string& path : probe_->new_modules()) symbols.keep(path, pid_);
  }
  const std::optional<proc::Status> status = proc::status(pid_);
  if (!status || status->start_time != start_time_) return State::ended;

  std::optional<Allocated> allocated;
  if (probe_ != nullptr) {
    probe_->steer(has_history() ? seconds - history_.end() : History::first_window_seconds);
    allocated = probe_->read(reading_);
  }
  if (seconds >= next_residency_) {
    const double began = cpu_seconds();
    if (read_residency()) {
      if (probe_ != nullptr && may_read_mappings_ && !residency_.has_probe) return State::replaced;
      // An allocator of the program's own may keep its blocks in the data segment, which is then not slack.
      const bool is_counted = probe_ != nullptr && probe_->tables().allocator != shared::Allocator::built_in;
      reading_.parts = split(residency_, is_counted ? allocated : std::nullopt);
    }
    reading_.descriptors = proc::count_descriptors(pid_);
    // Programs often rename themselves as they start.
    if (std::string command = seconds_watched() < 2 ? proc::command(pid_) : ""; !command.empty()) {
      command_ = std::move(command);
    }
    // One slow read says more about the machine than about the process.
    std::shift_left(residency_costs_.begin(), residency_costs_.end(), 1);
    residency_costs_.back() = cpu_seconds() - began;
    next_residency_ = seconds + std::ranges::min(residency_costs_) / residency_share;
  }
  reading_.threads = status->threads;
  has_gpu_ |= gpu_bytes.has_value();
  reading_.gpu_bytes = gpu_bytes.value_or(0);
  history_.add(seconds, reading_);
  return State::running;
}

Findings Target::judge(Circumstances circumstances) const {
  circumstances.probed = probe_ != nullptr;
  circumstances.counts_heap = probe_ != nullptr && probe_->tables().allocator != shared::Allocator::built_in;
  circumstances.is_jvm = residency_.is_jvm;
  circumstances.slack_is_in_threads = residency_.thread_arenas > residency_.main_arena;
  if (probe_ != nullptr) circumstances.largest_unsampled = probe_->largest_unsampled();
  Findings findings = watch::judge(history_, circumstances, [&](size_t index) {
    Site site = probe_->stacks_of(index);
    site.pid = pid_;
    return site;
  });
  findings.process.pid = pid_;
  findings.process.command = command_;
  findings.process.has_gpu = has_gpu_;
  return findings;
}

std::vector<std::string> Target::limits(bool expected_probe) const {
  std::vector<std::string> notes;
  const std::string program = program_of(command_);
  if (!may_read_mappings_) {
    notes.push_back(text(
        "The mappings of {} may not be read by this user, so its memory is not split by kind.", program));
  }
  if (probe_ == nullptr) {
    if (expected_probe) notes.push_back(unprobed_note(program, obstacle_));
    return notes;
  }
  const shared::Tables& tables = probe_->tables();
  if (tables.allocator == shared::Allocator::built_in) {
    notes.push_back(
        text("{} has its own allocator. The probe sees the pages that this takes through mmap and brk, "
             "but not single blocks, nor freed memory apart from live.",
             program));
  } else if (tables.allocator == shared::Allocator::library) {
    notes.push_back(
        text("{} uses its own allocator in place of glibc's. The probe sees its malloc, but not an "
             "operator new that bypasses that, and counts its slack as mappings.",
             program));
  }
  if (tables.has_unknown_python.get()) {
    notes.emplace_back("Python frames are read only from the usual builds of CPython 3.8 to 3.13.");
  }
  if (residency_.is_jvm && !tables.has_java_frames.get()) {
    notes.emplace_back(
        "There are no Java frames. They need a HotSpot JVM that is started through dlsym, as by the "
        "java command, and a build of ebb that found a JDK.");
  }
  if (tables.ran_out_of_names.get())
    notes.emplace_back("The table of names is full, so later frames show as '?'.");
  return notes;
}

}  // namespace ebb::watch
