// Native methods for symbols, and for what runs them: executors and models.
#include <ebbnet/model.h>
#include <mxnet/c_api.h>

#include <array>

#include "base/limits.h"
#include "io/file.h"
#include "listener.h"
#include "methods.h"

namespace ebb::jni {
namespace {

template <auto Create>
Made from_text(const std::string& text) {
  Made symbol;
  check(Create(text.c_str(), &symbol.handle));
  return symbol;
}

template <auto Derive>
Made from_symbol(Handle symbol) {
  Made derived;
  check(Derive(symbol, &derived.handle));
  return derived;
}

template <auto Print>
std::string text_of(Handle handle) {
  const char* text = nullptr;
  check(Print(handle, &text));
  return text;
}

template <auto List, size_t PerEntry = 1>
Strings list_of(Handle handle) {
  uint32_t count = 0;
  const char** strings = nullptr;
  check(List(handle, &count, &strings));
  return {strings, count * PerEntry};
}

Made create_node(int64_t op, Strings keys, Strings values) {
  Made symbol;
  check(MXSymbolCreateAtomicSymbol(reinterpret_cast<OpHandle>(op), keys.size(), keys.data(), values.data(),
                                   &symbol.handle));
  return symbol;
}

void compose(Handle symbol, const std::string& name, Strings keys, Handles inputs) {
  check(MXSymbolCompose(symbol, name.empty() ? nullptr : name.c_str(), inputs.size(), keys.data(),
                        inputs.data()));
}

Made group(Handles symbols) {
  Made symbol;
  check(MXSymbolCreateGroup(symbols.size(), symbols.data(), &symbol.handle));
  return symbol;
}

Made output(Handle symbol, int index) {
  Made one;
  check(MXSymbolGetOutput(symbol, index, &one.handle));
  return one;
}

void save(Handle symbol, const std::string& path) { check(MXSymbolSaveToFile(symbol, path.c_str())); }

std::optional<std::string> name_of(Handle symbol) {
  const char* name = nullptr;
  int found = 0;
  check(MXSymbolGetName(symbol, &name, &found));
  return found != 0 ? std::optional<std::string>(name) : std::nullopt;
}

std::optional<std::string> attribute(Handle symbol, const std::string& key) {
  const char* value = nullptr;
  int found = 0;
  check(MXSymbolGetAttr(symbol, key.c_str(), &value, &found));
  return found != 0 ? std::optional<std::string>(value) : std::nullopt;
}

void set_attribute(Handle symbol, const std::string& key, const std::string& value) {
  check(MXSymbolSetAttr(symbol, key.c_str(), value.c_str()));
}

// Whether all is known; then, for the arguments, the outputs and the auxiliary states, each rank and its
// extents.
Longs infer_shapes(Handle symbol, Strings names, const Longs& bounds, const Longs& dims, bool partial) {
  std::array<size_t, 3> counts{};
  std::array<const int*, 3> ranks{};
  std::array<const int64_t**, 3> shapes{};
  int complete = 0;
  const auto infer = partial ? MXSymbolInferShapePartialEx64 : MXSymbolInferShapeEx64;
  check(infer(symbol, names.size(), names.data(), bounds.data(), dims.data(), counts.data(), ranks.data(),
              shapes.data(), &counts[1], &ranks[1], &shapes[1], &counts[2], &ranks[2], &shapes[2],
              &complete));
  Longs result = {complete};
  for (size_t list = 0; list < counts.size(); ++list) {
    for (size_t i = 0; i < counts[list]; ++i) {
      const int rank = ranks[list][i];
      result.push_back(rank);
      if (rank > 0) result.insert(result.end(), shapes[list][i], shapes[list][i] + rank);
    }
  }
  return result;
}

// Likewise, with a code for each.
Ints infer_types(Handle symbol, Strings names, const Ints& given) {
  std::array<uint32_t, 3> counts{};
  std::array<const int*, 3> types{};
  int complete = 0;
  check(MXSymbolInferType(symbol, names.size(), names.data(), given.data(), counts.data(), types.data(),
                          &counts[1], &types[1], &counts[2], &types[2], &complete));
  Ints result = {complete};
  for (size_t list = 0; list < counts.size(); ++list)
    result.insert(result.end(), types[list], types[list] + counts[list]);
  return result;
}

// The lists of devices have one for each group, and then the default.
Made bind_symbol(Handle symbol, Strings groups, const Ints& device_types, const Ints& device_ids,
                 Handles arguments, Handles gradients, const Ints& requests, Handles states, Handle sharing) {
  std::vector<uint32_t> codes(requests.begin(), requests.end());
  Made executor;
  check(MXExecutorBindEX(symbol, device_types.back(), device_ids.back(), groups.size(), groups.data(),
                         device_types.data(), device_ids.data(), arguments.size(), arguments.data(),
                         gradients.data(), codes.data(), states.size(), states.data(), sharing,
                         &executor.handle));
  return executor;
}

// The executor, its arguments, their gradients and its auxiliary states.
MadeList reshape(Handle executor, Strings groups, const Ints& device_types, const Ints& device_ids,
                 Strings names, const Longs& bounds, const Ints& dims, bool others_may_change,
                 bool may_grow) {
  const std::vector<uint32_t> starts(bounds.begin(), bounds.end());
  uint32_t argument_count = 0;
  uint32_t state_count = 0;
  Handle* arguments = nullptr;
  Handle* gradients = nullptr;
  Handle* states = nullptr;
  Handle reshaped = nullptr;
  check(MXExecutorReshapeEx(
      others_may_change ? 1 : 0, may_grow ? 1 : 0, device_types.back(), device_ids.back(), groups.size(),
      groups.data(), device_types.data(), device_ids.data(), names.size(), names.data(), dims.data(),
      starts.data(), &argument_count, &arguments, &gradients, &state_count, &states, executor, &reshaped));
  MadeList made(&reshaped, 1);
  made.handles.insert(made.handles.end(), arguments, arguments + argument_count);
  made.handles.insert(made.handles.end(), gradients, gradients + argument_count);
  made.handles.insert(made.handles.end(), states, states + state_count);
  return made;
}

MadeList executor_outputs(Handle executor) {
  uint32_t count = 0;
  Handle* outputs = nullptr;
  check(MXExecutorOutputs(executor, &count, &outputs));
  return {outputs, count};
}

void forward(Handle executor, bool training, jobject monitor) {
  const Listener listener(monitor);
  Listener::finish(MXExecutorForward(executor, training ? 1 : 0));
}

void backward(Handle executor, Handles head_gradients, jobject monitor) {
  const Listener listener(monitor);
  Listener::finish(MXExecutorBackward(executor, head_gradients.size(), head_gradients.data()));
}

void start_monitoring(Handle executor) {
  const auto report = [](const char* name, Handle array, void* /*context*/) {
    Listener::notify(name, array, nullptr);
  };
  check(MXExecutorSetMonitorCallback(executor, report, nullptr));
}

Made create_model(const std::string& graph, std::span<const std::byte> params, Strings& names,
                  const Ints& types, Strings& outputs, int device_type, int device_id) {
  Made model;
  check(EbbModelCreateOn(graph.c_str(), params.data(), params.size(), device_type, device_id, names.size(),
                         names.data(), types.data(), outputs.size(), outputs.data(), &model.handle));
  return model;
}

Made load_model(const std::string& graph, const std::string& params, Strings names, const Ints& types,
                Strings outputs, int device_type, int device_id) {
  const std::string json = read_file(graph, limits::graph_bytes);
  const std::string contents = read_file(params);
  return create_model(json, std::as_bytes(std::span(contents)), names, types, outputs, device_type,
                      device_id);
}

Made parse_model(const Bytes& graph, const Bytes& params, Strings names, const Ints& types, Strings outputs,
                 int device_type, int device_id) {
  return create_model({reinterpret_cast<const char*>(graph.data()), graph.size()}, params, names, types,
                      outputs, device_type, device_id);
}

// Without the labels, which a caller may leave out.
Strings model_inputs(Handle model) {
  uint32_t count = 0;
  const char** names = nullptr;
  const int* types = nullptr;
  const int* roles = nullptr;
  check(EbbModelListInputs(model, &count, &names, &types, &roles));
  Strings inputs;
  for (uint32_t i = 0; i < count; ++i) {
    if (roles[i] == 0) inputs.push_back(names[i]);
  }
  return inputs;
}

MadeList predict(Handle model, Strings names, Handles inputs) {
  uint32_t count = 0;
  Handle* outputs = nullptr;
  check(EbbModelPredict(model, inputs.size(), names.data(), inputs.data(), &count, &outputs));
  return {outputs, count};
}

}  // namespace

void define_graphs(const Methods& methods) {
  methods.define<from_text<MXSymbolCreateVariable>>("createVariable");
  methods.define<from_text<MXSymbolCreateFromFile>>("loadSymbol");
  methods.define<from_text<MXSymbolCreateFromJSON>>("parseSymbol");
  methods.define<from_symbol<MXSymbolCopy>>("copySymbol");
  methods.define<from_symbol<MXShallowCopySymbol>>("shareSymbol");
  methods.define<from_symbol<MXSymbolGetInternals>>("symbolInternals");
  methods.define<text_of<MXSymbolSaveToJSON>>("symbolJson");
  methods.define<text_of<MXSymbolPrint>>("describeSymbol");
  methods.define<list_of<MXSymbolListArguments>>("symbolArguments");
  methods.define<list_of<MXSymbolListAuxiliaryStates>>("symbolStates");
  methods.define<list_of<MXSymbolListOutputs>>("symbolOutputs");
  methods.define<list_of<MXSymbolListAttr, 2>>("allAttributes");
  methods.define<list_of<MXSymbolListAttrShallow, 2>>("ownAttributes");
  methods.define<create_node>("createNode");
  methods.define<compose>("compose");
  methods.define<group>("groupSymbols");
  methods.define<output>("symbolOutput");
  methods.define<save>("saveSymbol");
  methods.define<name_of>("symbolName");
  methods.define<attribute>("attribute");
  methods.define<set_attribute>("setAttribute");
  methods.define<infer_shapes>("inferShapes");
  methods.define<infer_types>("inferTypes");

  methods.define<bind_symbol>("bind");
  methods.define<reshape>("reshapeExecutor");
  methods.define<executor_outputs>("executorOutputs");
  methods.define<forward>("forward");
  methods.define<backward>("backward");
  methods.define<start_monitoring>("startMonitoring");
  methods.define<text_of<MXExecutorPrint>>("describeExecutor");

  methods.define<load_model>("loadModel");
  methods.define<parse_model>("parseModel");
  methods.define<model_inputs>("modelInputs");
  methods.define<list_of<EbbModelListOutputs>>("modelOutputs");
  methods.define<predict>("predict");
}

}  // namespace ebb::jni
