// The functions that control the profiler and add the caller's own events, and its start from the
// environment.
#include <mxnet/c_api/profiler.h>

#include <cstdio>
#include <cstdlib>

#include "base/attribute.h"
#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/handles.h"
#include "capi/reply.h"
#include "capi/symbol_object.h"
#include "profile/session.h"

using namespace ebb;
using namespace ebb::capi;
namespace subject = profile::subject;

namespace {

constexpr unsigned all_subjects = subject::symbolic | subject::imperative | subject::api | subject::memory;
constexpr int worker_process = 0;
constexpr int server_process = 1;

struct ProfileObject : HandleObject {
  static constexpr HandleKind kind = HandleKind::profile_object;

  std::string domain;
  std::string name;
};

struct DomainObject final : ProfileObject {
  static constexpr std::string_view description = "a domain";
};

constinit std::atomic<uint64_t> tracks_made = 0;

struct DurationObject final : ProfileObject {
  static constexpr std::string_view description = "a task, a frame or an event";
  static constexpr int64_t never = -1;

  const uint64_t track = ++tracks_made;
  std::atomic<int64_t> start = never;
};

struct CounterObject final : ProfileObject {
  static constexpr std::string_view description = "a counter";

  void record(int64_t current) const {
    if (profile::is_recorded(subject::annotations)) profile::record_count({domain, name, current});
  }

  std::atomic<int64_t> value = 0;
};

// The profiler leaves its own functions out of the profile.
int unlisted(FunctionRef<void()> body) { return guarded("", body); }

template <class T>
std::shared_ptr<T> object_argument(Handle handle, std::string_view argument) {
  auto object = std::dynamic_pointer_cast<T>(find<ProfileObject>(handle, argument));
  if (!object)
    fail("argument '{}' must be {}, but is another of the profiler's handles", argument, T::description);
  return object;
}

std::string name_argument(const char* name, std::string_view argument) {
  return profile::clean_name(string_argument(name, limits::name_bytes, argument));
}

std::string domain_argument(Handle domain) { return object_argument<DomainObject>(domain, "domain")->name; }

template <class T>
void create(std::string domain, std::string name, Handle* out) {
  Handle& result = result_argument(out, "out");
  auto object = std::make_shared<T>();
  object->domain = std::move(domain);
  object->name = std::move(name);
  result = issue(std::move(object));
}

void require_worker(int process) {
  if (process == server_process) {
    fail(ErrorKind::not_implemented, "there is no server to profile: a distributed KVStore has only workers");
  }
  require(process == worker_process, "argument 'profile_process' is {}, but must be 0 or 1", process);
}

class SettingsReader {
 public:
  void read(const std::string& key, const std::string& value) {
    const auto read_subject = [&](unsigned bit) {
      bool wanted = false;
      parse_attribute(value, wanted);
      settings_.subjects = wanted ? settings_.subjects | bit : settings_.subjects & ~bit;
    };
    if (key == "profile_all") return parse_attribute(value, all_);
    if (key == "profile_symbolic") return read_subject(subject::symbolic);
    if (key == "profile_imperative") return read_subject(subject::imperative);
    if (key == "profile_api") return read_subject(subject::api);
    if (key == "profile_memory") return read_subject(subject::memory);
    if (key == "continuous_dump") return parse_attribute(value, settings_.continuous_dump);
    if (key == "dump_period") return parse_attribute(value, settings_.dump_period);
    if (key == "aggregate_stats") return parse_attribute(value, settings_.aggregate_stats);
    if (key == "filename") {
      settings_.filename = value;
    } else if (key == "profile_process") {
      require(value == "worker" || value == "server", "{} is neither 'worker' nor 'server'", quote(value));
      require_worker(value == "worker" ? worker_process : server_process);
    } else {
      fail(
          "there is no such setting. There are filename, profile_all, profile_symbolic, profile_imperative, "
          "profile_api, profile_memory, continuous_dump, dump_period, aggregate_stats and profile_process");
    }
  }

  profile::Settings finish() {
    require(!settings_.continuous_dump || settings_.dump_period > 0,
            "profiler setting 'dump_period' is {}, but must be more than 0 seconds", settings_.dump_period);
    if (all_) settings_.subjects = all_subjects;
    return settings_;
  }

 private:
  profile::Settings settings_{.subjects = all_subjects, .continuous_dump = true};
  bool all_ = false;
};

char scope_argument(const char* scope) {
  const std::string_view name = string_argument(scope, limits::name_bytes, "scope");
  if (name == "global" || name == "process" || name == "thread") return name[0];
  // The trace format has no narrower scope than a thread.
  require(name == "task" || name == "marker",
          "argument 'scope' is {}, but must be 'global', 'process', 'thread', 'task' or 'marker'",
          quote(name));
  return 't';
}

template <class T>
void read_variable(const char* name, T& result) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return;
  try {
    parse_attribute(value, result);
  } catch (Error& error) {
    error.locate(name);
    throw;
  }
}

// Loading has no caller to return an error to.
[[gnu::constructor]] void start_from_environment() {
  try {
    profile::Settings settings;
    auto mode = static_cast<int>(settings.subjects);
    bool autostart = false;
    read_variable("MXNET_PROFILER_MODE", mode);
    read_variable("MXNET_PROFILER_AUTOSTART", autostart);
    require(mode >= 0 && mode <= static_cast<int>(all_subjects),
            "MXNET_PROFILER_MODE is {}, but must be from 0 to {}", mode, all_subjects);
    settings.subjects = static_cast<unsigned>(mode);
    profile::configure(std::move(settings));
    if (autostart) profile::run();
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "Ebbnet: the profiler was not started: %s\n", error.what()));
  }
}

}  // namespace

