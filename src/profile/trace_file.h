// A file in Chrome's trace format that grows by batches of events, and is whole JSON after each of them.
#pragma once

#include "profile/events.h"

namespace ebb::profile {

// Holds no descriptor between writes. Events belong to the calling thread.
class TraceFile {
 public:
  // Replaces the file with a trace that has no events, or fails.
  explicit TraceFile(const std::string& path);

  // Each first writes the batch if that is full.
  void add(const Duration& duration);
  void add(const Count& count, int64_t time);
  void add(const Marker& marker, int64_t time);

  // Writes the batch and frees its memory. If that fails the batch is lost, and the file stays as it was.
  void flush() noexcept;
  // Fails if events were lost since the last call.
  void report_losses();

 private:
  void add_to_batch(std::string_view json);
  void write_or_lose_batch() noexcept;
  // These two return 0 or an errno.
  int write_batch() noexcept;
  int write_batch_to(int descriptor) noexcept;

  std::string path_;        // absolute, since the host may change its directory
  int64_t events_end_ = 0;  // where the file's closing lines start, or 0 before the first write
  std::string batch_;
  size_t batch_events_ = 0;
  size_t lost_events_ = 0;
  int cause_of_loss_ = 0;
};

}  // namespace ebb::profile
