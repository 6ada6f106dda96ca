// Operators that make an array from constants, or from another array's shape.
#include "ops/family.h"

namespace ebb {
namespace {

struct FillParams {
  Dims shape;
  std::string ctx;
  DType dtype = DType::unknown;
  double value;
};

struct Fill {
  const char* names;
  std::optional<double> value;  // otherwise a parameter
  bool numpy;
};

constexpr Fill fill_table[] = {
    {"_zeros", 0, false},    {"_ones", 1, false},    {"_full _npi_full", std::nullopt, false},
    {"_npi_zeros", 0, true}, {"_npi_ones", 1, true},
};

void define_fill(const Fill& row) {
  // The rest of the graph may supply what this leaves unknown, such as the batch of a recurrent state.
  const auto stated_shape = [&row](const FillParams& p) {
    return row.numpy || numpy_shapes() ? Shape(p.shape) : Shape::from_legacy(p.shape);
  };
  auto definition =
      define<FillParams>(row.names, row.value ? text("Makes an array filled with {}.", *row.value)
                                              : "Makes an array of one value.");
  definition.param("shape", &FillParams::shape, row.value ? "[]" : "None")
      .param("ctx", &FillParams::ctx, "")
      .param("dtype", &FillParams::dtype, "float32");
  if (!row.value) definition.param("value", &FillParams::value);
  definition
      .check([](const FillParams& p) {
        for (const int64_t extent : p.shape) require(extent >= unknown_dim, "{} is not a shape", p.shape);
      })
      .infer([stated_shape](const FillParams& p, Inference& node) { node.set_output(0, stated_shape(p)); })
      .types(
          [](const FillParams& p, Inference& node) { node.set_output(0, type_or(p.dtype, DType::float32)); })
      .lower([&row, stated_shape](const FillParams& p, const Call& call) {
        const Shape shape = call.inferred_outputs.empty() ? stated_shape(p) : call.inferred_outputs[0].shape;
        require(shape.is_known(), "nothing in the graph decides the rest of shape {}", shape);
        return full(shape, row.value.value_or(p.value), type_or(p.dtype, DType::float32));
      });
}

const Registered fills = define_each(fill_table, define_fill);

const Registered zeros_like =
    define("zeros_like _sparse_zeros_like", "Makes zeros of an array's shape and type.")
        .inputs("data")
        .infer(same_shape)
        .lower([](const Value& x) { return full_like(x, 0); });

const Registered ones_like = define("ones_like", "Makes ones of an array's shape and type.")
                                 .inputs("data")
                                 .infer(same_shape)
                                 .lower([](const Value& x) { return full_like(x, 1); });

const Registered full_like_operator =
    define<FillParams>("_npi_full_like", "Makes an array of one value, in another's shape.")
        .inputs("a")
        .param("fill_value", &FillParams::value)
        .param("ctx", &FillParams::ctx, "")
        .param("dtype", &FillParams::dtype, "None")
        .infer(same_shape)
        .types([](const FillParams& p, Inference& node) {
          node.set_output(0, type_or(p.dtype, node.input(0).dtype));
        })
        .lower([](const FillParams& p, const Value& x) {
          return full(x.shape(), p.value, type_or(p.dtype, x.dtype()));
        });

const Registered shape_array =
    define("shape_array _npx_shape_array", "Gives an array's extents.")
        .inputs("data")
        .types(output_type_is<DType::int64>)
        .lower([](const Value& x) {
          return literal({{x.rank()}, DType::int64}, std::vector<double>(x.shape().begin(), x.shape().end()));
        });

const Registered size_array =
    define("size_array", "Gives an array's number of elements.")
        .inputs("data")
        .types(output_type_is<DType::int64>)
        .lower([](const Value& x) { return full({1}, static_cast<double>(x.elements()), DType::int64); });

}  // namespace
}  // namespace ebb
