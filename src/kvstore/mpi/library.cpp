#include "kvstore/mpi/library.h"

#include <array>
#include <bit>

#include "base/error.h"
#include "base/setting.h"
#include "base/signal_keeper.h"

namespace ebb::kvstore::mpi {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int thread_serialized = 2;

SharedLibrary open_library() {
  if (const std::string chosen = setting("EBB_MPI_LIBRARY"); !chosen.empty()) {
    try {
      return SharedLibrary::open(chosen);
    } catch (Error& error) {
      error.locate("EBB_MPI_LIBRARY");
      error.advise("Install MPI, as with `apt install openmpi-bin`");
      throw;
    }
  }
  std::array names = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
  // MPICH's launcher sets this, and Open MPI's does not.
  if (!setting("PMI_RANK").empty() && setting("PMIX_RANK").empty()) std::ranges::reverse(names);
  for (const char* name : names) {
    if (std::optional<SharedLibrary> file = SharedLibrary::try_open(name)) return std::move(*file);
  }
  fail(
      "a distributed KVStore needs MPI, and none was found. Install it with `apt install openmpi-bin`, or "
      "set EBB_MPI_LIBRARY to the path of your libmpi.so");
}

}  // namespace

Library::Library()
    : file_(open_library()),
      is_open_mpi_(file_.has("ompi_mpi_comm_world")),
      byte_(constant("ompi_mpi_byte", 0x4c00010d)),
      test_(reinterpret_cast<decltype(test_)>(file_.find("MPI_Test"))) {}

Handle Library::constant(const char* in_open_mpi, Handle in_mpich) const {
  return is_open_mpi_ ? reinterpret_cast<Handle>(file_.find_variable(in_open_mpi)) : in_mpich;
}

void Library::check(const char* name, int status) const {
  if (status == 0) return;
  std::array<char, 1024> message{};
  int length = 0;
  reinterpret_cast<int (*)(int, char*, int*)>(file_.find("MPI_Error_string"))(status, message.data(),
                                                                              &length);
  fail("{} failed: {}", name, message.data());
}

template <class... Arguments>
void Library::call(const char* name, Arguments... arguments) const {
  check(name, reinterpret_cast<int (*)(Arguments...)>(file_.find(name))(arguments...));
}

void Library::start() {
  int is_running = 0;
  int level = 0;
  call("MPI_Initialized", &is_running);
  if (is_running != 0) {
    call("MPI_Query_thread", &level);
  } else {
    const SignalKeeper keeper({"libopen-pal", "libucs", "libpsm", "libinfinipath"});
    call("MPI_Init_thread", nullptr, nullptr, thread_serialized, &level);
    has_started_mpi_ = true;
  }
  require(level >= thread_serialized,
          "MPI was started without MPI_THREAD_SERIALIZED, which a distributed KVStore needs");
  call("MPI_Comm_dup", constant("ompi_mpi_comm_world", 0x44000000), &communicator_);
  call("MPI_Comm_set_errhandler", communicator_, constant("ompi_mpi_errors_return", 0x54000001));
  call("MPI_Comm_rank", communicator_, &rank_);
  call("MPI_Comm_size", communicator_, &size_);
}

void Library::finish() const {
  if (has_started_mpi_) call("MPI_Finalize");
}

Handle Library::all_gather(const void* own, void* all, size_t bytes) const {
  Handle request = 0;
  const auto count = static_cast<int>(bytes);
  call("MPI_Iallgather", own, count, byte_, all, count, byte_, communicator_, &request);
  return request;
}

Handle Library::all_to_all(const void* sent, void* received, size_t bytes) const {
  Handle request = 0;
  const auto count = static_cast<int>(bytes);
  call("MPI_Ialltoall", sent, count, byte_, received, count, byte_, communicator_, &request);
  return request;
}

Handle Library::broadcast(void* data, size_t bytes, int root) const {
  Handle request = 0;
  call("MPI_Ibcast", data, static_cast<int>(bytes), byte_, root, communicator_, &request);
  return request;
}

bool Library::is_done(Handle& request) const {
  int done = 0;
  std::array<int64_t, 8> status{};  // larger than either's MPI_Status
  check("MPI_Test", test_(&request, &done, status.data()));
  return done != 0;
}

}  // namespace ebb::kvstore::mpi
