#include "memory/slab.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <new>

#include "memory/ledger.h"
#include "memory/pages.h"
#include "memory/watch.h"

namespace ebb::slab {
namespace {

// Every mapping starts on a multiple of this with a Chunk, so an object's address leads to its header.
constexpr size_t chunk_bytes = 64 << 10;
// Planning a new shape makes and drops a few hundred KiB of small objects. Fresh pages would cost more
// than the planning does.
constexpr size_t most_spare_bytes = 1536 << 10;
constexpr uint16_t whole_mapping = UINT16_MAX;

struct Chunk;

struct Links {
  Chunk* previous = nullptr;
  Chunk* next = nullptr;
};

struct alignas(64) Chunk {
  Links mapped;
  Links available;  // in its class's list while it has room, or in the spare list while it is empty
  size_t bytes = 0;
  void* freed = nullptr;   // each freed object points to the next
  uint32_t untouched = 0;  // the offset from which objects have never been handed out
  uint32_t live = 0;
  uint32_t object_bytes = 0;
  uint16_t size_class = whole_mapping;

  bool full() const { return freed == nullptr && untouched + object_bytes > chunk_bytes; }
};
static_assert(sizeof(Chunk) == 64);

template <Links Chunk::* links>
struct List {
  Chunk* first = nullptr;

  void push(Chunk* chunk) {
    chunk->*links = {nullptr, first};
    if (first != nullptr) (first->*links).previous = chunk;
    first = chunk;
  }
  void remove(Chunk* chunk) {
    const auto [previous, next] = chunk->*links;
    (previous != nullptr ? (previous->*links).next : first) = next;
    if (next != nullptr) (next->*links).previous = previous;
  }
};

// Steps of 16 up to 64, then two classes to each doubling. Few classes mean few part-filled chunks. A
// multiple of 64 always lands in a class that is one.
constexpr size_t class_of(size_t bytes) {
  if (bytes <= 64) return bytes == 0 ? 0 : (bytes - 1) / 16;
  const size_t top = std::bit_width(bytes - 1) - 1;
  return 4 + 2 * (top - 6) + ((bytes - 1) >> (top - 1) & 1U);
}

constexpr size_t class_bytes(size_t size_class) {
  if (size_class < 4) return 16 * (size_class + 1);
  return std::min((size_t{3} + size_class % 2) << (3 + size_class / 2), largest_class);
}
static_assert(class_bytes(class_of(65)) == 96 && class_bytes(class_of(128)) == 128 &&
              class_bytes(class_of(largest_class)) == largest_class);

struct alignas(64) SizeClass {
  std::mutex mutex;
  List<&Chunk::available> with_room;
};

// A class's mutex is taken before the mappings' mutex.
constinit std::array<SizeClass, class_of(largest_class) + 1> classes;
constinit std::mutex mappings_mutex;
constinit List<&Chunk::mapped> mapped;
constinit List<&Chunk::available> spare;
constinit size_t spare_bytes = 0;

// Needs the mappings' mutex.
void unmap(Chunk* chunk) {
  mapped.remove(chunk);
  ledger::credit(Use::metadata, chunk->bytes);
  pages::unmap(chunk, chunk->bytes);
}

Chunk* obtain(size_t bytes) {
  const std::lock_guard lock(mappings_mutex);
  for (Chunk* chunk = spare.first; chunk != nullptr; chunk = chunk->available.next) {
    if (chunk->bytes != bytes) continue;
    spare.remove(chunk);
    spare_bytes -= bytes;
    return chunk;
  }
  std::byte* start = pages::map(bytes, chunk_bytes);
  if (start == nullptr) return nullptr;
  ledger::charge(Use::metadata, bytes);
  auto* chunk = new (start) Chunk{.bytes = bytes};
  mapped.push(chunk);
  return chunk;
}

void retire(Chunk* chunk) {
  const std::lock_guard lock(mappings_mutex);
  if (chunk->bytes > most_spare_bytes / 3) return unmap(chunk);
  spare.push(chunk);
  spare_bytes += chunk->bytes;
  while (spare_bytes > most_spare_bytes) {
    Chunk* oldest = spare.first;
    while (oldest->available.next != nullptr) oldest = oldest->available.next;
    spare.remove(oldest);
    spare_bytes -= oldest->bytes;
    unmap(oldest);
  }
}

void* allocate_whole(size_t bytes) {
  if (bytes > SIZE_MAX / 2) return nullptr;
  Chunk* chunk = obtain((bytes + sizeof(Chunk) + chunk_bytes - 1) & ~(chunk_bytes - 1));
  if (chunk == nullptr) return nullptr;
  chunk->size_class = whole_mapping;
  return chunk + 1;
}

void lock_all() {
  for (SizeClass& size_class : classes) size_class.mutex.lock();
  mappings_mutex.lock();
}

void unlock_all() {
  mappings_mutex.unlock();
  for (SizeClass& size_class : classes) size_class.mutex.unlock();
}

// Registered before any other of our handlers, so that these locks are the last taken before a fork.
[[gnu::constructor(101)]] void survive_fork() { pthread_atfork(lock_all, unlock_all, unlock_all); }

void* allocate_small(size_t bytes) {
  const size_t index = class_of(bytes);
  SizeClass& size_class = classes[index];
  const std::lock_guard lock(size_class.mutex);
  Chunk* chunk = size_class.with_room.first;
  if (chunk == nullptr) {
    chunk = obtain(chunk_bytes);
    if (chunk == nullptr) return nullptr;
    chunk->freed = nullptr;
    chunk->untouched = sizeof(Chunk);
    chunk->object_bytes = static_cast<uint32_t>(class_bytes(index));
    chunk->size_class = static_cast<uint16_t>(index);
    size_class.with_room.push(chunk);
  }
  void* object = chunk->freed;
  if (object != nullptr) {
    chunk->freed = *static_cast<void**>(object);
  } else {
    object = reinterpret_cast<std::byte*>(chunk) + chunk->untouched;
    chunk->untouched += chunk->object_bytes;
  }
  ++chunk->live;
  if (chunk->full()) size_class.with_room.remove(chunk);
  return object;
}

}  // namespace

void* allocate(size_t bytes) noexcept {
  return watch_hooks::allocated(bytes > largest_class ? allocate_whole(bytes) : allocate_small(bytes), bytes);
}

void free(void* object) noexcept {
  if (object == nullptr) return;
  watch_hooks::freeing(object);
  const size_t offset = reinterpret_cast<uintptr_t>(object) % chunk_bytes;
  auto* chunk = reinterpret_cast<Chunk*>(static_cast<std::byte*>(object) - offset);
  if (chunk->size_class == whole_mapping) return retire(chunk);
  SizeClass& size_class = classes[chunk->size_class];
  const std::lock_guard lock(size_class.mutex);
  if (chunk->full()) size_class.with_room.push(chunk);
  *static_cast<void**>(object) = chunk->freed;
  chunk->freed = object;
  if (--chunk->live > 0) return;
  size_class.with_room.remove(chunk);
  retire(chunk);
}

void trim() noexcept {
  const std::lock_guard lock(mappings_mutex);
  while (Chunk* chunk = spare.first) {
    spare.remove(chunk);
    unmap(chunk);
  }
  spare_bytes = 0;
}

void unmap_everything() noexcept {
  watch_hooks::unloading();
  lock_all();
  while (mapped.first != nullptr) unmap(mapped.first);
  for (SizeClass& size_class : classes) size_class.with_room = {};
  spare = {};
  spare_bytes = 0;
  unlock_all();
}

}  // namespace ebb::slab
