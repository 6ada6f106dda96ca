// The few functions that Python calls with typed values. Each turns them into an operator's attributes.
#include <mxnet/c_api/operators.h>

#include <algorithm>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "ops/catalog.h"
#include "runtime/invoke.h"

namespace ebb::capi {
namespace {

enum class Code : int { integer = 0, none = 4, object = 8, string = 11, array = 14 };

struct Packed {
  Code code = Code::none;
  MXNetValue value{};
};

// An integer or a tuple, spelled as an attribute.
struct PackedObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::packed_value;

  std::string spelling;
  Names items;
};

std::string spell(const Packed& argument) {
  switch (argument.code) {
    case Code::integer:
      return std::to_string(argument.value.v_int64);
    case Code::none:
      return "None";
    case Code::object:
      return find<PackedObject>(argument.value.v_handle, "arg_values")->spelling;
    case Code::string:
      return std::string(string_argument(argument.value.v_str, limits::attribute_bytes, "arg_values"));
    default:
      fail("expected an integer, a tuple or a string, but got a value of type code {}",
           static_cast<int>(argument.code));
  }
}

Array unpack_array(const Packed& argument) {
  require(argument.code == Code::array, "expected an NDArray, but got a value of type code {}",
          static_cast<int>(argument.code));
  return array_argument(argument.value.v_handle, "arg_values");
}

Packed pack_object(std::string spelling, Names items) {
  require(spelling.size() <= limits::attribute_bytes, "a tuple is past the limit of {}",
          byte_size(limits::attribute_bytes));
  auto object = std::make_shared<PackedObject>();
  object->spelling = std::move(spelling);
  object->items = std::move(items);
  return {Code::object, {.v_handle = issue(std::move(object))}};
}

Packed run_operator(std::string_view name, const Attributes& attributes, std::span<const Array> inputs) {
  std::vector<Array> outputs;
  invoke(*find_in_catalog(name), attributes, inputs, outputs);
  return {Code::array, {.v_handle = issue_array(outputs[0])}};
}

using Arguments = std::span<const Packed>;

Packed make_integer(Arguments arguments) {
  require(arguments[0].code == Code::integer, "expected an integer");
  return pack_object(spell(arguments[0]), {});
}

Packed make_tuple(Arguments arguments) {
  Names items;
  std::string joined;
  for (const Packed& argument : arguments) joined += items.emplace_back(spell(argument)) + ",";
  return pack_object("(" + joined + ")", std::move(items));
}

Packed zeros(Arguments arguments) {
  Attributes attributes = {{"shape", spell(arguments[0])}};
  if (arguments[1].code != Code::none) attributes.push_back({"dtype", spell(arguments[1])});
  if (arguments[2].code != Code::none) attributes.push_back({"ctx", spell(arguments[2])});
  return run_operator("_npi_zeros", attributes, {});
}

Packed tensordot(Arguments arguments) {
  const Array inputs[] = {unpack_array(arguments[0]), unpack_array(arguments[1])};
  if (arguments[2].code != Code::object) {
    return run_operator("_npi_tensordot_int_axes", {{"axes", spell(arguments[2])}}, inputs);
  }
  const auto axes = find<PackedObject>(arguments[2].value.v_handle, "arg_values");
  require(axes->items.size() == 2, "tensordot: axes must be an integer or a pair, but is {}", axes->spelling);
  return run_operator("_npi_tensordot",
                      {{"a_axes_summed", axes->items[0]}, {"b_axes_summed", axes->items[1]}}, inputs);
}

constexpr int any_count = -1;

struct FunctionRow {
  std::string_view name;
  int argument_count;
  Packed (*call)(Arguments arguments);
};

constexpr FunctionRow functions[] = {
    {"_ADT", any_count, make_tuple},
    {"_Integer", 1, make_integer},
    {"_nop", any_count, [](Arguments /*arguments*/) { return Packed(); }},
    {"_npi.tensordot", 3, tensordot},
    {"_npi.zeros", 3, zeros},
};

const FunctionRow& function_argument(MXNetFunctionHandle handle) {
  const FunctionRow* found =
      std::ranges::find_if(functions, [&](const FunctionRow& row) { return &row == handle; });
  require(found != std::end(functions), "argument 'func' is not a function's handle");
  return *found;
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXNetFuncListGlobalNames(int* out_size, const char*** out_array) {
  return guarded([&] {
    Names names;
    for (const FunctionRow& function : functions) names.emplace_back(function.name);
    result_argument(out_size, "out_size") = static_cast<int>(names.size());
    result_argument(out_array, "out_array") = Reply().keep(std::move(names));
  });
}

int MXNetFuncGetGlobal(const char* name, MXNetFunctionHandle* out) {
  return guarded([&] {
    const FunctionRow* found =
        std::ranges::find(functions, string_argument(name, limits::name_bytes, "name"), &FunctionRow::name);
    result_argument(out, "out") = found == std::end(functions) ? nullptr : const_cast<FunctionRow*>(found);
  });
}

int MXNetFuncFree(MXNetFunctionHandle func) {
  return guarded([&] { function_argument(func); });
}

int MXNetFuncCall(MXNetFunctionHandle func, MXNetValue* arg_values, int* type_codes, int num_args,
                  MXNetValue* ret_val, int* ret_type_code) {
  return guarded([&] {
    const FunctionRow& function = function_argument(func);
    MXNetValue& result = result_argument(ret_val, "ret_val");
    int& result_code = result_argument(ret_type_code, "ret_type_code");
    const bool accepted = function.argument_count == any_count
                              ? num_args >= 0 && num_args <= limits::node_operands
                              : num_args == function.argument_count;
    require(accepted, "function '{}' does not take {} arguments", function.name, num_args);
    const auto values = array_argument(arg_values, static_cast<size_t>(num_args), "arg_values");
    const auto codes = array_argument(type_codes, values.size(), "type_codes");
    std::vector<Packed> arguments(values.size());
    for (size_t i = 0; i < values.size(); ++i) arguments[i] = {static_cast<Code>(codes[i]), values[i]};
    const Packed returned = function.call(arguments);
    result = returned.value;
    result_code = static_cast<int>(returned.code);
  });
}

int MXNetObjectFree(MXNetObjectHandle obj) {
  return guarded([&] { free_handle(PackedObject::kind, obj, "obj"); });
}
