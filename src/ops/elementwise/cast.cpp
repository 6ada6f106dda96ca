// Operators that pass values on, in the same element type or another.
#include "ops/family.h"

namespace ebb {
namespace {

struct Identity {
  const char* names;
  const char* input;
  const char* summary;
};

constexpr Identity identity_table[] = {
    {"_copy identity", "data", "Copies an array."},
    {"_np_copy _npi_copy", "a", "Copies an array."},
};

const Registered identities = define_each(identity_table, [](const Identity& row) {
  define(row.names, row.summary).inputs(row.input).infer(same_shape).lower([](const Value& x) { return x; });
});

const Registered block_gradient = define("BlockGrad stop_gradient _sparse_stop_gradient _npx_stop_gradient",
                                         "Passes values on, and no gradient back.")
                                      .inputs("data")
                                      .infer(same_shape)
                                      .lower([](const Value& x) { return stop_gradient(x); });

struct CastParams {
  DType dtype;
};

// Mixed precision moves arrays among these types, and leaves all others alone.
bool is_mixed(DType dtype) { return is_float(dtype) && dtype != DType::float64; }

Definition<CastParams> define_cast(const char* names, const char* summary) {
  return define<CastParams>(names, summary)
      .inputs("data")
      .param("dtype", &CastParams::dtype)
      .check([](const CastParams& p) { require(p.dtype != DType::unknown, "dtype cannot be None"); })
      .infer(same_shape);
}

const Registered cast_operator =
    define_cast("Cast cast _npi_cast _npx_cast", "Converts each element to another type.")
        .types([](const CastParams& p, Inference& node) { node.set_output(0, p.dtype); })
        .lower([](const CastParams& p, const Value& x) { return cast(x, p.dtype); });

const Registered amp_cast =
    define_cast("amp_cast _npi_amp_cast", "Converts floats of up to 32 bits to another type.")
        .types([](const CastParams& p, Inference& node) {
          const DType given = node.input(0).dtype;
          node.set_output(0, is_mixed(given) ? p.dtype : given);
        })
        .lower(
            [](const CastParams& p, const Value& x) { return is_mixed(x.dtype()) ? cast(x, p.dtype) : x; });

struct MulticastParams {
  int num_outputs;
  bool cast_narrow;

  // The type that serves both `so_far`, which starts as unknown, and `next`.
  DType common(DType so_far, DType next) const {
    if (!is_mixed(next)) return so_far;
    if (so_far == DType::unknown) return next;
    if (cast_narrow) return size_of(next) < size_of(so_far) ? next : so_far;
    return promote(so_far, next);
  }
};

void multicast_shapes(Inference& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    node.set_output(i, node.input(i).shape);
    node.set_input(i, node.output(i).shape);
  }
}

void multicast_types(const MulticastParams& p, Inference& node) {
  DType dtype = DType::unknown;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i).dtype == DType::unknown) return;
    dtype = p.common(dtype, node.input(i).dtype);
  }
  for (size_t i = 0; i < node.output_count(); ++i) {
    const DType given = node.input(i).dtype;
    node.set_output(i, is_mixed(given) ? dtype : given);
  }
}

const Registered amp_multicast =
    define<MulticastParams>("amp_multicast _npi_amp_multicast",
                            "Converts arrays to the widest, or the narrowest, of their types.")
        .variadic("data", "num_outputs", &MulticastParams::num_outputs)
        .param("cast_narrow", &MulticastParams::cast_narrow, "0")
        .list_outputs([](const MulticastParams& p) { return default_outputs(p.num_outputs); })
        .infer(multicast_shapes)
        .types(multicast_types)
        .lower([](const MulticastParams& p, const Call& call) {
          DType dtype = DType::unknown;
          for (const Value& x : call.inputs) dtype = p.common(dtype, x.dtype());
          Values results;
          for (const Value& x : call.inputs) results.push_back(is_mixed(x.dtype()) ? cast(x, dtype) : x);
          return results;
        });

}  // namespace
}  // namespace ebb
