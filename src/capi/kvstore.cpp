// The MXKVStore functions.
#include <mxnet/c_api/kvstore.h>

#include "base/attribute.h"
#include "base/limits.h"
#include "base/setting.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/symbol_object.h"
#include "kvstore/store.h"
#include "runtime/deferred.h"

namespace ebb::capi {
namespace {

using kvstore::Item;
using kvstore::Key;
using kvstore::Store;

struct StoreObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::kvstore;

  explicit StoreObject(std::string type) : store(std::make_shared<Store>(std::move(type))) {}

  const std::shared_ptr<Store> store;
};

Key key_argument(int key) { return key; }
Key key_argument(const char* key) { return std::string(string_argument(key, limits::name_bytes, "keys")); }

template <class CKey>
std::vector<Item> items_argument(uint32_t count, const CKey* keys, const Handle* handles,
                                 std::string_view argument) {
  const std::vector<Array> arrays = arrays_argument(handles, count, argument);
  std::vector<Item> items;
  for (const CKey key : array_argument(keys, count, "keys"))
    items.push_back({key_argument(key), arrays[items.size()]});
  return items;
}

using Action = void (Store::*)(std::span<const Item>);

template <class CKey>
int act(Handle handle, Action action, uint32_t num, const CKey* keys, const Handle* vals,
        Caller caller = {}) {
  return guarded(
      caller, [&] { (*find<StoreObject>(handle)->store.*action)(items_argument(num, keys, vals, "vals")); });
}

template <class CKey>
int act_and_pull(Handle handle, Action action, uint32_t vnum, const CKey* vkeys, const Handle* vals,
                 uint32_t onum, const CKey* okeys, const Handle* outs, Caller caller = {}) {
  return guarded(caller, [&] {
    const auto object = find<StoreObject>(handle);
    const std::vector<Item> destinations = items_argument(onum, okeys, outs, "outs");
    (*object->store.*action)(items_argument(vnum, vkeys, vals, "vals"));
    object->store->pull(destinations);
  });
}

template <class CKey>
int pull_rows(Handle handle, uint32_t num, const CKey* keys, const Handle* vals, const Handle* row_ids,
              Caller caller = {}) {
  return guarded(caller, [&] {
    find<StoreObject>(handle)->store->pull_rows(items_argument(num, keys, vals, "vals"),
                                                arrays_argument(row_ids, num, "row_ids"));
  });
}

int answer(int* ret, int value, Caller caller = {}) {
  return guarded(caller, [&] { result_argument(ret, "ret") = value; });
}

// For what only servers would need.
int check_store(Handle handle, Caller caller = {}) {
  return guarded(caller, [&] { find<StoreObject>(handle); });
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXKVStoreCreate(const char* type, KVStoreHandle* out) {
  return guarded([&] {
    auto& handle = result_argument(out, "out");
    handle =
        issue(std::make_shared<StoreObject>(std::string(string_argument(type, limits::name_bytes, "type"))));
  });
}

int MXKVStoreFree(KVStoreHandle handle) {
  return guarded([&] {
    free_handle(StoreObject::kind, handle);
    // Its updater may not be called once this has returned.
    deferred::finish_all();
  });
}

int MXKVStoreGetType(KVStoreHandle handle, const char** type) {
  return guarded([&] { result_argument(type, "type") = find<StoreObject>(handle)->store->type().c_str(); });
}

int MXKVStoreInit(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals) {
  return act(handle, &Store::initialize, num, keys, vals);
}

int MXKVStoreInitEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals) {
  return act(handle, &Store::initialize, num, keys, vals);
}

int MXKVStorePush(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                  int /*priority*/) {
  return act(handle, &Store::push, num, keys, vals);
}

int MXKVStorePushEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                    int /*priority*/) {
  return act(handle, &Store::push, num, keys, vals);
}

int MXKVStorePull(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                  int /*priority*/) {
  return act(handle, &Store::pull, num, keys, vals);
}

int MXKVStorePullEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                    int /*priority*/) {
  return act(handle, &Store::pull, num, keys, vals);
}

int MXKVStorePullWithSparse(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                            int /*priority*/, bool ignore_sparse) {
  return act(handle, ignore_sparse ? &Store::pull : &Store::pull_with_sparse, num, keys, vals);
}

int MXKVStorePullWithSparseEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                              int /*priority*/, bool ignore_sparse) {
  return act(handle, ignore_sparse ? &Store::pull : &Store::pull_with_sparse, num, keys, vals);
}

int MXKVStoreBroadcast(KVStoreHandle handle, uint32_t vnum, const int* vkeys, uint32_t onum, const int* okeys,
                       NDArrayHandle* vals, NDArrayHandle* outs, int /*priority*/) {
  return act_and_pull(handle, &Store::initialize, vnum, vkeys, vals, onum, okeys, outs);
}

int MXKVStoreBroadcastEx(KVStoreHandle handle, uint32_t vnum, const char** vkeys, uint32_t onum,
                         const char** okeys, NDArrayHandle* vals, NDArrayHandle* outs, int /*priority*/) {
  return act_and_pull(handle, &Store::initialize, vnum, vkeys, vals, onum, okeys, outs);
}

