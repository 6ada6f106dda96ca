// The four functions that came before operators. Each writes one array, and autograd records none of them.
#include <mxnet/c_api/operators.h>

#include <algorithm>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "io/image/image.h"
#include "runtime/invoke.h"

namespace ebb::capi {
namespace {

// The bits of MXFuncDescribe's mask.
constexpr int arrays_before_scalars = 1;
constexpr int accepts_empty_target = 4;

struct FunctionCall {
  std::span<const Handle> operands;
  std::span<const float> scalars;
  std::span<char* const> parameters;
  Array& target;  // may be none
};

void deliver(const Array& result, Array& target) {
  if (!target) {
    target = result;
    return;
  }
  require(target.shape() == result.shape(), "the result has shape {}, but its destination has {}",
          result.shape(), target.shape());
  target.write(result.read());
}

void apply_operator(std::string_view name, const FunctionCall& call) {
  deliver(compute(name, arrays_argument(call.operands.data(), std::ssize(call.operands), "use_vars")),
          call.target);
}

void set_value(const FunctionCall& call) {
  require(static_cast<bool>(call.target), "the destination has no shape");
  Tensor filled = Tensor::empty({call.target.shape(), DType::float32});
  std::fill_n(filled.as<float>(), filled.bytes() / sizeof(float), call.scalars[0]);
  call.target.write(filled);
}

int64_t count_in(float scalar, std::string_view name) {
  require(scalar >= 0 && scalar <= 0x1p31F, "scalar '{}' is {}, but must be from 0 to 2^31", name, scalar);
  return static_cast<int64_t>(scalar);
}

struct Crop {
  int64_t left;
  int64_t top;
  int64_t right;
  int64_t bottom;
};

// (channels, height, width), with colours in the order blue, green, red.
Tensor planes_of(const Image& image, Crop crop, int64_t channels) {
  if (crop.top == crop.bottom) crop = {0, 0, image.width(), image.height()};
  require(crop.left < crop.right && crop.right <= image.width() && crop.top < crop.bottom &&
              crop.bottom <= image.height(),
          "the rectangle from ({}, {}) to ({}, {}) is not inside the image, which is {} by {}", crop.left,
          crop.top, crop.right, crop.bottom, image.width(), image.height());
  require(channels > 0 && channels <= image.channels(), "scalar 'c' is {}, but the image has {} channels",
          channels, image.channels());
  Tensor planes = Tensor::empty({{channels, crop.bottom - crop.top, crop.right - crop.left}, DType::float32});
  auto* sample = planes.as<float>();
  for (int64_t plane = 0; plane < channels; ++plane) {
    const int64_t channel = image.channels() >= 3 && plane < 3 ? 2 - plane : plane;
    for (int64_t y = crop.top; y < crop.bottom; ++y) {
      for (int64_t x = crop.left; x < crop.right; ++x) *sample++ = image.pixel(x, y)[channel];
    }
  }
  return planes;
}

void decode(const FunctionCall& call) {
  require(call.parameters.size() == 1, "it takes one parameter, the image's bytes, but was given {}",
          call.parameters.size());
  const std::span<const float> scalars = call.scalars;
  const int64_t index = count_in(scalars[0], "index");
  const Crop crop = {count_in(scalars[1], "x0"), count_in(scalars[2], "y0"), count_in(scalars[3], "x1"),
                     count_in(scalars[4], "y1")};
  const int64_t channels = count_in(scalars[5], "c");
  const auto file = array_argument(call.parameters[0], count_in(scalars[6], "size"), "param_vals");
  const Image image = decode_image(std::as_bytes(file), {.upright = channels == 1, .grey = channels == 1});

  Array result(planes_of(image, crop, channels));
  if (const Array mean = array_or_none(call.operands[0], "use_vars")) {
    const Array operands[] = {Array::zeros({result.shape(), mean.dtype()}), mean};
    operands[0].write(result.read());
    result = compute("elemwise_sub", operands);
  }
  if (!call.target || call.target.shape().size() != 4) return deliver(result, call.target);
  const Shape& batch = call.target.shape();
  require(index < batch[0], "scalar 'index' is {}, but the destination has {} images", index, batch[0]);
  Array item = call.target.view(index * batch[1] * batch[2] * batch[3], {batch[1], batch[2], batch[3]});
  deliver(result, item);
}

struct Argument {
  const char* name;
  const char* type;
};

constexpr Argument value_arguments[] = {{"src", "real_t"}};
constexpr Argument binary_arguments[] = {{"lhs", "NDArray"}, {"rhs", "NDArray"}};
constexpr Argument ternary_arguments[] = {{"lhs", "NDArray"}, {"mhs", "NDArray"}, {"rhs", "NDArray"}};
constexpr Argument decode_arguments[] = {{"mean", "NDArray-or-Symbol"},
                                         {"index", "int"},
                                         {"x0", "int"},
                                         {"y0", "int"},
                                         {"x1", "int"},
                                         {"y1", "int"},
                                         {"c", "int"},
                                         {"size", "int"}};

struct FunctionRow {
  const char* name;
  const char* summary;
  std::span<const Argument> arguments;  // the arrays, then the scalars
  uint32_t array_count;
  void (*run)(const FunctionCall&);

