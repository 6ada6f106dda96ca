#include "capi/boundary.h"

#include <cxxabi.h>
#include <mxnet/c_predict_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "capi/handles.h"
#include "gpu/devices.h"
#include "memory/spare.h"
#include "profile/span.h"
#include "runtime/shortcut.h"

namespace ebb::capi {
namespace {

// Neither has a destructor, which would keep the library loaded for as long as the thread lives.
constinit thread_local std::array<char, 4096> last_error{};
constinit thread_local Released released = Released::nothing;

// The number of calls in flight, and one bit that refuses new ones.
constexpr uint64_t gate_closed = uint64_t{1} << 63;
constinit std::atomic<uint64_t> gate{0};

// Allocates nothing, since the error may be that there is no memory.
void set_last_error(ErrorKind kind, std::string_view message) noexcept {
  constexpr std::string_view ellipsis = "...";
  char* end = last_error.data();
  const auto append = [&](std::string_view part) { end = std::ranges::copy(part, end).out; };
  append(to_string(kind));
  append(": ");
  const auto room = static_cast<size_t>(&last_error.back() - end);
  if (message.size() <= room) {
    append(message);
  } else {
    // Front ends decode the text as UTF-8, so the cut must not fall inside a character.
    size_t cut = room - ellipsis.size();
    while (cut > 0 && (static_cast<unsigned char>(message[cut]) & 0xC0) == 0x80) --cut;
    append(message.substr(0, cut));
    append(ellipsis);
  }
  *end = '\0';
}

class CallInFlight {
 public:
  CallInFlight() : admitted_((gate.fetch_add(1) & gate_closed) == 0) {}
  CallInFlight(const CallInFlight&) = delete;
  CallInFlight& operator=(const CallInFlight&) = delete;

  ~CallInFlight() {
    if (const Released what = std::exchange(released, Released::nothing); what != Released::nothing) {
      const bool none_left = live_handles() == 0;
      if (none_left) stop_workers();
      if (none_left) shortcut::clear();
      if (none_left || what == Released::model) {
        gpu::release_unused();
        release_spare_memory();
      }
    }
    gate.fetch_sub(1);
  }

  bool admitted() const { return admitted_; }

 private:
  bool admitted_;
};

}  // namespace

// A forced unwind has no exception object, which the sanitizer takes for a null reference.
__attribute__((no_sanitize("null"))) int guarded(Caller caller, FunctionRef<void()> body) {
  const CallInFlight call;
  if (!call.admitted()) {
    set_last_error(ErrorKind::general, "the library has shut down, because the process is exiting");
    return -1;
  }
  profile::Span span;
  if (profile::wants_span(profile::subject::api) && caller.name[0] >= 'A' && caller.name[0] <= 'Z') {
    span.begin(profile::subject::api, {caller.name});
  }
  try {
    body();
    return 0;
  } catch (const Error& error) {
    set_last_error(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    set_last_error(ErrorKind::out_of_memory, "out of memory: the system refused a page for bookkeeping");
  } catch (const std::exception& error) {
    set_last_error(ErrorKind::general, error.what());
  } catch (const abi::__forced_unwind&) {
    // pthread_exit() in a callback, as Python does to its daemon threads. Stopping it would abort.
    throw;
  } catch (...) {
    set_last_error(ErrorKind::general, "a callback threw an exception");
  }
  return -1;
}

void note_released(Released what) noexcept { released = std::max(released, what); }

bool close_if_idle() noexcept {
  uint64_t idle = 0;
  if (live_handles() > 0 || !gate.compare_exchange_strong(idle, gate_closed)) return false;
  if (live_handles() == 0) return true;
  // A whole call that made a handle fitted between the two tests above.
  gate.fetch_and(~gate_closed);
  return false;
}

}  // namespace ebb::capi

const char* MXGetLastError() { return ebb::capi::last_error.data(); }
