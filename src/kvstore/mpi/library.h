// The few MPI functions that a job needs, from a library that is opened on demand. Open MPI and the family of
// MPICH differ only in what their handles are, so one binary serves both.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/shared_library.h"

namespace ebb::kvstore::mpi {

// An address in Open MPI, and an int in MPICH. Either is passed in one register, and lies at the low end in
// memory.
using Handle = uintptr_t;

// For one thread. Each function fails with MPI's message.
class Library {
 public:
  // Fails with what to install.
  Library();

  // Starts MPI unless the program has, and makes a communicator of all ranks. It blocks until they have all
  // come.
  void start();
  // Ends MPI if start() started it.
  void finish() const;

  // Otherwise the program ends MPI, and may have done so before it exits.
  bool is_ours() const { return has_started_mpi_; }

  int rank() const { return rank_; }
  int size() const { return size_; }

  // These return a request. `bytes` is what one rank gives to another.
  Handle all_gather(const void* own, void* all, size_t bytes) const;
  Handle all_to_all(const void* sent, void* received, size_t bytes) const;
  Handle broadcast(void* data, size_t bytes, int root) const;
  // Also lets MPI make progress.
  bool is_done(Handle& request) const;

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const;
  void check(const char* name, int status) const;
  Handle constant(const char* in_open_mpi, Handle in_mpich) const;

  SharedLibrary file_;
  bool is_open_mpi_;
  Handle byte_;
  int (*test_)(Handle*, int*, void*);
  Handle communicator_ = 0;
  bool has_started_mpi_ = false;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace ebb::kvstore::mpi
