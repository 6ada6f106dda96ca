// Makes executors: from the caller's arrays, from shapes, and from another executor.
#include <mxnet/c_api/executor.h>

#include <algorithm>

#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/executor_object.h"
#include "capi/reply.h"
#include "capi/shape_arguments.h"
#include "capi/symbol_object.h"
#include "runtime/binding.h"
#include "symbol/compose.h"

namespace ebb::capi {
namespace {

std::shared_ptr<ExecutorObject> optional_executor(Handle handle) {
  return handle != nullptr ? find<ExecutorObject>(handle, "shared_exec") : nullptr;
}

Placement placement_argument(int type, int id, uint32_t count, const char* const* groups, const int* types,
                             const int* ids) {
  Placement placement{Context::from_code(type, id), {}};
  const Names names = names_argument(groups, count, "map_keys");
  for (size_t i = 0; i < count; ++i) {
    placement.groups[names[i]] = Context::from_code(array_argument(types, count, "map_dev_types")[i],
                                                    array_argument(ids, count, "map_dev_ids")[i]);
  }
  return placement;
}

NamedShapes named_shapes(const char* const* keys, const std::vector<Shape>& shapes) {
  const Names names = names_argument(keys, shapes.size(), "provided_arg_shape_names");
  NamedShapes named;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!named.emplace(names[i], shapes[i]).second) fail("the shape of {} is given twice", quote(names[i]));
  }
  return named;
}

using NamedDTypes = decltype(ArrayWishes::dtypes);

NamedDTypes named_dtypes(uint32_t count, const char* const* keys, const int* codes) {
  if (codes == nullptr) return std::nullopt;
  const Names names = names_argument(keys, count, "provided_arg_dtype_names");
  NamedDTypes::value_type named;
  for (size_t i = 0; i < count; ++i) {
    if (codes[i] != static_cast<int>(DType::unknown)) named[names[i]] = dtype_from_code(codes[i]);
  }
  return named;
}

using NamedStorages = decltype(ArrayWishes::storages);

NamedStorages named_storages(uint32_t count, const char* const* keys, const int* codes) {
  NamedStorages named;
  if (codes == nullptr) return named;
  const Names names = names_argument(keys, count, "provided_arg_stype_names");
  for (size_t i = 0; i < count; ++i) {
    if (codes[i] != -1) named[names[i]] = storage_type_from_code(codes[i]);
  }
  return named;
}

struct RequestList {
  uint32_t count;
  const char* const* names;
  const char* const* words;

  // One for each argument.
  std::vector<GradientRequest> read(const Symbol& symbol) const {
    std::vector<Variable> arguments = variables_of(symbol);
    std::erase_if(arguments, [](const Variable& variable) { return variable.is_auxiliary; });
    std::vector<GradientRequest> requests(arguments.size(), GradientRequest::none);
    if (words == nullptr || (count == 0 && names != nullptr)) return requests;
    const Names given = names_argument(words, std::max(count, 1U), "provided_grad_req_types");
    if (names == nullptr) {
      require(count == 0 || count == arguments.size(),
              "{} gradient requests were given, but the graph has {} arguments", count, arguments.size());
      for (size_t i = 0; i < requests.size(); ++i)
        requests[i] = gradient_request_named(given[count == 0 ? 0 : i]);
      return requests;
    }
    const Names keys = names_argument(names, count, "provided_grad_req_names");
    std::map<std::string_view, GradientRequest> named;
    for (size_t i = 0; i < count; ++i) named[keys[i]] = gradient_request_named(given[i]);
    for (size_t i = 0; i < requests.size(); ++i) {
      if (const auto found = named.find(arguments[i].node->name); found != named.end())
        requests[i] = found->second;
    }
    return requests;
  }
};

struct SharingArguments {
  Handle executor;
  uint32_t parameter_count;
  const char* const* parameters;
  int* buffer_count;
  const char* const* buffer_names;
  const Handle* buffers;
  const char*** updated_names;
  Handle** updated_buffers;
};

struct Results {
  uint32_t* argument_count;
  Handle** arguments;
  Handle** gradients;
  uint32_t* state_count;
  Handle** states;
  Handle* executor;

  void check() const {
    require_pointer(argument_count, "num_in_args");
    require_pointer(arguments, "in_args");
    require_pointer(gradients, "arg_grads");
    require_pointer(state_count, "num_aux_states");
    require_pointer(states, "aux_states");
    require_pointer(executor, "out");
  }

