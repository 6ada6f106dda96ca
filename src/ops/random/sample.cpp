// The samplers of mx.nd.random and mx.sym.random.
#include <utility>

#include "ops/guard.h"
#include "ops/random/distributions.h"

namespace ebb {
namespace {

struct SampleParams {
  double a;
  double b;
  int64_t low;
  int64_t high;
  std::optional<Dims> shape;
  std::string ctx;
  DType dtype = DType::unknown;
  bool get_prob;

  // For a sampler with no inputs. The destination or the graph may supply what this leaves unknown.
  Shape stated_shape() const {
    if (!shape) return Shape::unknown();
    return numpy_shapes() ? Shape(*shape) : Shape::from_legacy(*shape);
  }

  // `leading`, followed by the shape of the draws for each of its elements.
  Shape after(const Shape& leading) const {
    const Shape draws = shape.value_or(Dims());
    require(draws.is_known(), "{} is not a shape", static_cast<const Dims&>(draws));
    return splice(leading, leading.rank(), leading.rank(), draws);
  }
};

void state_type(const SampleParams& p, Inference& node, DType fallback) {
  node.set_output(0, p.dtype);
  if (node.output().dtype == DType::unknown) node.set_output(0, fallback);
}

TensorType output_of(const SampleParams& p, const Call& call, DType fallback) {
  TensorType type =
      call.inferred_outputs.empty() ? TensorType{p.stated_shape(), p.dtype} : call.inferred_outputs[0];
  require(type.shape.is_known(), "nothing decides the shape to draw, which is {}", type.shape);
  type.dtype = type_or(type.dtype, fallback);
  return type;
}

Definition<SampleParams>& with_output(Definition<SampleParams>& definition, DType fallback) {
  return definition.param("shape", &SampleParams::shape, "None")
      .param("ctx", &SampleParams::ctx, "")
      .param("dtype", &SampleParams::dtype, "None")
      .infer([](const SampleParams& p, Inference& node) { node.set_output(0, p.stated_shape()); })
      .types([fallback](const SampleParams& p, Inference& node) { state_type(p, node, fallback); });
}

// ---- Distributions of real parameters

Value draw_ordered_uniform(const Draw& draw) {
  Value draws = draw_uniform(draw);
  if (draw.a.array) return draws;
  return require_domain(draws, {draw.b.number - draw.a.number, {}}, Domain::not_negative, "high - low",
                        ErrorKind::general);
}

Value draw_exponential(const Draw& draw) { return draw.exponential() / draw.a; }

Value draw_poisson(const Draw& draw) { return poisson(draw.a.expanded(draw.shape, draw.dtype)); }

// Both negative binomials are Poisson distributions whose rate has a gamma distribution.
Value draw_negative_binomial(const Draw& draw) {
  return poisson(standard_gamma(draw.a.expanded(draw.shape, draw.dtype)) * (1 - draw.b) / draw.b);
}

Value draw_generalized_negative_binomial(const Draw& draw) {
  const Value dispersion = draw.b.expanded(draw.shape, draw.dtype);
  return poisson(where(dispersion, standard_gamma(1 / dispersion) * dispersion, 1) * draw.a);
}

struct Argument {
  const char* name = nullptr;  // null if the distribution has only one
  const char* default_text = nullptr;
  Domain domain = Domain::any;
  const char* input = name;  // its name where it is an array
};

struct Distribution {
  const char* name;
  Value (*draw)(const Draw& draw);
  Argument a;
  Argument b;
  const char* alias = "";
};

// clang-format off
constexpr Distribution distributions[] = {
  {"uniform", draw_ordered_uniform, {"low", "0"}, {"high", "1"}, " uniform"},
  {"normal", draw_normal, {"loc", "0", Domain::any, "mu"}, {"scale", "1", Domain::positive, "sigma"}, " normal"},
  {"gamma", draw_gamma, {"alpha", "1", Domain::positive}, {"beta", "1", Domain::positive}},
  {"exponential", draw_exponential, {"lam", "1", Domain::positive}, {}},
  {"poisson", draw_poisson, {"lam", "1", Domain::not_negative}, {}},
  {"negative_binomial", draw_negative_binomial, {"k", "1", Domain::not_negative}, {"p", "1", Domain::probability}},
  {"generalized_negative_binomial", draw_generalized_negative_binomial,
   {"mu", "1", Domain::not_negative}, {"alpha", "1", Domain::not_negative}},
};
// clang-format on

void require_float(DType dtype) {
  require(is_float(dtype), "the draws must have a float type, not {}", dtype);
}

Value draw_with_numbers(const Distribution& row, const SampleParams& p, const TensorType& type) {
  require_float(type.dtype);
  const Draw draw{type.shape, drawing_type(type.dtype), {p.a, {}}, {p.b, {}}};
  Value draws = require_domain(row.draw(draw), draw.a, row.a.domain, row.a.name, ErrorKind::general);
  draws = require_domain(draws, draw.b, row.b.domain, row.b.name, ErrorKind::general);
  return cast(draws, type.dtype);
}

// MXNet quirk: parameters in arrays are not checked.
Value draw_with_arrays(const Distribution& row, const SampleParams& p, const Call& call) {
  const DType dtype =
      type_or(call.inferred_outputs.empty() ? p.dtype : call.inferred_outputs[0].dtype, DType::float32);
  require_float(dtype);
  Draw draw{p.after(call[0].shape()), drawing_type(dtype), {}, {}};
  const Shape spread = splice(Dims(draw.shape.size(), 1), 0, call[0].rank(), call[0].shape());
  for (size_t i = 0; i < call.size(); ++i) {
    (i == 0 ? draw.a : draw.b).array = reshape(cast(stop_gradient(call[i]), draw.dtype), spread);
  }
  return cast(row.draw(draw), dtype);
}

Definition<SampleParams> define_with_numbers(const Distribution& row, const std::string& names,
                                             const char* manner) {
  auto definition = define<SampleParams>(names, text("Draws from the {} distribution{}.", row.name, manner));
  definition.param(row.a.name, &SampleParams::a, row.a.default_text);
  if (row.b.name != nullptr) definition.param(row.b.name, &SampleParams::b, row.b.default_text);
  return definition;
}

void define_distribution(const Distribution& row) {
  auto plain = define_with_numbers(row, text("_random_{0} random_{0}{1}", row.name, row.alias), "");
  with_output(plain, DType::float32).lower([&row](const SampleParams& p, const Call& call) {
    return draw_with_numbers(row, p, output_of(p, call, DType::float32));
  });

  define_with_numbers(row, text("_random_{}_like", row.name), ", in an array's shape and type")
      .inputs("data")
      .infer(same_shape)
      .lower([&row](const SampleParams& p, const Value& x) { return draw_with_numbers(row, p, x.type()); });

  auto each =
      define<SampleParams>(text("_sample_{0} sample_{0}", row.name),
                           text("Draws from a {} distribution for each set of parameters.", row.name));
  row.b.name != nullptr ? each.inputs(row.a.input, row.b.input) : each.inputs(row.a.input);
  each.param("shape", &SampleParams::shape, "[]")
      .param("dtype", &SampleParams::dtype, "None")
      .infer([](Inference& node) {
        node.set_input(0, node.input(node.input_count() - 1).shape);
        node.set_input(node.input_count() - 1, node.input(0).shape);
      })
      .types([](const SampleParams& p, Inference& node) { state_type(p, node, DType::float32); })
      .lower([&row](const SampleParams& p, const Call& call) { return draw_with_arrays(row, p, call); });
}

const Registered distribution_operators = define_each(distributions, define_distribution);

// ---- Integers and classes

const Registered randint =
    with_output(define<SampleParams>("_random_randint _npi_random_randint random_randint",
                                     "Draws integers from [low, high).")
                    .param("low", &SampleParams::low)
                    .param("high", &SampleParams::high),
                DType::int32)
        .lower([](const SampleParams& p, const Call& call) {
          const auto [shape, dtype] = output_of(p, call, DType::int32);
          require(dtype == DType::int32 || dtype == DType::int64, "the draws must be int32 or int64, not {}",
                  dtype);
          Value draws = cast(uniform_integers(shape, p.low, p.high), dtype);
          if (p.low <= p.high) return draws;
          return guarded(draws, full_like(draws, 0), ErrorKind::general,
                         text("low is {}, which is above high, {}", p.low, p.high));
        });

Values draw_classes(const SampleParams& p, const Value& probabilities) {
  const Value classes = categorical(probabilities, p.after({}).elements());
  const Shape shape = legacy_shape(p.after(without_axis(classes.shape(), classes.rank() - 1)));
  Values results = {reshape(cast(classes, type_or(p.dtype, DType::int32)), shape)};
  if (p.get_prob) results.push_back(reshape(log(take_along_axis(probabilities, classes, -1)), shape));
  return results;
}

const Registered multinomial =
    define<SampleParams>(
        "_sample_multinomial sample_multinomial",
        "Draws classes by the probabilities on the last axis, and can give their logarithms.")
        .inputs("data")
        .param("shape", &SampleParams::shape, "[]")
        .param("get_prob", &SampleParams::get_prob, "0")
        .param("dtype", &SampleParams::dtype, "int32")
        .list_outputs([](const SampleParams& p) { return default_outputs(p.get_prob ? 2 : 1); })
        .types([](const SampleParams& p, Inference& node) {
          node.set_output(0, type_or(p.dtype, DType::int32));
          if (p.get_prob) node.set_output(1, node.input(0).dtype);
        })
        .lower(draw_classes);

const Registered unique_zipfian =
    define<SampleParams>("_sample_unique_zipfian",
                         "Draws rows of distinct, log-uniform classes, and counts the tries for each row.")
        .param("range_max", &SampleParams::high)
        .param("shape", &SampleParams::shape, "None")
        .outputs("output0", "output1")
        .types([](Inference& node) {
          for (const size_t i : {0, 1}) node.set_output(i, DType::int64);
        })
        .lower([](const SampleParams& p, const Call& call) {
          const Shape shape = p.shape ? p.after({}) : output_of(p, call, DType::int64).shape;
          require(shape.rank() == 2, "shape must have two axes, but is {}", shape);
          return distinct_log_uniform(shape[0], shape[1], p.high);
        });

const Registered shuffle = define("_shuffle _npi_shuffle shuffle", "Puts the first axis in random order.")
                               .inputs("data")
                               .infer(same_shape)
                               .lower([](const Value& x) { return take(x, permutation(x.dim(0)), 0); });

}  // namespace
}  // namespace ebb
