// The MXPred functions, and the EbbModel functions, which make predictors in two steps.
#include <ebbnet/model.h>
#include <mxnet/c_predict_api.h>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/predictor_object.h"
#include "capi/reply.h"

namespace ebb::capi {
namespace {

constexpr int most_predictors_at_once = 65'536;

struct ShapeArguments {
  uint32_t count;
  const char* const* keys;
  const uint32_t* bounds;
  const uint32_t* dims;
};

struct ModelArguments {
  const char* graph_json;
  const void* params;
  int params_size;
  int dev_type;
  int dev_id;
};

std::vector<InputSpec> read_inputs(const ShapeArguments& shapes) {
  std::vector<InputSpec> inputs;
  for (std::string& name : names_argument(shapes.keys, shapes.count, "input_keys")) {
    require_pointer(shapes.bounds, "input_shape_indptr");
    const uint32_t begin = shapes.bounds[inputs.size()];
    const uint32_t end = shapes.bounds[inputs.size() + 1];
    if (end < begin || end - begin > limits::rank) {
      fail(
          "argument 'input_shape_indptr' goes from {} to {} for input {}, but a shape has 0 to {} dimensions",
          begin, end, quote(name), limits::rank);
    }
    Shape shape;
    for (uint32_t index = begin; index < end; ++index) {
      require_pointer(shapes.dims, "input_shape_data");
      shape.push_back(shapes.dims[index]);
    }
    inputs.push_back({std::move(name), std::move(shape)});
  }
  return inputs;
}

std::vector<std::pair<std::string, DType>> read_input_types(uint32_t count, const char* const* names,
                                                            const int* codes) {
  std::vector<std::pair<std::string, DType>> types;
  for (const std::string& name : names_argument(names, count, "provided_arg_dtype_names")) {
    require_pointer(codes, "provided_arg_dtypes");
    try {
      types.emplace_back(name, dtype_from_code(codes[types.size()]));
    } catch (Error& error) {
      error.locate(text("argument 'provided_arg_dtypes', for {}", quote(name)));
      throw;
    }
  }
  return types;
}

Context context_argument(int dev_type, int dev_id) {
  try {
    return Context::from_code(dev_type, dev_id);
  } catch (Error& error) {
    error.locate(text("argument 'dev_type' is {}", dev_type));
    error.advise("Pass 1 to use the CPU.");
    throw;
  }
}

struct ModelObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::model;
  explicit ModelObject(std::shared_ptr<Model> loaded) : model(std::move(loaded)) {}
  const std::shared_ptr<Model> model;
};

std::shared_ptr<Model> load_model(const ModelSource& source) {
  note_released(Released::model);  // whether it succeeds or not, loading leaves spare pages
  ledger::read_limit_from_environment();
  return {new Model(source), [](const Model* model) {
            delete model;
            note_released(Released::model);
          }};
}

// `source` comes with the choices that only some of the creating functions offer.
void create(const ModelArguments& files, const ShapeArguments& shapes, ModelSource source, int count,
            PredictorHandle* out) {
  source.graph_json = string_argument(files.graph_json, limits::graph_bytes, "symbol_json_str");
  source.params = bytes_argument(files.params, files.params_size, "param_bytes", "param_size");
  source.context = context_argument(files.dev_type, files.dev_id);
  const std::vector<InputSpec> inputs = read_inputs(shapes);
  require_pointer(out, "out");

  const std::shared_ptr<Model> model = load_model(source);
  std::vector<std::shared_ptr<HandleObject>> predictors(static_cast<size_t>(count));
  for (auto& predictor : predictors) {
    predictor = std::make_shared<PredictorObject>(std::make_unique<Predictor>(model, inputs));
  }
  issue_handles(PredictorObject::kind, predictors, out);
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXPredCreate(const char* symbol_json_str, const void* param_bytes, int param_size, int dev_type,
                 int dev_id, uint32_t num_input_nodes, const char** input_keys,
                 const uint32_t* input_shape_indptr, const uint32_t* input_shape_data, PredictorHandle* out) {
  return MXPredCreateMultiThread(symbol_json_str, param_bytes, param_size, dev_type, dev_id, num_input_nodes,
                                 input_keys, input_shape_indptr, input_shape_data, 1, out);
}

int MXPredCreateEx(const char* symbol_json_str, const void* param_bytes, int param_size, int dev_type,
                   int dev_id, uint32_t num_input_nodes, const char** input_keys,
                   const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                   uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names,
                   const int* provided_arg_dtypes, PredictorHandle* out) {
  return guarded([&] {
    create({symbol_json_str, param_bytes, param_size, dev_type, dev_id},
           {num_input_nodes, input_keys, input_shape_indptr, input_shape_data},
           {.input_types =
                read_input_types(num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes)},
           1, out);
  });
}

int MXPredCreatePartialOut(const char* symbol_json_str, const void* param_bytes, int param_size, int dev_type,
                           int dev_id, uint32_t num_input_nodes, const char** input_keys,
                           const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                           uint32_t num_output_nodes, const char** output_keys, PredictorHandle* out) {
  return guarded([&] {
    create({symbol_json_str, param_bytes, param_size, dev_type, dev_id},
           {num_input_nodes, input_keys, input_shape_indptr, input_shape_data},
           {.outputs = names_argument(output_keys, num_output_nodes, "output_keys")}, 1, out);
  });
}

int MXPredCreateMultiThread(const char* symbol_json_str, const void* param_bytes, int param_size,
                            int dev_type, int dev_id, uint32_t num_input_nodes, const char** input_keys,
                            const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                            int num_threads, PredictorHandle* out) {
  return guarded([&] {
    require(num_threads >= 1 && num_threads <= most_predictors_at_once,
            "argument 'num_threads' is {}, but must be from 1 to {}", num_threads, most_predictors_at_once);
    create({symbol_json_str, param_bytes, param_size, dev_type, dev_id},
           {num_input_nodes, input_keys, input_shape_indptr, input_shape_data}, {}, num_threads, out);
  });
}

int MXPredReshape(uint32_t num_input_nodes, const char** input_keys, const uint32_t* input_shape_indptr,
                  const uint32_t* input_shape_data, PredictorHandle handle, PredictorHandle* out) {
  return guarded([&] {
    const auto original = find<PredictorObject>(handle);
    const auto inputs = read_inputs({num_input_nodes, input_keys, input_shape_indptr, input_shape_data});
    auto& reshaped = result_argument(out, "out");
    ledger::read_limit_from_environment();
    reshaped = issue(std::make_shared<PredictorObject>(original->predictor().reshape(inputs)));
  });
}

int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t** shape_data,
                         uint32_t* shape_ndim) {
  return guarded([&] {
    const auto object = find<PredictorObject>(handle);
    auto& dims = result_argument(shape_data, "shape_data");
    auto& rank = result_argument(shape_ndim, "shape_ndim");
    const std::span<uint32_t> shape = object->output_shape(index);
    dims = shape.data();
    rank = static_cast<uint32_t>(shape.size());
  });
}

int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int* out_dtype) {
  return guarded([&] {
    const DType type = find<PredictorObject>(handle)->predictor().output_type(out_index).dtype;
    result_argument(out_dtype, "out_dtype") = static_cast<int>(type);
  });
}

