// Lists and describes the operators, in the words that front ends parse.
#include <mxnet/c_api/operators.h>

#include <algorithm>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/symbol_object.h"
#include "ops/catalog.h"

namespace ebb::capi {
namespace {

std::string choice_list(std::vector<const char*> choices) {
  std::ranges::sort(choices, [](std::string_view a, std::string_view b) { return a < b; });
  std::string list;
  for (const std::string_view choice : choices) {
    list += text(choice == "None" ? "{}{}" : "{}'{}'", list.empty() ? "" : ", ", choice);
  }
  return "{" + list + "}";
}

std::string describe_type(const Parameter& parameter) {
  const std::string type =
      parameter.choices.empty()
          ? parameter.type_name
          : choice_list({parameter.choices.begin(),
                         parameter.choices.end() - static_cast<ptrdiff_t>(parameter.later_choices)});
  if (parameter.default_text == nullptr) return type + ", required";
  const bool is_quoted = type.starts_with('{') || type.starts_with("int") || type == "string";
  return text(is_quoted ? "{}, optional, default='{}'" : "{}, optional, default={}", type,
              parameter.default_text);
}

struct Signature {
  explicit Signature(const Operator& op) {
    // An operator that reads attributes of any name learns its inputs from them.
    const bool is_variadic = op.count_parameter != nullptr || (op.read_attributes && op.list_inputs);
    for (const std::string& input : op.input_names) {
      const bool is_list = input.ends_with("[]");
      names.push_back(is_list ? input.substr(0, input.size() - 2) : input);
      types.emplace_back(is_list || (is_variadic && &input == &op.input_names.back()) ? "NDArray-or-Symbol[]"
                                                                                      : "NDArray-or-Symbol");
    }
    for (const Parameter& parameter : op.parameters) {
      names.emplace_back(parameter.name);
      types.push_back(describe_type(parameter));
    }
  }

  Names names;
  Names types;
};

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXListAllOpNames(uint32_t* out_size, const char*** out_array) {
  return guarded([&] {
    uint32_t& size = result_argument(out_size, "out_size");
    result_argument(out_array, "out_array") = const_cast<const char**>(catalog_names().data());
    size = static_cast<uint32_t>(catalog_names().size());
  });
}

int NNListAllOpNames(uint32_t* out_size, const char*** out_array) {
  return MXListAllOpNames(out_size, out_array);
}

int MXSymbolListAtomicSymbolCreators(uint32_t* out_size, AtomicSymbolCreator** out_array) {
  return guarded([&] {
    uint32_t& size = result_argument(out_size, "out_size");
    // Front ends describe each operator as they walk this list, so it cannot be a Reply.
    result_argument(out_array, "out_array") =
        reinterpret_cast<AtomicSymbolCreator*>(const_cast<Operator**>(catalog_operators().data()));
    size = static_cast<uint32_t>(catalog_operators().size());
  });
}

int NNListUniqueOps(uint32_t* out_size, OpHandle** out_array) {
  return MXSymbolListAtomicSymbolCreators(out_size, out_array);
}

int NNGetOpHandle(const char* op_name, OpHandle* op_out) {
  return guarded([&] {
    OpHandle& result = result_argument(op_out, "op_out");
    const std::string_view name = string_argument(op_name, limits::name_bytes, "op_name");
    const Operator* op = find_in_catalog(name);
    if (op == nullptr) fail("there is no operator {}", quote(name));
    result = operator_handle(*op);
  });
}

int MXSymbolGetAtomicSymbolName(AtomicSymbolCreator creator, const char** name) {
  return guarded([&] { result_argument(name, "name") = operator_argument(creator).name.c_str(); });
}

int MXSymbolGetAtomicSymbolInfo(AtomicSymbolCreator creator, const char** name, const char** description,
                                uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                                const char*** arg_descriptions, const char** key_var_num_args,
                                const char** return_type) {
  return guarded([&] {
    const Operator& op = operator_argument(creator);
    Signature signature(op);
    const size_t count = signature.names.size();
    Reply reply;
    result_argument(name, "name") = op.name.c_str();
    result_argument(description, "description") = op.summary.c_str();
    result_argument(num_args, "num_args") = static_cast<uint32_t>(count);
    result_argument(arg_names, "arg_names") = reply.keep(std::move(signature.names));
    result_argument(arg_type_infos, "arg_type_infos") = reply.keep(std::move(signature.types));
    result_argument(arg_descriptions, "arg_descriptions") = reply.keep(std::vector<const char*>(count, ""));
    result_argument(key_var_num_args, "key_var_num_args") =
        op.count_parameter != nullptr ? op.count_parameter : "";
    if (return_type != nullptr) *return_type = nullptr;
  });
}

int NNGetOpInfo(OpHandle op, const char** real_name, const char** description, uint32_t* num_doc_args,
                const char*** arg_names, const char*** arg_type_infos, const char*** arg_descriptions,
                const char** return_type) {
  const char* count_parameter = nullptr;
  return MXSymbolGetAtomicSymbolInfo(op, real_name, description, num_doc_args, arg_names, arg_type_infos,
                                     arg_descriptions, &count_parameter, return_type);
}