int MXKVStorePushPull(KVStoreHandle handle, uint32_t vnum, const int* vkeys, uint32_t onum, const int* okeys,
                      NDArrayHandle* vals, NDArrayHandle* outs, int /*priority*/) {
  return act_and_pull(handle, &Store::push, vnum, vkeys, vals, onum, okeys, outs);
}

int MXKVStorePushPullEx(KVStoreHandle handle, uint32_t vnum, const char** vkeys, uint32_t onum,
                        const char** okeys, NDArrayHandle* vals, NDArrayHandle* outs, int /*priority*/) {
  return act_and_pull(handle, &Store::push, vnum, vkeys, vals, onum, okeys, outs);
}

int MXKVStorePullRowSparse(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                           const NDArrayHandle* row_ids, int /*priority*/) {
  return pull_rows(handle, num, keys, vals, row_ids);
}

int MXKVStorePullRowSparseEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                             const NDArrayHandle* row_ids, int /*priority*/) {
  return pull_rows(handle, num, keys, vals, row_ids);
}

int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater updater, void* updater_handle) {
  return MXKVStoreSetUpdaterEx(handle, updater, nullptr, updater_handle);
}

int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater updater, MXKVStoreStrUpdater str_updater,
                          void* updater_handle) {
  return guarded([&] {
    const auto object = find<StoreObject>(handle);
    if (str_updater == nullptr) require_pointer(updater, "updater");
    object->store->set_updater([=](const Key& key, int number, const Array& sum, const Array& stored) {
      const auto* name = std::get_if<std::string>(&key);
      require(name != nullptr || updater != nullptr, "the store has no updater for keys that are numbers");
      const Array arrays[] = {sum, stored};
      const std::vector<Handle> handles = issue_arrays(arrays);
      if (name != nullptr && str_updater != nullptr) {
        str_updater(name->c_str(), handles[0], handles[1], updater_handle);
      } else {
        updater(number, handles[0], handles[1], updater_handle);
      }
    });
  });
}

int MXKVStoreSetGradientCompression(KVStoreHandle handle, uint32_t num_params, const char** keys,
                                    const char** vals) {
  return guarded([&] {
    const auto object = find<StoreObject>(handle);
    const Attributes attributes = attributes_argument(keys, vals, num_params);
    const std::string* type = find_attribute(attributes, "type");
    require(type != nullptr && *type == "2bit", "the type of gradient compression must be '2bit', not {}",
            quote(type != nullptr ? *type : ""));
    double threshold = 0.5;
    if (const std::string* given = find_attribute(attributes, "threshold"))
      parse_attribute(*given, threshold);
    object->store->compress_to_two_bits(threshold);
  });
}

int MXKVStoreGetRank(KVStoreHandle handle, int* ret) {
  return guarded([&] { result_argument(ret, "ret") = find<StoreObject>(handle)->store->rank(); });
}

int MXKVStoreGetGroupSize(KVStoreHandle handle, int* ret) {
  return guarded([&] { result_argument(ret, "ret") = find<StoreObject>(handle)->store->worker_count(); });
}

int MXKVStoreGetNumDeadNode(KVStoreHandle handle, int /*node_id*/, int* number, int /*timeout_sec*/) {
  return check_store(handle) != 0 ? -1 : answer(number, 0);
}

// Front ends ask at two points. On import, a process that is no worker makes a distributed store, and so
// learns how to launch. And given an optimizer, one that is no worker runs it itself, as each rank must, in
// place of sending it away.
int MXKVStoreIsWorkerNode(int* ret) {
  return guarded([&] {
    const std::string role = setting("DMLC_ROLE");
    result_argument(ret, "ret") =
        kvstore::Workers::exist() || role == "server" || role == "scheduler" ? 0 : 1;
  });
}

int MXKVStoreIsServerNode(int* ret) { return answer(ret, 0); }

int MXKVStoreIsSchedulerNode(int* ret) { return answer(ret, 0); }

int MXKVStoreBarrier(KVStoreHandle handle) {
  return guarded([&] { find<StoreObject>(handle)->store->barrier(); });
}

int MXKVStoreSetBarrierBeforeExit(KVStoreHandle handle, int /*barrier_before_exit*/) {
  return check_store(handle);
}

int MXKVStoreSendCommmandToServers(KVStoreHandle handle, int /*cmd_id*/, const char* /*cmd_body*/) {
  return check_store(handle);
}

int MXKVStoreRunServer(KVStoreHandle handle, MXKVStoreServerController /*controller*/,
                       void* /*controller_handle*/) {
  return check_store(handle);
}

int MXInitPSEnv(uint32_t num_vars, const char** keys, const char** vals) {
  return guarded([&] {
    const Attributes settings = attributes_argument(keys, vals, num_vars);
    const std::string* role = find_attribute(settings, "DMLC_ROLE");
    if (role != nullptr && *role != "worker")
      kvstore::refuse_parameter_servers(text("the role {}", quote(*role)));
  });
}
