// The table that turns the tokens which C callers hold into objects. Any thread may call any function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace ebb::capi {

using Handle = void*;

enum class HandleKind : uint8_t {
  predictor,
  array_list,
  array,
  symbol,
  executor,
  cached_op,
  kvstore,
  data_iterator,
  record_reader,
  record_writer,
  packed_value,
  model,
  profile_object,
};
inline constexpr size_t handle_kind_count = 13;

// The base of what a handle names. A derived class T declares `static constexpr HandleKind kind`.
class HandleObject {
 public:
  HandleObject() = default;
  HandleObject(const HandleObject&) = delete;
  HandleObject& operator=(const HandleObject&) = delete;
  virtual ~HandleObject();
};

// Writes one new handle for each object to `handles`, or fails and makes none. No handle is ever made twice.
void issue_handles(HandleKind kind, std::span<const std::shared_ptr<HandleObject>> objects, Handle* handles);

// These two fail, naming `argument`, if the handle is null, was never issued, is freed or is of another kind.
std::shared_ptr<HandleObject> find_handle(HandleKind kind, Handle handle, std::string_view argument);
void free_handle(HandleKind kind, Handle handle, std::string_view argument = "handle");

// Returns false if the handle is not live. The object dies here, unless a call is still using it.
bool free_handle_if_live(Handle handle) noexcept;

size_t live_handles() noexcept;

template <class T>
Handle issue(std::shared_ptr<T> object) {
  const std::shared_ptr<HandleObject> objects[] = {std::move(object)};
  Handle handle = nullptr;
  issue_handles(T::kind, objects, &handle);
  return handle;
}

// The result keeps the object alive, even if another thread frees the handle.
template <class T>
std::shared_ptr<T> find(Handle handle, std::string_view argument = "handle") {
  return std::static_pointer_cast<T>(find_handle(T::kind, handle, argument));
}

}  // namespace ebb::capi