int MXPredSetInput(PredictorHandle handle, const char* key, const float* data, uint32_t size) {
  return guarded([&] {
    const auto object = find<PredictorObject>(handle);
    const std::string_view name = string_argument(key, limits::name_bytes, "key");
    if (size > 0) require_pointer(data, "data");
    // MXNet quirk: whatever the pointer's type says, the elements have the input's own type.
    object->predictor().set_input(name, data, size);
  });
}

int MXPredForward(PredictorHandle handle) {
  return guarded([&] {
    const auto object = find<PredictorObject>(handle);
    object->reclaim_arrays();
    object->predictor().forward();
  });
}

int MXPredPartialForward(PredictorHandle handle, int step, int* step_left) {
  return guarded([&] {
    const auto object = find<PredictorObject>(handle);
    int& left = result_argument(step_left, "step_left");
    require(step >= 0, "argument 'step' is negative ({})", step);
    if (step == 0) object->reclaim_arrays();
    left = object->predictor().partial_forward(step);
  });
}

int MXPredGetOutput(PredictorHandle handle, uint32_t index, float* data, uint32_t size) {
  return guarded([&] {
    const auto object = find<PredictorObject>(handle);
    if (size > 0) require_pointer(data, "data");
    object->predictor().get_output(index, data, size);
  });
}

int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback, void* callback_handle,
                             bool monitor_all) {
  return guarded([&] { find<PredictorObject>(handle)->set_monitor(callback, callback_handle, monitor_all); });
}

int MXPredFree(PredictorHandle handle) {
  return guarded([&] { free_handle(PredictorObject::kind, handle); });
}

