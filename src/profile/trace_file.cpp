#include "profile/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace ebb::profile {
namespace {

// It ends with an event, so that every other can start with a comma.
constexpr std::string_view opening =
    "{\"traceEvents\":[\n"
    R"({"ph":"M","name":"process_name","pid":0,"args":{"name":"cpu/0"}})";
constexpr std::string_view closing = "\n],\"displayTimeUnit\":\"ms\"}\n";

constexpr size_t batch_bytes = size_t{64} << 10;

void append_number(std::string& json, int64_t number) {
  std::array<char, 24> digits{};
  json.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

void append_microseconds(std::string& json, int64_t nanoseconds) {
  append_number(json, nanoseconds / 1000);
  // The leading 1 keeps the zeros, and becomes the point.
  append_number(json, 1000 + nanoseconds % 1000);
  json[json.size() - 4] = '.';
}

// Leaves the object open. As in MXNet, the viewer's "process" is the device.
void open_event(std::string& json, char phase, std::string_view domain, std::string_view name, int64_t time,
                int64_t thread) {
  json += ",\n{\"ph\":\"";
  json += phase;
  json += R"(","cat":)";
  append_quoted(json, domain);
  json += ",\"name\":";
  append_quoted(json, name);
  json += R"(,"pid":0,"tid":)";
  append_number(json, thread);
  json += ",\"ts\":";
  append_microseconds(json, time);
}

int64_t this_thread() { return syscall(SYS_gettid); }

int write_at(int descriptor, std::string_view bytes, int64_t offset) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written == 0 ? EIO : errno;
    bytes.remove_prefix(static_cast<size_t>(written));
    offset += written;
  }
  return 0;
}

std::string absolute(const std::string& path) {
  std::array<char, PATH_MAX> folder{};
  if (path.starts_with('/') || getcwd(folder.data(), folder.size()) == nullptr) return path;
  return std::string(folder.data()) + "/" + path;
}

}  // namespace

TraceFile::TraceFile(const std::string& path) : path_(absolute(path)) {
  if (const int cause = write_batch(); cause != 0) {
    fail(
        "the profiler cannot write {}: {}. Set 'filename' to a file that it can write, or to '' for no trace",
        quote(path), std::generic_category().message(cause));
  }
}

void TraceFile::add(const Duration& duration) {
  const bool nests = duration.track == 0;
  const int64_t thread = this_thread();
  std::string json;
  const auto open_edge = [&](char phase, int64_t time) {
    open_event(json, phase, duration.domain, duration.name, time, thread);
    if (nests) return;
    json += ",\"id\":";
    append_number(json, static_cast<int64_t>(duration.track));
  };
  open_edge(nests ? 'B' : 'b', duration.start);
  if (!duration.node.empty() || !duration.kernel.empty()) {
    json += R"(,"args":{"node":)";
    append_quoted(json, duration.node);
    json += ",\"kernel\":";
    append_quoted(json, duration.kernel);
    json += '}';
  }
  json += '}';
  open_edge(nests ? 'E' : 'e', duration.end);
  add_to_batch(json += '}');
}

void TraceFile::add(const Count& count, int64_t time) {
  std::string json;
  open_event(json, 'C', count.domain, count.name, time, this_thread());
  json += ",\"args\":{";
  append_quoted(json, count.name);
  json += ':';
  append_number(json, count.value);
  add_to_batch(json += "}}");
}

void TraceFile::add(const Marker& marker, int64_t time) {
  std::string json;
  open_event(json, 'i', marker.domain, marker.name, time, this_thread());
  json += R"(,"s":")";
  json += marker.scope;
  add_to_batch(json += "\"}");
}

// An event joins whole, so a failed allocation cannot leave half of it.
void TraceFile::add_to_batch(std::string_view json) {
  if (batch_.size() + json.size() + closing.size() > batch_bytes) write_or_lose_batch();
  batch_.reserve(batch_bytes);
  batch_ += json;
  ++batch_events_;
}

void TraceFile::flush() noexcept {
  write_or_lose_batch();
  std::string().swap(batch_);
}

void TraceFile::report_losses() {
  if (cause_of_loss_ == 0) return;
  fail("the profiler could not write {}: {}. {} events are missing from it", quote(path_),
       std::generic_category().message(std::exchange(cause_of_loss_, 0)), std::exchange(lost_events_, 0));
}

void TraceFile::write_or_lose_batch() noexcept {
  if (const int cause = write_batch(); cause != 0) {
    cause_of_loss_ = cause;
    lost_events_ += batch_events_;
  }
  batch_.clear();
  batch_events_ = 0;
}

int TraceFile::write_batch() noexcept {
  // Opening a pipe must not wait for a reader.
  const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) return errno;
  // Another process may have been given the same name. Closing unlocks.
  flock(descriptor, LOCK_EX);
  const int cause = write_batch_to(descriptor);
  close(descriptor);
  return cause;
}

int TraceFile::write_batch_to(int descriptor) noexcept {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return errno;
  const auto close_at = [&](int64_t offset) {
    if (const int cause = write_at(descriptor, closing, offset); cause != 0) return cause;
    return S_ISREG(status.st_mode) && ftruncate(descriptor, offset + std::ssize(closing)) != 0 ? errno : 0;
  };
  // A file that was moved away, or written by someone else, is begun again.
  if (events_end_ == 0 || status.st_size != events_end_ + std::ssize(closing)) {
    if (const int cause = write_at(descriptor, opening, 0); cause != 0) return cause;
    if (const int cause = close_at(std::ssize(opening)); cause != 0) return cause;
    events_end_ = std::ssize(opening);
  }
  if (batch_.empty()) return 0;
  // The batch has room for this. In one write, a process that is killed leaves a whole file.
  batch_ += closing;
  if (const int cause = write_at(descriptor, batch_, events_end_); cause != 0) {
    close_at(events_end_);
    return cause;
  }
  events_end_ += std::ssize(batch_) - std::ssize(closing);
  return 0;
}

}  // namespace ebb::profile