int MXSetProfilerConfig(int num_params, const char* const* keys, const char* const* vals) {
  return MXSetProcessProfilerConfig(num_params, keys, vals, nullptr);
}

int MXSetProcessProfilerConfig(int num_params, const char* const* keys, const char* const* vals,
                               KVStoreHandle /*kvstoreHandle*/) {
  return unlisted([&] {
    SettingsReader reader;
    for (const auto& [key, value] : attributes_argument(keys, vals, num_params)) {
      try {
        reader.read(key, value);
      } catch (Error& error) {
        error.locate(text("profiler setting {}", quote(key)));
        throw;
      }
    }
    profile::configure(reader.finish());
  });
}

int MXSetProfilerState(int state) { return MXSetProcessProfilerState(state, worker_process, nullptr); }

int MXSetProcessProfilerState(int state, int profile_process, KVStoreHandle /*kvStoreHandle*/) {
  return unlisted([&] {
    require_worker(profile_process);
    require(state == 0 || state == 1, "argument 'state' is {}, but must be 0 to stop or 1 to run", state);
    if (state == 1) return profile::run();
    profile::stop();
    note_released(Released::object);
  });
}

int MXProfilePause(int paused) { return MXProcessProfilePause(paused, worker_process, nullptr); }

int MXProcessProfilePause(int paused, int profile_process, KVStoreHandle /*kvStoreHandle*/) {
  return unlisted([&] {
    require_worker(profile_process);
    profile::set_paused(paused != 0);
  });
}

int MXDumpProfile(int finished) { return MXDumpProcessProfile(finished, worker_process, nullptr); }

int MXDumpProcessProfile(int finished, int profile_process, KVStoreHandle /*kvStoreHandle*/) {
  return unlisted([&] {
    require_worker(profile_process);
    note_released(Released::object);
    profile::dump(finished != 0);
  });
}

int MXAggregateProfileStatsPrint(const char** out_str, int reset) {
  return MXAggregateProfileStatsPrintEx(out_str, reset, 0, 0, 0);
}

int MXAggregateProfileStatsPrintEx(const char** out_str, int reset, int format, int sort_by, int ascending) {
  return unlisted([&] {
    const char*& result = result_argument(out_str, "out_str");
    require(format == 0 || format == 1, "argument 'format' is {}, but must be 0 for a table or 1 for JSON",
            format);
    require(sort_by >= 0 && sort_by <= static_cast<int>(profile::SortKey::count),
            "argument 'sort_by' is {}, but must be from 0 to 4", sort_by);
    const profile::PrintOptions options{static_cast<profile::Format>(format),
                                        static_cast<profile::SortKey>(sort_by), ascending != 0};
    result = Reply().keep(profile::print_statistics(options, reset != 0));
    if (reset != 0) note_released(Released::object);
  });
}

int MXProfileCreateDomain(const char* domain, ProfileHandle* out) {
  return unlisted([&] { create<DomainObject>("", name_argument(domain, "domain"), out); });
}

int MXProfileCreateTask(ProfileHandle domain, const char* task_name, ProfileHandle* out) {
  return unlisted(
      [&] { create<DurationObject>(domain_argument(domain), name_argument(task_name, "task_name"), out); });
}

int MXProfileCreateFrame(ProfileHandle domain, const char* frame_name, ProfileHandle* out) {
  return unlisted([&] {
    create<DurationObject>(domain_argument(domain) + ",frame", name_argument(frame_name, "frame_name"), out);
  });
}

int MXProfileCreateEvent(const char* event_name, ProfileHandle* out) {
  return unlisted([&] { create<DurationObject>("event", name_argument(event_name, "event_name"), out); });
}

int MXProfileCreateCounter(ProfileHandle domain, const char* counter_name, ProfileHandle* out) {
  return unlisted([&] {
    create<CounterObject>(domain_argument(domain), name_argument(counter_name, "counter_name"), out);
  });
}

int MXProfileDestroyHandle(ProfileHandle frame_handle) {
  return unlisted([&] { free_handle(ProfileObject::kind, frame_handle, "frame_handle"); });
}

int MXProfileDurationStart(ProfileHandle duration_handle) {
  return unlisted(
      [&] { object_argument<DurationObject>(duration_handle, "duration_handle")->start = profile::now(); });
}

int MXProfileDurationStop(ProfileHandle duration_handle) {
  return unlisted([&] {
    const auto object = object_argument<DurationObject>(duration_handle, "duration_handle");
    const int64_t start = object->start;
    if (start == DurationObject::never)
      fail("{} cannot stop, because it was never started", quote(object->name));
    if (!profile::is_recorded(subject::annotations)) return;
    profile::record_duration(subject::annotations, {.domain = object->domain,
                                                    .name = object->name,
                                                    .start = start,
                                                    .end = profile::now(),
                                                    .track = object->track});
  });
}

int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value) {
  return unlisted([&] {
    const auto counter = object_argument<CounterObject>(counter_handle, "counter_handle");
    counter->record(counter->value = static_cast<int64_t>(value));
  });
}

int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value) {
  return unlisted([&] {
    const auto counter = object_argument<CounterObject>(counter_handle, "counter_handle");
    counter->record(counter->value += value);
  });
}

int MXProfileSetMarker(ProfileHandle domain, const char* instant_marker_name, const char* scope) {
  return unlisted([&] {
    const std::string domain_name = domain_argument(domain) + ",instant_marker";
    const std::string name = name_argument(instant_marker_name, "instant_marker_name");
    const profile::Marker marker{domain_name, name, scope_argument(scope)};
    if (profile::is_recorded(subject::annotations)) profile::record_marker(marker);
  });
}
