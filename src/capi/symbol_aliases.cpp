// The names that some functions have in NNVM, MXNet's graph library.
#include <mxnet/c_api/symbol.h>

#include "base/error.h"
#include "capi/boundary.h"

const char* NNGetLastError() { return MXGetLastError(); }

void NNAPISetLastError(const char* msg) {
  ebb::capi::guarded([&] { ebb::fail("{}", msg != nullptr ? msg : ""); });
}

int NNSymbolCreateVariable(const char* name, SymbolHandle* out) { return MXSymbolCreateVariable(name, out); }

int NNSymbolCreateAtomicSymbol(OpHandle op, uint32_t num_param, const char** keys, const char** vals,
                               SymbolHandle* out) {
  return MXSymbolCreateAtomicSymbol(op, num_param, keys, vals, out);
}

int NNSymbolCompose(SymbolHandle sym, const char* name, uint32_t num_args, const char** keys,
                    SymbolHandle* args) {
  return MXSymbolCompose(sym, name, num_args, keys, args);
}

int NNSymbolCreateGroup(uint32_t num_symbols, SymbolHandle* symbols, SymbolHandle* out) {
  return MXSymbolCreateGroup(num_symbols, symbols, out);
}

int NNSymbolCopy(SymbolHandle symbol, SymbolHandle* out) { return MXSymbolCopy(symbol, out); }

int NNSymbolFree(SymbolHandle symbol) { return MXSymbolFree(symbol); }

int NNSymbolPrint(SymbolHandle symbol, const char** out_str) { return MXSymbolPrint(symbol, out_str); }

int NNSymbolGetNumOutputs(SymbolHandle symbol, uint32_t* output_count) {
  return MXSymbolGetNumOutputs(symbol, output_count);
}

int NNSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle* out) {
  return MXSymbolGetOutput(symbol, index, out);
}

int NNSymbolGetInternals(SymbolHandle symbol, SymbolHandle* out) { return MXSymbolGetInternals(symbol, out); }

int NNSymbolGetChildren(SymbolHandle symbol, SymbolHandle* out) { return MXSymbolGetChildren(symbol, out); }

int NNSymbolListOutputNames(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array) {
  return MXSymbolListOutputs(symbol, out_size, out_str_array);
}

int NNSymbolGetAttr(SymbolHandle symbol, const char* key, const char** out, int* success) {
  return MXSymbolGetAttr(symbol, key, out, success);
}
