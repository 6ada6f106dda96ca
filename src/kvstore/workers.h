// The other processes of a distributed store, in terms of arrays. Every rank holds all of the store.
#pragma once

#include <functional>
#include <string>

#include "runtime/array.h"

namespace ebb::kvstore {

namespace mpi {
class Job;
}

// Fails with the form of launch that replaces a parameter server's.
[[noreturn]] void refuse_parameter_servers(std::string_view what);

class Workers {
 public:
  // The first in a process waits for all ranks.
  Workers();
  // Whether the process has ever made one.
  static bool exist();

  int rank() const;
  int count() const;
  void barrier() const;

  // `subject` names the array in errors, and ranks must agree on it.
  Value from_first(const std::string& subject, const Value& own) const;
  // Starts to add up every rank's dense or row-sparse array. The result waits for the sum, and may be called
  // once.
  std::function<Value()> start_sum(const std::string& subject, const Value& own) const;

 private:
  mpi::Job& job_;
};

}  // namespace ebb::kvstore
