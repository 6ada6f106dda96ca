// Operators that copy into, or fill, an array that the caller gives.
#include "ops/family.h"

namespace ebb {
namespace {

// The output has `fallback` as its type, unless the caller has given it another.
void type_unless_given(Inference& node, DType fallback) {
  if (node.output().dtype == DType::unknown) node.set_output(0, fallback);
}

DType output_type(const Call& call, DType fallback) {
  return call.inferred_outputs.empty() ? fallback : type_or(call.inferred_outputs[0].dtype, fallback);
}

const Registered copy_to =
    define("_copyto _npi_copyto", "Copies an array, converting it to the type of the destination.")
        .inputs("data")
        .infer(same_shape)
        .types([](Inference& node) { type_unless_given(node, node.input(0).dtype); })
        .lower([](const Call& call) { return cast(call[0], output_type(call, call[0].dtype())); });

const Registered share_memory =
    define("_npi_share_memory",
           "Tells whether two arrays have elements in common. Values in a graph never do.")
        .inputs("a", "b")
        .compares_memory()
        .types(output_type_is<DType::boolean>)
        .lower([](const Call& /*call*/) { return full({}, 0, DType::boolean); });

enum class StorageName { dense, row_sparse, csr };

struct StorageParams {
  StorageName stype;
};

const Registered cast_storage =
    define<StorageParams>("cast_storage _sparse_cast_storage", "Converts an array's storage.")
        .inputs("data")
        .choice("stype", &StorageParams::stype, {"default", "row_sparse", "csr"})
        .infer(same_shape)
        .lower([](const Value& x) { return x; });  // the storage rule converts it

const Registered identity_like =
    define("_identity_with_attr_like_rhs", "Copies lhs, which has the shape and type of rhs.")
        .inputs("lhs", "rhs")
        .infer(same_shape)
        .lower([](const Value& x, const Value& /*model*/) { return x; });

struct FillParams {
  double value;
  Dims shape;
  std::string ctx;
  DType dtype = DType::unknown;
};

Value fill_output(const FillParams& p, const Call& call) {
  const Shape shape =
      call.inferred_outputs.empty() ? Shape::from_legacy(p.shape) : call.inferred_outputs[0].shape;
  require(shape.is_known(), "nothing decides the output's shape, which is {}", shape);
  return full(shape, p.value, output_type(call, type_or(p.dtype, DType::float32)));
}

const Registered set_value = define<FillParams>("_set_value", "Fills the destination with a number.")
                                 .param("src", &FillParams::value)
                                 .types([](Inference& node) { type_unless_given(node, DType::float32); })
                                 .lower(fill_output);

const Registered zeros_without_dtype =
    define<FillParams>("_zeros_without_dtype", "Makes zeros of the type that their reader needs.")
        .param("shape", &FillParams::shape, "None")
        .param("ctx", &FillParams::ctx, "")
        .param("dtype", &FillParams::dtype, "None")
        .infer([](const FillParams& p, Inference& node) { node.set_output(0, Shape::from_legacy(p.shape)); })
        .types([](const FillParams& p, Inference& node) {
          node.set_output(0, p.dtype);
          type_unless_given(node, DType::float32);
        })
        .lower(fill_output);

}  // namespace
}  // namespace ebb
