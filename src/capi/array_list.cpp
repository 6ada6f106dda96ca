// The MXNDList functions.
#include <mxnet/c_predict_api.h>

#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/handles.h"
#include "cpu/device.h"
#include "io/params.h"
#include "tensor/execute.h"

namespace ebb::capi {
namespace {

Tensor load_as_float32(const StoredArray& stored) {
  Tensor loaded = stored.load(Use::arrays);
  if (loaded.dtype() == DType::float32) return loaded;
  Tensor converted = Tensor::empty({loaded.shape(), DType::float32});
  copy(cpu_device(), loaded.view(), converted.view());
  return converted;
}

class ArrayListObject final : public HandleObject {
 public:
  static constexpr HandleKind kind = HandleKind::array_list;

  struct Entry {
    std::string name;
    std::vector<uint32_t> dims;
    Tensor values;  // none for the placeholder that MXNet saves for an empty NDArray
  };

  explicit ArrayListObject(std::span<const std::byte> file) {
    try {
      for (const StoredArray& stored : read_params(file)) {
        const Shape& shape = stored.type.shape;
        entries_.push_back(shape.is_known()
                               ? Entry{stored.name, narrow_shape<uint32_t>(shape), load_as_float32(stored)}
                               : Entry{stored.name});
      }
    } catch (Error& error) {
      error.locate("the array file");
      throw;
    }
  }
  ~ArrayListObject() override { note_released(Released::model); }

  uint32_t size() const { return static_cast<uint32_t>(entries_.size()); }

  const Entry& at(uint32_t index) const {
    if (index >= size()) fail("index {} is out of range for a list of {} arrays", index, size());
    return entries_[index];
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXNDListCreate(const char* nd_file_bytes, int nd_file_size, NDListHandle* out, uint32_t* out_length) {
  return guarded([&] {
    const auto file = bytes_argument(nd_file_bytes, nd_file_size, "nd_file_bytes", "nd_file_size");
    auto& handle = result_argument(out, "out");
    auto& length = result_argument(out_length, "out_length");
    note_released(Released::model);  // whether it succeeds or not, reading leaves spare pages
    ledger::read_limit_from_environment();
    const auto list = std::make_shared<ArrayListObject>(file);
    handle = issue(list);
    length = list->size();
  });
}

int MXNDListGet(NDListHandle handle, uint32_t index, const char** out_key, const float** out_data,
                const uint32_t** out_shape, uint32_t* out_ndim) {
  return guarded([&] {
    const auto list = find<ArrayListObject>(handle);
    auto& key = result_argument(out_key, "out_key");
    auto& data = result_argument(out_data, "out_data");
    auto& dims = result_argument(out_shape, "out_shape");
    auto& rank = result_argument(out_ndim, "out_ndim");
    const auto& entry = list->at(index);
    key = entry.name.c_str();
    data = entry.values ? entry.values.as<float>() : nullptr;
    dims = entry.dims.data();
    rank = static_cast<uint32_t>(entry.dims.size());
  });
}

int MXNDListFree(NDListHandle handle) {
  return guarded([&] { free_handle(ArrayListObject::kind, handle); });
}
