// The MXDataIter functions.
#include <mxnet/c_api/data.h>

#include <mutex>

#include "base/immortal.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/symbol_object.h"
#include "data/iterator.h"

namespace ebb::capi {
namespace {

// Front ends ask for each iterator's description while they walk this list, so it cannot be a Reply.
struct Creators {
  Creators() {
    list.reserve(data::iterator_kinds().size());
    for (const auto& kind : data::iterator_kinds()) list.push_back(const_cast<data::IteratorKind*>(&kind));
  }

  std::vector<DataIterCreator> list;
};

const data::IteratorKind& kind_argument(DataIterCreator creator) {
  for (const data::IteratorKind& kind : data::iterator_kinds()) {
    if (&kind == creator) return kind;
  }
  fail("argument 'creator' did not come from MXListDataIters");
}

std::string describe_type(const data::Settings::Parameter& parameter) {
  if (parameter.default_text == nullptr) return text("{}, required", parameter.type_name);
  return text("{}, optional, default='{}'", parameter.type_name, parameter.default_text);
}

class IteratorObject final : public HandleObject {
 public:
  static constexpr HandleKind kind = HandleKind::data_iterator;

  IteratorObject(const char* name, std::unique_ptr<data::Iterator> iterator)
      : name_(name), iterator_(std::move(iterator)) {}
  ~IteratorObject() override { note_released(Released::model); }

  bool next() {
    const std::scoped_lock lock(mutex_);
    try {
      std::optional<data::Batch> batch = iterator_->next();
      if (!batch) return false;
      current_ = {batch->sparse_data ? Array(Value(batch->sparse_data)) : Array(batch->data),
                  batch->sparse_label ? Array(Value(batch->sparse_label)) : label_array(batch->label),
                  std::move(batch->indices), batch->padding};
      return true;
    } catch (Error& error) {
      error.locate(name_);
      throw;
    }
  }

  void restart() {
    const std::scoped_lock lock(mutex_);
    iterator_->restart();
  }

  struct Current {
    Array data;
    Array label;
    std::vector<uint64_t> indices;
    int padding = 0;
  };
  Current current() {
    const std::scoped_lock lock(mutex_);
    require(static_cast<bool>(current_.data), "{} has no batch yet. Call MXDataIterNext first", name_);
    return current_;
  }

 private:
  // MXNet quirk: labels of width 1 are a vector.
  static Array label_array(Tensor label) {
    if (label.shape().elements() == label.shape()[0])
      label.layout = Layout::row_major({{label.shape()[0]}, label.dtype()});
    return Array(std::move(label));
  }

  const char* name_;
  std::mutex mutex_;
  std::unique_ptr<data::Iterator> iterator_;
  Current current_;
};

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXListDataIters(uint32_t* out_size, DataIterCreator** out_array) {
  return guarded([&] {
    auto& size = result_argument(out_size, "out_size");
    auto& list = result_argument(out_array, "out_array");
    std::vector<DataIterCreator>& creators = immortal<Creators>().list;
    size = static_cast<uint32_t>(creators.size());
    list = creators.data();
  });
}

int MXDataIterGetIterInfo(DataIterCreator creator, const char** name, const char** description,
                          uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                          const char*** arg_descriptions) {
  return guarded([&] {
    const data::IteratorKind& kind = kind_argument(creator);
    std::vector<std::string> names;
    std::vector<std::string> types;
    const auto settings = kind.make_settings();
    for (const auto& parameter : settings->parameters()) {
      names.emplace_back(parameter.name);
      types.push_back(describe_type(parameter));
    }
    Reply reply;
    result_argument(name, "name") = kind.name;
    result_argument(description, "description") = kind.summary;
    result_argument(num_args, "num_args") = static_cast<uint32_t>(names.size());
    result_argument(arg_descriptions, "arg_descriptions") =
        reply.keep(std::vector<std::string>(names.size()));
    result_argument(arg_names, "arg_names") = reply.keep(std::move(names));
    result_argument(arg_type_infos, "arg_type_infos") = reply.keep(std::move(types));
  });
}

int MXDataIterCreateIter(DataIterCreator creator, uint32_t num_param, const char** keys, const char** vals,
                         DataIterHandle* out) {
  return guarded([&] {
    auto& handle = result_argument(out, "out");
    const data::IteratorKind& kind = kind_argument(creator);
    handle = issue(
        std::make_shared<IteratorObject>(kind.name, kind.open(attributes_argument(keys, vals, num_param))));
  });
}

int MXDataIterFree(DataIterHandle handle) {
  return guarded([&] { free_handle(IteratorObject::kind, handle); });
}

int MXDataIterNext(DataIterHandle handle, int* out) {
  return guarded([&] {
    int& has_batch = result_argument(out, "out");
    has_batch = find<IteratorObject>(handle)->next() ? 1 : 0;
  });
}

int MXDataIterBeforeFirst(DataIterHandle handle) {
  return guarded([&] { find<IteratorObject>(handle)->restart(); });
}

int MXDataIterGetData(DataIterHandle handle, NDArrayHandle* out) {
  return guarded([&] {
    auto& array = result_argument(out, "out");
    array = issue_array(find<IteratorObject>(handle)->current().data);
  });
}

int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle* out) {
  return guarded([&] {
    auto& array = result_argument(out, "out");
    array = issue_array(find<IteratorObject>(handle)->current().label);
  });
}

int MXDataIterGetIndex(DataIterHandle handle, uint64_t** out_index, uint64_t* out_size) {
  return guarded([&] {
    std::vector<uint64_t> indices = find<IteratorObject>(handle)->current().indices;
    result_argument(out_size, "out_size") = indices.size();
    result_argument(out_index, "out_index") = Reply().keep(std::move(indices));
  });
}

int MXDataIterGetPadNum(DataIterHandle handle, int* pad) {
  return guarded([&] { result_argument(pad, "pad") = find<IteratorObject>(handle)->current().padding; });
}
