// Times a stretch of the library's work for the profiler. While that is off, a span costs one relaxed load.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace ebb::profile {

// What can be recorded, as bits. The first four are numbered as in MXNET_PROFILER_MODE.
namespace subject {
inline constexpr unsigned symbolic = 1;
inline constexpr unsigned imperative = 2;
inline constexpr unsigned api = 4;
inline constexpr unsigned memory = 8;
inline constexpr unsigned annotations = 16;
}  // namespace subject

// The subjects that are being recorded now. Only the session writes it.
inline constinit std::atomic<unsigned> recorded_subjects = 0;

inline bool is_recorded(unsigned subjects) {
  return (recorded_subjects.load(std::memory_order_relaxed) & subjects) != 0;
}

// Memory is sampled where spans end, so they are also needed when it alone is recorded.
inline bool wants_span(unsigned subjects) { return is_recorded(subjects | subject::memory); }

// The strings must outlive the span.
struct Work {
  std::string_view name;  // of the operator, or the C function
  bool backward = false;
  std::string_view node = {};
  std::string_view kernel = {};
};

class Span {
 public:
  Span() = default;
  Span(unsigned subject, std::string_view name) {
    if (wants_span(subject)) begin(subject, {name});
  }
  ~Span() { end(); }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

  // Ends what the span was timing. Ask wants_span() first.
  void begin(unsigned subject, const Work& work) noexcept;
  void end() noexcept {
    if (subject_ != 0) record();
  }

 private:
  void record() noexcept;

  unsigned subject_ = 0;
  int64_t start_ = 0;
  Work work_;
};

// Times a custom operator's callback. The operators that this thread runs meanwhile are listed under it.
class CustomOperatorSpan {
 public:
  CustomOperatorSpan(std::string_view type, bool backward) noexcept;
  ~CustomOperatorSpan();
  CustomOperatorSpan(const CustomOperatorSpan&) = delete;
  CustomOperatorSpan& operator=(const CustomOperatorSpan&) = delete;

 private:
  Work work_;
  const Work* outer_;
  Span span_;
};

}  // namespace ebb::profile