  // Issues every handle or none. Returns those of `extras`.
  Handle* hand_out(Reply& reply, const std::shared_ptr<ExecutorObject>& object,
                   std::span<const Array> extras) const {
    const std::vector<BoundVariable>& variables = object->executor.variables();
    const auto state_total =
        static_cast<size_t>(std::ranges::count(variables, true, &BoundVariable::is_auxiliary));
    const size_t argument_total = variables.size() - state_total;
    // The arguments, their gradients, the states and the extras.
    Handle* list = reply.keep(std::vector<Handle>(2 * argument_total + state_total + extras.size()));
    std::vector<Array> arrays;
    std::vector<size_t> places;
    const auto add = [&](const Array& array, size_t place) {
      if (!array) return;
      arrays.push_back(array);
      places.push_back(place);
    };
    size_t argument = 0;
    size_t other = 2 * argument_total;
    for (const BoundVariable& variable : variables) {
      add(variable.gradient, argument_total + argument);
      add(variable.value, variable.is_auxiliary ? other++ : argument++);
    }
    for (const Array& extra : extras) add(extra, other++);

    Handle issued = issue(object);
    try {
      const std::vector<Handle> handles = issue_arrays(arrays);
      for (size_t i = 0; i < handles.size(); ++i) list[places[i]] = handles[i];
    } catch (...) {
      free_handle_if_live(issued);
      throw;
    }
    *executor = issued;
    *argument_count = static_cast<uint32_t>(argument_total);
    *arguments = list;
    *gradients = list + argument_total;
    *state_count = static_cast<uint32_t>(state_total);
    *states = list + 2 * argument_total;
    return *states + state_total;
  }
};

NamedArrays buffers_argument(const SharingArguments& sharing) {
  require_pointer(sharing.updated_names, "updated_shared_buffer_name_list");
  require_pointer(sharing.updated_buffers, "updated_shared_buffer_handle_list");
  const Names names = names_argument(sharing.buffer_names, static_cast<size_t>(*sharing.buffer_count),
                                     "shared_buffer_name_list");
  const std::vector<Array> arrays =
      arrays_argument(sharing.buffers, *sharing.buffer_count, "shared_buffer_handle_list");
  NamedArrays buffers;
  for (size_t i = 0; i < names.size(); ++i) buffers[names[i]] = arrays[i];
  return buffers;
}

void simple_bind(Handle symbol_handle, const Placement& placement, const RequestList& requests,
                 NamedShapes shapes, NamedDTypes dtypes, NamedStorages storages,
                 const SharingArguments& sharing, const Results& results) {
  results.check();
  const Symbol symbol = symbol_argument(symbol_handle, "symbol_handle");
  const auto other = optional_executor(sharing.executor);
  const bool has_buffers = sharing.buffer_count != nullptr && *sharing.buffer_count >= 0;
  NamedArrays buffers = has_buffers ? buffers_argument(sharing) : NamedArrays();
  const Names parameters =
      names_argument(sharing.parameters, sharing.parameter_count, "shared_arg_name_list");
  const ArrayWishes wishes{.shapes = std::move(shapes),
                           .dtypes = std::move(dtypes),
                           .storages = std::move(storages),
                           .requests = requests.read(symbol),
                           .buffers = has_buffers ? &buffers : nullptr,
                           .parameters = {parameters.begin(), parameters.end()},
                           .sharing = other ? &other->executor : nullptr};
  const auto object = std::make_shared<ExecutorObject>(symbol, make_arrays(symbol, wishes, placement),
                                                       placement, wishes.sharing);

  Names names;
  std::vector<Array> arrays;
  for (const auto& [name, array] : buffers) {
    names.push_back(name);
    arrays.push_back(array);
  }
  Reply reply;
  const char** kept_names = reply.keep(std::move(names));
  Handle* kept_buffers = results.hand_out(reply, object, arrays);
  if (!has_buffers) return;
  *sharing.buffer_count = static_cast<int>(arrays.size());
  *sharing.updated_names = kept_names;
  *sharing.updated_buffers = kept_buffers;
}