int EbbModelCreate(const char* symbol_json_str, const void* param_bytes, size_t param_size,
                   uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names,
                   const int* provided_arg_dtypes, uint32_t num_output_nodes, const char** output_keys,
                   EbbModelHandle* out) {
  return EbbModelCreateOn(symbol_json_str, param_bytes, param_size, static_cast<int>(Context::Kind::cpu), 0,
                          num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes,
                          num_output_nodes, output_keys, out);
}

int EbbModelCreateOn(const char* symbol_json_str, const void* param_bytes, size_t param_size, int dev_type,
                     int dev_id, uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names,
                     const int* provided_arg_dtypes, uint32_t num_output_nodes, const char** output_keys,
                     EbbModelHandle* out) {
  return guarded([&] {
    const ModelSource source{
        .graph_json = string_argument(symbol_json_str, limits::graph_bytes, "symbol_json_str"),
        .params = array_argument(static_cast<const std::byte*>(param_bytes), param_size, "param_bytes"),
        .outputs = names_argument(output_keys, num_output_nodes, "output_keys"),
        .input_types =
            read_input_types(num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes),
        .context = context_argument(dev_type, dev_id)};
    auto& result = result_argument(out, "out");
    result = issue(std::make_shared<ModelObject>(load_model(source)));
  });
}

int EbbModelListInputs(EbbModelHandle handle, uint32_t* count, const char*** names, const int** dtypes,
                       const int** roles) {
  return guarded([&] {
    const std::shared_ptr<Model> model = find<ModelObject>(handle)->model;
    require_pointer(count, "count");
    require_pointer(names, "names");
    require_pointer(dtypes, "dtypes");
    require_pointer(roles, "roles");
    std::vector<std::string> found_names;
    std::vector<int> found_types;
    std::vector<int> found_roles;
    for (int index = 0; std::cmp_less(index, model->variables().size()); ++index) {
      const VariableInfo& variable = model->variables()[index];
      if (variable.role == VariableInfo::Role::weight || !model->reads(index)) continue;
      found_names.push_back(variable.name);
      found_types.push_back(static_cast<int>(variable.type.dtype));
      found_roles.push_back(variable.learned ? 2
                                             : static_cast<int>(variable.role == VariableInfo::Role::label));
    }
    Reply reply;
    *count = static_cast<uint32_t>(found_names.size());
    *names = reply.keep(std::move(found_names));
    *dtypes = reply.keep(std::move(found_types));
    *roles = reply.keep(std::move(found_roles));
  });
}

int EbbModelListOutputs(EbbModelHandle handle, uint32_t* count, const char*** names) {
  return guarded([&] {
    const std::shared_ptr<Model> model = find<ModelObject>(handle)->model;
    require_pointer(count, "count");
    result_argument(names, "names") = Reply().keep(model->output_names());
    *count = static_cast<uint32_t>(model->output_names().size());
  });
}

int EbbModelCreatePredictor(EbbModelHandle handle, uint32_t num_input_nodes, const char** input_keys,
                            const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                            PredictorHandle* out) {
  return guarded([&] {
    const std::shared_ptr<Model> model = find<ModelObject>(handle)->model;
    const auto inputs = read_inputs({num_input_nodes, input_keys, input_shape_indptr, input_shape_data});
    auto& result = result_argument(out, "out");
    ledger::read_limit_from_environment();
    result = issue(std::make_shared<PredictorObject>(std::make_unique<Predictor>(model, inputs)));
  });
}

int EbbModelPredict(EbbModelHandle handle, uint32_t num_inputs, const char** input_keys,
                    NDArrayHandle* inputs, uint32_t* num_outputs, NDArrayHandle** outputs) {
  return guarded([&] {
    const std::shared_ptr<Model> model = find<ModelObject>(handle)->model;
    const std::vector<std::string> names = names_argument(input_keys, num_inputs, "input_keys");
    uint32_t& count = result_argument(num_outputs, "num_outputs");
    NDArrayHandle*& result = result_argument(outputs, "outputs");
    std::vector<Tensor> tensors;
    for (const Array& array : arrays_argument(inputs, num_inputs, "inputs")) tensors.push_back(array.read());
    ledger::read_limit_from_environment();

    std::vector<Array> arrays;
    for (Tensor& tensor : Predictor::run_once(model, names, tensors))
      arrays.emplace_back(std::move(tensor), model->context());
    Reply reply;
    result = issue_arrays(arrays, reply);
    count = static_cast<uint32_t>(arrays.size());
  });
}

int EbbModelFree(EbbModelHandle handle) {
  return guarded([&] { free_handle(ModelObject::kind, handle); });
}
