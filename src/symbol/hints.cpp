#include "symbol/hints.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "ops/numpy_mode.h"
#include "symbol/infer.h"

namespace ebb {
namespace {

void apply_hints(const Graph& graph, std::span<TensorType> entries, const char* key,
                 void (*apply)(std::string_view hint, TensorType& type)) {
  for (const int variable : graph.variables) {
    const Graph::Item& item = graph.items[variable];
    const std::string* hint = find_attribute(item.node->attributes, key);
    if (hint == nullptr || is_none(*hint)) continue;
    try {
      apply(*hint, entries[item.first_output]);
    } catch (Error& error) {
      error.locate(text("{}: attribute '{}'", item.node->describe(), key));
      throw;
    }
  }
}

void apply_type_hint(std::string_view hint, TensorType& type) {
  if (type.dtype != DType::unknown) return;
  int code = 0;
  parse_attribute(hint, code);
  if (code >= 0) type.dtype = dtype_from_code(code);
}

void apply_shape_hint(std::string_view hint, TensorType& type) {
  if (type.shape.is_known()) return;
  Dims dims;
  parse_attribute(hint, dims);
  const Shape shape = shape_in_current_mode(dims);
  if (!type.shape.merge(shape)) type.shape = shape;
}

}  // namespace

Shape shape_in_current_mode(const Dims& dims) {
  require(std::cmp_less_equal(dims.size(), limits::rank), "a shape has {} dimensions, past the limit of {}",
          dims.size(), limits::rank);
  for (const int64_t dim : dims) require(dim >= unknown_dim, "shape {} has a negative dimension", dims);
  return numpy_shapes() ? Shape(dims) : Shape::from_legacy(dims);
}

void infer_types_with_hints(const Graph& graph, std::span<TensorType> entries) {
  apply_hints(graph, entries, "__dtype__", apply_type_hint);
  infer_types(graph, entries);
}

void infer_shapes_with_hints(const Graph& graph, std::span<TensorType> entries) {
  if (std::ranges::any_of(entries, [](const TensorType& type) { return type.dtype == DType::unknown; })) {
    try {
      infer_types_with_hints(graph, entries);
    } catch (const Error&) {
      // Types that clash are no reason to withhold shapes.
      for (TensorType& type : entries) type.dtype = DType::unknown;
    }
    guess_types(graph, entries);
  }
  apply_hints(graph, entries, "__shape__", apply_shape_hint);
  infer_shapes(graph, entries);
}

}  // namespace ebb
