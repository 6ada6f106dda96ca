#include "profile/span.h"

#include <string>
#include <utility>

#include "profile/session.h"

namespace ebb::profile {
namespace {

constinit thread_local const Work* custom_operator = nullptr;

std::string full_name(const Work& work) {
  return std::string(work.backward ? "_backward_" : "").append(work.name);
}

void record_work(unsigned subject, const Work& work, int64_t start, int64_t end) {
  std::string_view domain = subject == subject::api ? "MXNET_C_API" : "operator";
  std::string name = full_name(work);
  if (custom_operator != nullptr && subject != subject::api) {
    domain = "Custom Operator";
    name = full_name(*custom_operator) + "::" + name;
  }
  record_duration(subject, {domain, name, start, end, work.node, work.kernel});
}

}  // namespace

void Span::begin(unsigned subject, const Work& work) noexcept {
  end();
  subject_ = subject;
  work_ = work;
  start_ = now();
}

void Span::record() noexcept {
  const int64_t end = now();
  const unsigned subject = std::exchange(subject_, 0);
  try {
    if (is_recorded(subject)) record_work(subject, work_, start_, end);
    if (is_recorded(subject::memory)) sample_memory();
  } catch (const std::bad_alloc&) {
    return;  // The work itself is done, and must not fail for the sake of its record.
  }
}

CustomOperatorSpan::CustomOperatorSpan(std::string_view type, bool backward) noexcept
    : work_{type, backward}, outer_(std::exchange(custom_operator, &work_)) {
  constexpr unsigned either = subject::symbolic | subject::imperative;
  // MXNet's name, whatever the callback's language.
  if (wants_span(either)) span_.begin(either, {"pure_python"});
}

CustomOperatorSpan::~CustomOperatorSpan() {
  span_.end();
  custom_operator = outer_;
}

}  // namespace ebb::profile
