// What an NDArrayHandle names.
#pragma once

#include <mutex>
#include <vector>

#include "capi/handles.h"
#include "capi/reply.h"
#include "runtime/array.h"

namespace ebb::capi {

class ArrayObject final : public HandleObject {
 public:
  static constexpr HandleKind kind = HandleKind::array;

  explicit ArrayObject(Array array) : array_(std::move(array)) {}

  // After any write that a distributed store still owes it.
  Array get() const;
  // Changes the history, or gives a handle that was none its array.
  void set(Array array);

  // These stay valid until the handle is freed or given another shape. The first fails for a dimension that
  // does not fit.
  std::span<const int> dims32();
  std::span<const int64_t> dims64() const { return array_.shape(); }

 private:
  mutable std::mutex mutex_;
  Array array_;
  SmallVector<int, 6> dims_;
};

Handle issue_array(Array array);
// All of them, or none.
std::vector<Handle> issue_arrays(std::span<const Array> arrays);
// The same, in a list that the reply keeps.
Handle* issue_arrays(std::span<const Array> arrays, Reply& reply);

// Their storage types, as the C API numbers them.
std::vector<int> storage_codes(std::span<const Array> arrays);

// May be none.
Array array_or_none(Handle handle, std::string_view argument = "handle");
// Fails if the array is none.
Array array_argument(Handle handle, std::string_view argument = "handle");
std::vector<Array> arrays_argument(const Handle* handles, int64_t count, std::string_view argument);
// A null list, or a null handle in it, gives none.
std::vector<Array> optional_arrays_argument(const Handle* handles, int64_t count, std::string_view argument);

}  // namespace ebb::capi
