#include "capi/handles.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/immortal.h"
#include "capi/boundary.h"

namespace ebb::capi {
namespace {

// From the top: 6 bits that no address has, 6 of kind, and 52 of generation. Each kind counts its generations
// up from zero for ever, so the table need remember nothing about a freed handle to recognise it.
using Token = uint64_t;
static_assert(sizeof(Handle) == sizeof(Token));
constexpr int generation_bits = 52;
constexpr Token first_prefix = Token{0x1D} << 6;

constexpr std::array<std::string_view, handle_kind_count> kind_names = {
    "a predictor",    "an array list", "an NDArray",      "a Symbol",          "an Executor",
    "a CachedOp",     "a KVStore",     "a data iterator", "a RecordIO reader", "a RecordIO writer",
    "a packed value", "a model",       "a profiler"};

Token make_token(size_t kind, uint64_t generation) {
  return (first_prefix + kind) << generation_bits | generation;
}
// Past handle_kind_count for what is not a token.
size_t kind_of(Token token) { return (token >> generation_bits) - first_prefix; }
uint64_t generation_of(Token token) { return token & ((Token{1} << generation_bits) - 1); }

// A hash table with linear probing, at most half full. Nothing is allocated, freed or destroyed under its
// lock: destructors free other handles, and fork() takes this lock and the allocator's in either order.
class Table {
 public:
  void insert(size_t kind, std::span<const std::shared_ptr<HandleObject>> objects, Handle* handles) {
    Slots spare;
    std::unique_lock lock(mutex_);
    while (2 * (count_ + objects.size()) > slots_.size()) {
      const size_t capacity = capacity_for(count_ + objects.size());
      if (spare.size() >= capacity) {
        move_into(spare);
      } else {
        lock.unlock();
        spare = Slots(capacity);
        lock.lock();
      }
    }
    for (const auto& object : objects) {
      const Token token = make_token(kind, generations_[kind]++);
      slots_[position(token)] = {token, object};
      *handles++ = std::bit_cast<Handle>(token);
    }
    count_ += objects.size();
  }

  std::shared_ptr<HandleObject> find(Token token) {
    const std::lock_guard lock(mutex_);
    return slots_.empty() ? nullptr : slots_[position(token)].object;
  }

  std::shared_ptr<HandleObject> remove(Token token) noexcept {
    Slots spare;
    std::unique_lock lock(mutex_);
    if (slots_.empty()) return nullptr;
    const size_t index = position(token);
    std::shared_ptr<HandleObject> object = std::move(slots_[index].object);
    if (!object) return nullptr;
    close_gap(index);
    if (--count_ == 0) {
      slots_.swap(spare);
    } else if (const size_t smaller = capacity_for(2 * count_); 2 * smaller <= slots_.size()) {
      lock.unlock();
      shrink_to(smaller);
    }
    return object;
  }

  bool was_issued(Token token) {
    const std::lock_guard lock(mutex_);
    return kind_of(token) < handle_kind_count && generation_of(token) < generations_[kind_of(token)];
  }

  size_t size() {
    const std::lock_guard lock(mutex_);
    return count_;
  }

  std::mutex& mutex() { return mutex_; }

 private:
  struct Slot {
    Token token = 0;
    std::shared_ptr<HandleObject> object;  // null in a vacant slot
  };
  using Slots = std::vector<Slot>;

  static size_t capacity_for(size_t count) { return std::bit_ceil(std::max<size_t>(2 * count, 32)); }

  size_t home(Token token) const {
    constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return token * golden_ratio >> (64 - std::countr_zero(slots_.size()));
  }
  size_t wrap(size_t index) const { return index & (slots_.size() - 1); }

  // The slot that has the token, or the vacant one where it belongs.
  size_t position(Token token) const {
    size_t index = home(token);
    while (slots_[index].object && slots_[index].token != token) index = wrap(index + 1);
    return index;
  }

  // Moves back the entries whose search would otherwise stop at a newly vacant slot.
  void close_gap(size_t gap) {
    for (size_t index = wrap(gap + 1); slots_[index].object; index = wrap(index + 1)) {
      if (wrap(index - home(slots_[index].token)) >= wrap(index - gap)) {
        slots_[gap] = std::move(slots_[index]);
        gap = index;
      }
    }
  }

  // Leaves the old slots in `vacant`, for the caller to free once it has unlocked.
  void move_into(Slots& vacant) {
    slots_.swap(vacant);
    for (Slot& slot : vacant) {
      if (slot.object) slots_[position(slot.token)] = std::move(slot);
    }
  }

  void shrink_to(size_t capacity) noexcept {
    Slots spare;
    try {
      spare = Slots(capacity);
    } catch (const std::bad_alloc&) {
      return;  // Freeing must not fail, and the next removal tries again.
    }
    const std::lock_guard lock(mutex_);
    if (2 * count_ <= capacity && capacity < slots_.size()) move_into(spare);
  }

  std::mutex mutex_;
  Slots slots_;  // none, or a power of two
  size_t count_ = 0;
  std::array<uint64_t, handle_kind_count> generations_{};
};

Table& table() { return immortal<Table>(); }

// A child must not inherit the lock from a thread that it does not have. dlclose removes the handlers.
[[gnu::constructor]] void protect_table_from_fork() {
  const auto lock = [] { table().mutex().lock(); };
  const auto unlock = [] { table().mutex().unlock(); };
  pthread_atfork(lock, unlock, unlock);
}

[[noreturn]] void reject(HandleKind kind, Token token, std::string_view argument) {
  const std::string_view wanted = kind_names[static_cast<size_t>(kind)];
  require(token != 0, "argument '{}' is null, but must be {} handle", argument, wanted);
  require(table().was_issued(token),
          "argument '{}' must be {} handle, but {:#x} was never issued as a handle", argument, wanted, token);
  require(kind_of(token) == static_cast<size_t>(kind), "argument '{}' must be {} handle, but is {} handle",
          argument, wanted, kind_names[kind_of(token)]);
  fail("argument '{}' is {} handle that has already been freed", argument, wanted);
}

}  // namespace

HandleObject::~HandleObject() { note_released(Released::object); }

void issue_handles(HandleKind kind, std::span<const std::shared_ptr<HandleObject>> objects, Handle* handles) {
  table().insert(static_cast<size_t>(kind), objects, handles);
}

std::shared_ptr<HandleObject> find_handle(HandleKind kind, Handle handle, std::string_view argument) {
  const auto token = std::bit_cast<Token>(handle);
  if (kind_of(token) == static_cast<size_t>(kind)) {
    if (auto object = table().find(token)) return object;
  }
  reject(kind, token, argument);
}

void free_handle(HandleKind kind, Handle handle, std::string_view argument) {
  const auto token = std::bit_cast<Token>(handle);
  if (kind_of(token) != static_cast<size_t>(kind) || !free_handle_if_live(handle)) {
    reject(kind, token, argument);
  }
}

bool free_handle_if_live(Handle handle) noexcept {
  return table().remove(std::bit_cast<Token>(handle)) != nullptr;
}

size_t live_handles() noexcept { return table().size(); }

}  // namespace ebb::capi
