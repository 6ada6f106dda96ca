#include "capi/array.h"

#include "base/limits.h"
#include "capi/arguments.h"
#include "runtime/deferred.h"

namespace ebb::capi {

Array ArrayObject::get() const {
  std::unique_lock lock(mutex_);
  Array array = array_;
  lock.unlock();
  deferred::finish_for(array);
  return array;
}

void ArrayObject::set(Array array) {
  // The old history dies outside the lock, since a custom function's deleter calls the host.
  const std::lock_guard lock(mutex_);
  std::swap(array_, array);
}

std::span<const int> ArrayObject::dims32() {
  const std::lock_guard lock(mutex_);
  if (!std::ranges::equal(dims_, array_.shape())) {
    const std::vector<int> dims = narrow_shape<int>(array_.shape());
    dims_ = {dims.begin(), dims.end()};
  }
  return dims_;
}

Handle issue_array(Array array) { return issue(std::make_shared<ArrayObject>(std::move(array))); }

std::vector<Handle> issue_arrays(std::span<const Array> arrays) {
  SmallVector<std::shared_ptr<HandleObject>, 4> objects;
  for (const Array& array : arrays) objects.push_back(std::make_shared<ArrayObject>(array));
  std::vector<Handle> handles(arrays.size());
  issue_handles(ArrayObject::kind, objects, handles.data());
  return handles;
}

Handle* issue_arrays(std::span<const Array> arrays, Reply& reply) {
  // The list comes first: were there no memory for it, nobody could free the handles.
  Handle* list = reply.keep(std::vector<Handle>(arrays.size()));
  std::ranges::copy(issue_arrays(arrays), list);
  return list;
}

std::vector<int> storage_codes(std::span<const Array> arrays) {
  std::vector<int> codes;
  codes.reserve(arrays.size());
  for (const Array& array : arrays) codes.push_back(static_cast<int>(array.storage()));
  return codes;
}

Array array_or_none(Handle handle, std::string_view argument) {
  return find<ArrayObject>(handle, argument)->get();
}

Array array_argument(Handle handle, std::string_view argument) {
  Array array = array_or_none(handle, argument);
  if (!array) fail("argument '{}' is an NDArray that has not been given a shape or elements", argument);
  return array;
}

namespace {

size_t checked_count(int64_t count, std::string_view argument) {
  if (count < 0 || std::cmp_greater(count, limits::arrays_in_file)) {
    fail("argument '{}' is said to have {} arrays, but may have from 0 to {}", argument, count,
         limits::arrays_in_file);
  }
  return static_cast<size_t>(count);
}

}  // namespace

std::vector<Array> arrays_argument(const Handle* handles, int64_t count, std::string_view argument) {
  std::vector<Array> arrays;
  arrays.reserve(checked_count(count, argument));
  for (Handle handle : array_argument(handles, static_cast<size_t>(count), argument)) {
    arrays.push_back(array_argument(handle, argument));
  }
  return arrays;
}

std::vector<Array> optional_arrays_argument(const Handle* handles, int64_t count, std::string_view argument) {
  std::vector<Array> arrays(checked_count(count, argument));
  for (size_t i = 0; handles != nullptr && i < arrays.size(); ++i) {
    if (handles[i] != nullptr) arrays[i] = array_or_none(handles[i], argument);
  }
  return arrays;
}

}  // namespace ebb::capi