  uint32_t scalar_count() const { return static_cast<uint32_t>(arguments.size()) - array_count; }
};

constexpr FunctionRow functions[] = {
    {"_set_value", "Fills the destination with a number.", value_arguments, 0, set_value},
    {"_onehot_encode", "Makes zeros like the matrix rhs, with a one at column lhs[i] of row i.",
     binary_arguments, 2, [](const FunctionCall& call) { apply_operator("_onehot_encode", call); }},
    {"fill_element_0index", "Puts mhs[i] at column rhs[i] of row i.", ternary_arguments, 3,
     [](const FunctionCall& call) { apply_operator("fill_element_0index", call); }},
    {"_imdecode", "Decodes a rectangle of an image into (channels, height, width), less a mean.",
     decode_arguments, 1, decode},
};

// Front ends may make other calls as they walk this list, so it cannot be a Reply.
constexpr FunctionHandle function_handles[] = {&functions[0], &functions[1], &functions[2], &functions[3]};
static_assert(std::size(function_handles) == std::size(functions));

const FunctionRow& function_argument(FunctionHandle handle) {
  require(std::ranges::count(function_handles, handle) == 1, "argument 'fun' is not a function's handle");
  return *static_cast<const FunctionRow*>(handle);
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXListFunctions(uint32_t* out_size, FunctionHandle** out_array) {
  return guarded([&] {
    uint32_t& size = result_argument(out_size, "out_size");
    result_argument(out_array, "out_array") = const_cast<FunctionHandle*>(function_handles);
    size = std::size(function_handles);
  });
}

int MXGetFunction(const char* name, FunctionHandle* out) {
  return guarded([&] {
    FunctionHandle& result = result_argument(out, "out");
    const FunctionRow* found =
        std::ranges::find(functions, string_argument(name, limits::name_bytes, "name"), &FunctionRow::name);
    result = found != std::end(functions) ? found : nullptr;
  });
}

int MXFuncGetInfo(FunctionHandle fun, const char** name, const char** description, uint32_t* num_args,
                  const char*** arg_names, const char*** arg_type_infos, const char*** arg_descriptions,
                  const char** return_type) {
  return guarded([&] {
    const FunctionRow& function = function_argument(fun);
    std::vector<const char*> names;
    std::vector<const char*> types;
    for (const Argument& argument : function.arguments) {
      names.push_back(argument.name);
      types.push_back(argument.type);
    }
    const size_t count = names.size();
    Reply reply;
    result_argument(name, "name") = function.name;
    result_argument(description, "description") = function.summary;
    result_argument(num_args, "num_args") = static_cast<uint32_t>(count);
    result_argument(arg_names, "arg_names") = reply.keep(std::move(names));
    result_argument(arg_type_infos, "arg_type_infos") = reply.keep(std::move(types));
    result_argument(arg_descriptions, "arg_descriptions") = reply.keep(std::vector<const char*>(count, ""));
    if (return_type != nullptr) *return_type = "";
  });
}

int MXFuncDescribe(FunctionHandle fun, uint32_t* num_use_vars, uint32_t* num_scalars,
                   uint32_t* num_mutate_vars, int* type_mask) {
  return guarded([&] {
    const FunctionRow& function = function_argument(fun);
    result_argument(num_use_vars, "num_use_vars") = function.array_count;
    result_argument(num_scalars, "num_scalars") = function.scalar_count();
    result_argument(num_mutate_vars, "num_mutate_vars") = 1;
    result_argument(type_mask, "type_mask") =
        function.array_count > 0 ? arrays_before_scalars | accepts_empty_target : 0;
  });
}

int MXFuncInvoke(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                 NDArrayHandle* mutate_vars) {
  return MXFuncInvokeEx(fun, use_vars, scalar_args, mutate_vars, 0, nullptr, nullptr);
}

int MXFuncInvokeEx(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                   NDArrayHandle* mutate_vars, int num_params, char** /*param_keys*/, char** param_vals) {
  return guarded([&] {
    const FunctionRow& function = function_argument(fun);
    require(num_params >= 0, "argument 'num_params' is {}, but cannot be negative", num_params);
    const auto object = find<ArrayObject>(result_argument(mutate_vars, "mutate_vars"), "mutate_vars");
    Array target = object->get();
    const bool was_none = !target;
    try {
      function.run({array_argument(use_vars, function.array_count, "use_vars"),
                    array_argument(scalar_args, function.scalar_count(), "scalar_args"),
                    array_argument(param_vals, num_params, "param_vals"), target});
    } catch (Error& error) {
      error.locate(function.name);
      throw;
    }
    if (was_none) object->set(std::move(target));
  });
}
