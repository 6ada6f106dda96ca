// Native methods for data iterators and the key-value store.
#include <mxnet/c_api.h>

#include "base/error.h"
#include "listener.h"
#include "methods.h"

namespace ebb::jni {
namespace {

std::vector<std::pair<std::string, DataIterCreator>> iterator_kinds() {
  uint32_t count = 0;
  DataIterCreator* creators = nullptr;
  check(MXListDataIters(&count, &creators));
  std::vector<std::pair<std::string, DataIterCreator>> kinds;
  for (DataIterCreator creator : std::span(creators, count)) {
    const char* name = nullptr;
    const char* summary = nullptr;
    uint32_t argument_count = 0;
    const char** names = nullptr;
    const char** types = nullptr;
    const char** summaries = nullptr;
    check(MXDataIterGetIterInfo(creator, &name, &summary, &argument_count, &names, &types, &summaries));
    kinds.emplace_back(name, creator);
  }
  return kinds;
}

Made create_iterator(const std::string& kind, Strings keys, Strings values) {
  std::string known;
  for (const auto& [name, creator] : iterator_kinds()) {
    known += (known.empty() ? "" : ", ") + name;
    if (name != kind) continue;
    Made iterator;
    check(MXDataIterCreateIter(creator, keys.size(), keys.data(), values.data(), &iterator.handle));
    return iterator;
  }
  fail(ErrorKind::value, "there is no iterator named {}. There are {}", quote(kind), known);
}

template <auto Get>
int number_of(Handle handle) {
  int number = 0;
  check(Get(handle, &number));
  return number;
}

template <auto Get>
Made array_of(Handle iterator) {
  Made array;
  check(Get(iterator, &array.handle));
  return array;
}

template <auto Act>
void act_on(Handle handle) {
  check(Act(handle));
}

Longs iterator_indices(Handle iterator) {
  uint64_t* indices = nullptr;
  uint64_t count = 0;
  check(MXDataIterGetIndex(iterator, &indices, &count));
  return {indices, indices + count};
}

Made create_store(const std::string& type) {
  Made store;
  check(MXKVStoreCreate(type.c_str(), &store.handle));
  return store;
}

void init(Handle store, Strings keys, Handles values) {
  check(MXKVStoreInitEx(store, keys.size(), keys.data(), values.data()));
}

void push(Handle store, Strings keys, Handles values, jobject updater) {
  const Listener listener(updater);
  const int status = MXKVStorePushEx(store, keys.size(), keys.data(), values.data(), 0);
  // A distributed store would otherwise call the updater later, when nobody listens.
  Listener::finish(status == 0 && updater != nullptr ? MXNDArrayWaitAll() : status);
}

void pull(Handle store, Strings keys, Handles values) {
  check(MXKVStorePullEx(store, keys.size(), keys.data(), values.data(), 0));
}

void start_updating(Handle store) {
  const auto by_number = [](int key, Handle pushed, Handle stored, void* /*context*/) {
    Listener::notify(std::to_string(key), pushed, stored);
  };
  const auto by_name = [](const char* key, Handle pushed, Handle stored, void* /*context*/) {
    Listener::notify(key, pushed, stored);
  };
  check(MXKVStoreSetUpdaterEx(store, by_number, by_name, nullptr));
}

}  // namespace

void define_data(const Methods& methods) {
  methods.define<create_iterator>("createIterator");
  methods.define<number_of<MXDataIterNext>>("advanceIterator");
  methods.define<number_of<MXDataIterGetPadNum>>("iteratorPadding");
  methods.define<array_of<MXDataIterGetData>>("iteratorData");
  methods.define<array_of<MXDataIterGetLabel>>("iteratorLabel");
  methods.define<act_on<MXDataIterBeforeFirst>>("resetIterator");
  methods.define<iterator_indices>("iteratorIndices");

  methods.define<create_store>("createStore");
  methods.define<init>("initStore");
  methods.define<push>("push");
  methods.define<pull>("pull");
  methods.define<start_updating>("startUpdating");
  methods.define<number_of<MXKVStoreGetRank>>("storeRank");
  methods.define<number_of<MXKVStoreGetGroupSize>>("storeWorkers");
  methods.define<act_on<MXKVStoreBarrier>>("barrier");
}

}  // namespace ebb::jni