void reshape(Handle handle, const Placement& placement, const NamedShapes& shapes, ReshapeRules rules,
             const Results& results) {
  results.check();
  const auto original = find<ExecutorObject>(handle, "shared_exec");
  const auto object = std::make_shared<ExecutorObject>(
      original->executor, reshape_arrays(original->executor, shapes, rules), placement);
  Reply reply;
  results.hand_out(reply, object, {});
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXExecutorBindEX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                     const char** map_keys, const int* map_dev_types, const int* map_dev_ids, uint32_t len,
                     NDArrayHandle* in_args, NDArrayHandle* arg_grad_store, uint32_t* grad_req_type,
                     uint32_t aux_states_len, NDArrayHandle* aux_states, ExecutorHandle shared_exec,
                     ExecutorHandle* out) {
  return guarded([&] {
    ExecutorHandle& result = result_argument(out, "out");
    const Symbol symbol = symbol_argument(symbol_handle, "symbol_handle");
    const Placement placement =
        placement_argument(dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids);
    const std::vector<Array> arguments = arrays_argument(in_args, len, "in_args");
    const std::vector<Array> gradients = optional_arrays_argument(arg_grad_store, len, "arg_grad_store");
    std::vector<GradientRequest> requests(len, GradientRequest::none);
    for (size_t i = 0; i < len; ++i) {
      if (gradients[i])
        requests[i] = gradient_request_from_code(array_argument(grad_req_type, len, "grad_req_type")[i]);
    }
    const auto sharing = optional_executor(shared_exec);
    result = issue(std::make_shared<ExecutorObject>(
        symbol,
        bind_arrays(symbol, arguments, gradients, requests,
                    arrays_argument(aux_states, aux_states_len, "aux_states")),
        placement, sharing ? &sharing->executor : nullptr));
  });
}

int MXExecutorBindX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                    const char** map_keys, const int* map_dev_types, const int* map_dev_ids, uint32_t len,
                    NDArrayHandle* in_args, NDArrayHandle* arg_grad_store, uint32_t* grad_req_type,
                    uint32_t aux_states_len, NDArrayHandle* aux_states, ExecutorHandle* out) {
  return MXExecutorBindEX(symbol_handle, dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids,
                          len, in_args, arg_grad_store, grad_req_type, aux_states_len, aux_states, nullptr,
                          out);
}

int MXExecutorBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t len, NDArrayHandle* in_args,
                   NDArrayHandle* arg_grad_store, uint32_t* grad_req_type, uint32_t aux_states_len,
                   NDArrayHandle* aux_states, ExecutorHandle* out) {
  return MXExecutorBindX(symbol_handle, dev_type, dev_id, 0, nullptr, nullptr, nullptr, len, in_args,
                         arg_grad_store, grad_req_type, aux_states_len, aux_states, out);
}

int MXExecutorSimpleBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
                         const char** g2c_keys, const int* g2c_dev_types, const int* g2c_dev_ids,
                         uint32_t provided_grad_req_list_len, const char** provided_grad_req_names,
                         const char** provided_grad_req_types, uint32_t num_provided_arg_shapes,
                         const char** provided_arg_shape_names, const uint32_t* provided_arg_shape_data,
                         const uint32_t* provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
                         const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
                         uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names,
                         const int* provided_arg_stypes, uint32_t num_shared_arg_names,
                         const char** shared_arg_name_list, int* shared_buffer_len,
                         const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,
                         const char*** updated_shared_buffer_name_list,
                         NDArrayHandle** updated_shared_buffer_handle_list, uint32_t* num_in_args,
                         NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
                         NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out) {
  return guarded([&] {
    simple_bind(symbol_handle,
                placement_argument(dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids),
                {provided_grad_req_list_len, provided_grad_req_names, provided_grad_req_types},
                named_shapes(provided_arg_shape_names,
                             shapes_argument(num_provided_arg_shapes, provided_arg_shape_idx,
                                             provided_arg_shape_data)),
                named_dtypes(num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes),
                named_storages(num_provided_arg_stypes, provided_arg_stype_names, provided_arg_stypes),
                {shared_exec_handle, num_shared_arg_names, shared_arg_name_list, shared_buffer_len,
                 shared_buffer_name_list, shared_buffer_handle_list, updated_shared_buffer_name_list,
                 updated_shared_buffer_handle_list},
                {num_in_args, in_args, arg_grads, num_aux_states, aux_states, out});
  });
}

