// Answers requests to optimize a graph for one of MXNet's CPU back ends. Every plan is fused when it is made,
// so the graph that they get is a copy, which can still be trained and saved.
#include <mxnet/c_api/symbol.h>

#include <algorithm>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/symbol_object.h"

using namespace ebb;
using namespace ebb::capi;

namespace {

constexpr std::string_view cpu_backends[] = {"MKLDNN", "MKLDNN_QUANTIZE", "default", "default_v2"};

}  // namespace

int MXGenBackendSubgraph(SymbolHandle sym_handle, const char* backend, SymbolHandle* ret_sym_handle) {
  return guarded([&] {
    SymbolHandle& result = result_argument(ret_sym_handle, "ret_sym_handle");
    const std::string_view name = string_argument(backend, limits::name_bytes, "backend");
    require(std::ranges::count(cpu_backends, name) == 1,
            "there is no back end {}. Use 'MKLDNN', 'default', or none: every graph is fused when it runs",
            quote(name));
    result = issue_symbol(symbol_argument(sym_handle, "sym_handle"));
  });
}

// MXNet quirk: the results after ret_sym_handle are not written for a back end. They must not be, since Deep
// Java Library passes an older, shorter list of arguments, which leaves them undefined.
int MXOptimizeForBackend(
    SymbolHandle sym_handle, const char* backend_name, int /*dev_type*/, SymbolHandle* ret_sym_handle,
    uint32_t /*args_len*/, NDArrayHandle* /*in_args_handle*/, uint32_t /*aux_len*/,
    NDArrayHandle* /*in_aux_handle*/, uint32_t /*num_options*/, const char** /*keys*/, const char** /*vals*/,
    uint32_t /*num_input_shapes*/, const char** /*input_shape_names*/, const int64_t* /*input_shape_data*/,
    const uint32_t* /*input_shape_idx*/, uint32_t /*num_input_dtypes*/, const char** /*input_dtype_names*/,
    const int* /*input_dtypes*/, uint32_t /*num_input_stypes*/, const char** /*input_stype_names*/,
    const int* /*input_stypes*/, bool /*skip_infer*/, int* /*new_args_cnt*/,
    NDArrayHandle** /*new_args_handle*/, char*** /*new_arg_names_handle*/, int* /*new_aux_cnt*/,
    NDArrayHandle** /*new_aux_handle*/, char*** /*new_aux_names_handle*/) {
  return MXGenBackendSubgraph(sym_handle, backend_name, ret_sym_handle);
}
