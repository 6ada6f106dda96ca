#include "io/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "io/file.h"

namespace ebb {
namespace {

// Which descriptors belong to a mapping. It takes no lock, so that a fork cannot catch one held.
constexpr int most_descriptors = 1 << 20;
constinit std::array<std::atomic<uint64_t>, most_descriptors / 64> owned{};

std::atomic<uint64_t>& word_of(int descriptor) { return owned[static_cast<size_t>(descriptor / 64)]; }
uint64_t bit_of(int descriptor) { return uint64_t{1} << (descriptor % 64); }
bool is_tracked(int descriptor) { return descriptor >= 0 && descriptor < most_descriptors; }
bool is_owned(int descriptor) {
  return is_tracked(descriptor) && (word_of(descriptor) & bit_of(descriptor)) != 0;
}

[[noreturn]] void fail_to_share(size_t bytes) {
  const int code = errno;
  fail(code == ENOMEM ? ErrorKind::out_of_memory : ErrorKind::general, "cannot map {} of shared memory: {}",
       byte_size(bytes), std::strerror(code));
}

class Mapping {
 public:
  Mapping(int descriptor, size_t bytes) : bytes_(std::max<size_t>(bytes, 1)) {
    ledger::charge(Use::arrays, bytes_);
    start_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (start_ != MAP_FAILED) return;
    ledger::credit(Use::arrays, bytes_);
    fail_to_share(bytes);
  }
  ~Mapping() {
    if (is_tracked(descriptor())) word_of(descriptor()) &= ~bit_of(descriptor());
    munmap(start_, bytes_);
    ledger::credit(Use::arrays, bytes_);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::byte* data() const { return static_cast<std::byte*>(start_); }
  int descriptor() const { return file_.number(); }

  void keep(Descriptor file) {
    file_ = std::move(file);
    if (is_tracked(descriptor())) word_of(descriptor()) |= bit_of(descriptor());
  }

 private:
  size_t bytes_;
  void* start_;
  Descriptor file_;
};

// Its type tells a mapping from other owners of a Storage.
struct Unmap {
  void operator()(Mapping* mapping) const { delete mapping; }
};

std::shared_ptr<Mapping> map(int descriptor, size_t bytes) {
  return {new Mapping(descriptor, bytes), Unmap()};
}

// Descriptors are handed out from the lowest, so a high one means that few are left.
bool is_scarce(int descriptor) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 && static_cast<rlim_t>(descriptor) > limit.rlim_cur / 2;
}

}  // namespace

std::shared_ptr<Storage> make_shared_storage(size_t bytes) {
  Descriptor file(memfd_create("ebbnet-array", MFD_CLOEXEC));
  if (file.number() < 0 || ftruncate(file.number(), static_cast<off_t>(bytes)) != 0) fail_to_share(bytes);
  const std::shared_ptr<Mapping> mapping = map(file.number(), bytes);
  mapping->keep(std::move(file));
  return std::make_shared<Storage>(mapping->data(), bytes, mapping);
}

std::shared_ptr<Storage> open_shared_storage(int descriptor, size_t bytes) {
  struct stat status{};
  require(fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode), "descriptor {} is not shared memory",
          descriptor);
  require(std::cmp_greater_equal(status.st_size, bytes),
          "the shared memory has {} bytes, but the array needs {}", status.st_size, bytes);
  const std::shared_ptr<Mapping> mapping = map(descriptor, bytes);
  Descriptor file(is_owned(descriptor) ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : descriptor);
  // The mapping works without the descriptor. So a program may hold any number of batches from its workers.
  if (file.number() >= 0 && !is_scarce(file.number())) {
    fcntl(file.number(), F_SETFD, FD_CLOEXEC);
    mapping->keep(std::move(file));
  }
  return std::make_shared<Storage>(mapping->data(), bytes, mapping);
}

int shared_descriptor(const Storage& storage) {
  if (std::get_deleter<Unmap>(storage.owner()) == nullptr) return -1;
  return static_cast<const Mapping*>(storage.owner().get())->descriptor();
}

}  // namespace ebb
