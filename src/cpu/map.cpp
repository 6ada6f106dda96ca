// Map: the choice of kernel, and the plain one.
#include "cpu/copy.h"
#include "cpu/float_map.h"
#include "cpu/plain_evaluator.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class T>
void run_plain_map(const KernelCall& call) {
  const auto& code = call.primitive.as<primitive::Map>().expression.code;
  const View& output = call.outputs[0];
  const Walk walk = map_walk(call.inputs, output);
  const int64_t cost = 2 * static_cast<int64_t>(code.size());
  walk.visit_in_parallel(walk.tiling(PlainEvaluator<T>::tile_limit(code)), cost, [&](const Walk::Tile& tile) {
    PlainEvaluator<T> evaluator;
    const auto input = [&](size_t index) { return grid_of(call.inputs[index], walk, tile, index + 1); };
    T* result = evaluator.run(code, input, tile.rows, tile.columns);
    copy_tile(dense_grid(result, tile.columns), grid_of(output, walk, tile, 0), tile.rows, tile.columns);
  });
}

void run_float_map(const KernelCall& call) {
  map_floats(call.primitive.as<primitive::Map>().expression.code, call.inputs, call.outputs[0]);
}

enum Tuning : uint8_t { element_count, single_inputs };

void run_dense_map(const KernelCall& call) {
  map_dense_floats(call.primitive.as<primitive::Map>().expression.code, call.inputs,
                   static_cast<uint32_t>(call.kernel.tuning[single_inputs]), call.outputs[0].as<float>(),
                   call.kernel.tuning[element_count]);
}

// Most small calls are of this kind, and need no walk: float32 arrays of one row-major layout, or of one
// element.
bool tune_dense_map(const KernelRequest& request, Kernel& kernel) {
  const Layout& output = *request.outputs[0];
  const int64_t count = output.shape.elements();
  if (output.dtype != DType::float32 || count > INT32_MAX || !output.has_order(Order::row_major))
    return false;
  kernel.tuning[element_count] = static_cast<int32_t>(count);
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    const Layout& input = *request.inputs[i];
    if (input == output) continue;
    if (input.dtype != DType::float32 || input.shape.elements() != 1) return false;
    kernel.tuning[single_inputs] |= 1 << i;
  }
  return true;
}

}  // namespace

Arrangement arrange(const primitive::Map&, const KernelRequest& request) {
  return {.output = Order::any, .overwritable = (uint32_t{1} << request.inputs.size()) - 1};
}

Kernel select(const primitive::Map&, const KernelRequest& request) {
  const DType dtype = request.outputs[0]->dtype;
  if (!is_float(dtype)) return {"map_int64", run_plain_map<int64_t>};
  if (dtype == DType::float64) return {"map_float64", run_plain_map<double>};
  Kernel dense = {"map_dense", run_dense_map, run_plain_map<float>};
  if (tune_dense_map(request, dense)) return dense;
  return {"map_vector", run_float_map, run_plain_map<float>};
}

}  // namespace ebb::cpu