int MXExecutorSimpleBindEx(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys, const char** g2c_keys,
    const int* g2c_dev_types, const int* g2c_dev_ids, uint32_t provided_grad_req_list_len,
    const char** provided_grad_req_names, const char** provided_grad_req_types,
    uint32_t num_provided_arg_shapes, const char** provided_arg_shape_names,
    const int* provided_arg_shape_data, const uint32_t* provided_arg_shape_idx,
    uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names, const int* provided_arg_stypes,
    uint32_t num_shared_arg_names, const char** shared_arg_name_list, int* shared_buffer_len,
    const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,
    const char*** updated_shared_buffer_name_list, NDArrayHandle** updated_shared_buffer_handle_list,
    uint32_t* num_in_args, NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out) {
  return guarded([&] {
    simple_bind(symbol_handle,
                placement_argument(dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids),
                {provided_grad_req_list_len, provided_grad_req_names, provided_grad_req_types},
                named_shapes(provided_arg_shape_names,
                             shapes_argument(num_provided_arg_shapes, provided_arg_shape_idx,
                                             provided_arg_shape_data)),
                named_dtypes(num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes),
                named_storages(num_provided_arg_stypes, provided_arg_stype_names, provided_arg_stypes),
                {shared_exec_handle, num_shared_arg_names, shared_arg_name_list, shared_buffer_len,
                 shared_buffer_name_list, shared_buffer_handle_list, updated_shared_buffer_name_list,
                 updated_shared_buffer_handle_list},
                {num_in_args, in_args, arg_grads, num_aux_states, aux_states, out});
  });
}

int MXExecutorSimpleBindEx64(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys, const char** g2c_keys,
    const int* g2c_dev_types, const int* g2c_dev_ids, uint32_t provided_grad_req_list_len,
    const char** provided_grad_req_names, const char** provided_grad_req_types,
    uint32_t num_provided_arg_shapes, const char** provided_arg_shape_names,
    const int64_t* provided_arg_shape_data, const uint32_t* provided_arg_shape_idx,
    uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names, const int* provided_arg_stypes,
    uint32_t num_shared_arg_names, const char** shared_arg_name_list, int* shared_buffer_len,
    const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,
    const char*** updated_shared_buffer_name_list, NDArrayHandle** updated_shared_buffer_handle_list,
    uint32_t* num_in_args, NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out) {
  return guarded([&] {
    simple_bind(symbol_handle,
                placement_argument(dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids),
                {provided_grad_req_list_len, provided_grad_req_names, provided_grad_req_types},
                named_shapes(provided_arg_shape_names,
                             shapes_argument(num_provided_arg_shapes, provided_arg_shape_idx,
                                             provided_arg_shape_data)),
                named_dtypes(num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes),
                named_storages(num_provided_arg_stypes, provided_arg_stype_names, provided_arg_stypes),
                {shared_exec_handle, num_shared_arg_names, shared_arg_name_list, shared_buffer_len,
                 shared_buffer_name_list, shared_buffer_handle_list, updated_shared_buffer_name_list,
                 updated_shared_buffer_handle_list},
                {num_in_args, in_args, arg_grads, num_aux_states, aux_states, out});
  });
}

int MXExecutorReshape(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                      uint32_t num_map_keys, const char** map_keys, const int* map_dev_types,
                      const int* map_dev_ids, uint32_t num_provided_arg_shapes,
                      const char** provided_arg_shape_names, const uint32_t* provided_arg_shape_data,
                      const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args, NDArrayHandle** in_args,
                      NDArrayHandle** arg_grads, uint32_t* num_aux_states, NDArrayHandle** aux_states,
                      ExecutorHandle shared_exec, ExecutorHandle* out) {
  return guarded([&] {
    reshape(shared_exec,
            placement_argument(dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids),
            named_shapes(
                provided_arg_shape_names,
                shapes_argument(num_provided_arg_shapes, provided_arg_shape_idx, provided_arg_shape_data)),
            {.others_may_change = partial_shaping != 0, .may_grow = allow_up_sizing != 0},
            {num_in_args, in_args, arg_grads, num_aux_states, aux_states, out});
  });
}

int MXExecutorReshapeEx(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                        uint32_t num_map_keys, const char** map_keys, const int* map_dev_types,
                        const int* map_dev_ids, uint32_t num_provided_arg_shapes,
                        const char** provided_arg_shape_names, const int* provided_arg_shape_data,
                        const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args,
                        NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
                        NDArrayHandle** aux_states, ExecutorHandle shared_exec, ExecutorHandle* out) {
  return guarded([&] {
    reshape(shared_exec,
            placement_argument(dev_type, dev_id, num_map_keys, map_keys, map_dev_types, map_dev_ids),
            named_shapes(
                provided_arg_shape_names,
                shapes_argument(num_provided_arg_shapes, provided_arg_shape_idx, provided_arg_shape_data)),
            {.others_may_change = partial_shaping != 0, .may_grow = allow_up_sizing != 0},
            {num_in_args, in_args, arg_grads, num_aux_states, aux_states, out});
  });
}
