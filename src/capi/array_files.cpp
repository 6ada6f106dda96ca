// The functions that save and load arrays.
#include <mxnet/c_api/exchange.h>

#include <algorithm>
#include <climits>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "cpu/device.h"
#include "io/bytes.h"
#include "io/params.h"
#include "ops/numpy_mode.h"
#include "trace/sparse.h"
#include "trace/tracer.h"

namespace ebb::capi {
namespace {

ArrayToSave elements_to_save(const Array& array) {
  if (array.is_sparse()) return *array.value().sparse();
  return array ? array.read_to_host() : Tensor();
}

Array load_sparse(const StoredArray& stored) {
  const EagerTracer tracer(cpu_device());
  try {
    return Array(from_parts(stored.load_parts()));
  } catch (Error& error) {
    error.locate(stored.name.empty() ? "an array without a name" : "array " + quote(stored.name));
    throw;
  }
}

// MXNet refuses every array from the other shape mode. Only scalars and empty arrays change their meaning.
void check_shape_mode(const StoredArray& stored) {
  const Shape& shape = stored.type.shape;
  if (!stored.numpy_shapes || *stored.numpy_shapes == numpy_shapes()) return;
  if (numpy_mode() == NumpyMode::all_threads || (!shape.empty() && shape.elements() > 0)) return;
  fail(
      "{} has shape {} and was saved with NumPy shape mode {}, so it must be loaded that way. Use "
      "mxnet.np_shape({})",
      stored.name.empty() ? "an array" : "array " + quote(stored.name), shape,
      *stored.numpy_shapes ? "on" : "off", *stored.numpy_shapes ? "True" : "False");
}

Array load_array(const StoredArray& stored) {
  if (!stored.type.shape.is_known()) return {};
  if (stored.format != StorageType::dense) return load_sparse(stored);
  check_shape_mode(stored);
  return Array(stored.load(Use::arrays));
}

struct LoadedLists {
  LoadedLists(uint32_t* out_size, NDArrayHandle** out_arr, uint32_t* out_name_size, const char*** out_names)
      : array_count(result_argument(out_size, "out_size")),
        handles(result_argument(out_arr, "out_arr")),
        name_count(result_argument(out_name_size, "out_name_size")),
        name_list(result_argument(out_names, "out_names")) {}

  void fill_from(Bytes file) const {
    std::vector<Array> arrays;
    std::vector<std::string> names;
    const std::vector<StoredArray> contents = read_params(file);
    for (const StoredArray& stored : contents) {
      arrays.push_back(load_array(stored));
      names.push_back(stored.name);
    }
    if (std::ranges::all_of(names, &std::string::empty)) names.clear();
    Reply reply;
    array_count = static_cast<uint32_t>(arrays.size());
    name_count = static_cast<uint32_t>(names.size());
    name_list = reply.keep(std::move(names));
    handles = issue_arrays(arrays, reply);
  }

  uint32_t& array_count;
  NDArrayHandle*& handles;
  uint32_t& name_count;
  const char**& name_list;
};

Bytes buffer_argument(const void* buffer, size_t size, std::string_view argument) {
  return array_argument(static_cast<const std::byte*>(buffer), size, argument);
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXNDArraySave(const char* fname, uint32_t num_args, NDArrayHandle* args, const char** keys) {
  return guarded([&] {
    const std::string path(string_argument(fname, PATH_MAX, "fname"));
    std::vector<Array> arrays;
    for (Handle handle : array_argument(args, num_args, "args")) {
      arrays.push_back(array_or_none(handle, "args"));
    }
    const std::vector<std::string> names = names_argument(keys, keys != nullptr ? num_args : 0, "keys");
    write_file_in_parts(path, [&](Append append) {
      write_params(
          append, arrays.size(), [&](size_t index) { return elements_to_save(arrays[index]); }, names,
          numpy_shapes());
    });
  });
}

int MXNDArrayLoad(const char* fname, uint32_t* out_size, NDArrayHandle** out_arr, uint32_t* out_name_size,
                  const char*** out_names) {
  return guarded([&] {
    const LoadedLists lists(out_size, out_arr, out_name_size, out_names);
    const std::string path(string_argument(fname, PATH_MAX, "fname"));
    note_released(Released::model);  // the file's bytes
    const std::string file = read_file(path);
    about_file(path, [&] { lists.fill_from(bytes_of(file)); });
  });
}

int MXNDArrayLoadFromBuffer(const void* ndarray_buffer, size_t size, uint32_t* out_size,
                            NDArrayHandle** out_arr, uint32_t* out_name_size, const char*** out_names) {
  return guarded([&] {
    const LoadedLists lists(out_size, out_arr, out_name_size, out_names);
    lists.fill_from(buffer_argument(ndarray_buffer, size, "ndarray_buffer"));
  });
}

int MXNDArraySaveRawBytes(NDArrayHandle handle, size_t* out_size, const char** out_buf) {
  return guarded([&] {
    auto& size = result_argument(out_size, "out_size");
    auto& buffer = result_argument(out_buf, "out_buf");
    const auto object = find<ArrayObject>(handle);
    std::string bytes;
    write_lone_array([&](std::string_view part) { bytes += part; }, elements_to_save(object->get()),
                     numpy_shapes());
    size = bytes.size();
    buffer = Reply().keep(std::move(bytes));
  });
}

int MXNDArrayLoadFromRawBytes(const void* buf, size_t size, NDArrayHandle* out) {
  return guarded([&] {
    auto& handle = result_argument(out, "out");
    handle = issue_array(load_array(read_lone_array(buffer_argument(buf, size, "buf"))));
  });
}
