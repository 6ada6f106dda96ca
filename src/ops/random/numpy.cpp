// The samplers of mx.np.random and mx.npx.random. Gradients reach the parameters that shift or scale a draw.
#include <limits>

#include "ops/guard.h"
#include "ops/random/distributions.h"

namespace ebb {
namespace {

// ---- Distributions of real parameters

struct DrawParams {
  // None stands for an input.
  std::optional<double> a = 0;
  std::optional<double> b = 0;
  std::optional<Dims> size;
  std::string ctx;
  DType dtype = DType::unknown;
  bool is_logit;

  DType type() const { return type_or(dtype, DType::float32); }
};

Names numbered_inputs(int count) {
  Names names;
  for (int i = 1; i <= count; ++i) names.push_back(text("input{}", i));
  return names;
}

Shape size_or(const std::optional<Dims>& size, const Shape& fallback) {
  if (!size) return fallback;
  require(Shape(*size).is_known(), "size {} is not a shape", *size);
  return *size;
}

// With `size_leads`, the size counts the draws for each set of parameters. Otherwise it is the whole shape.
Draw prepare(const DrawParams& p, const Call& call, bool size_leads) {
  Draw draw{{}, drawing_type(p.type()), {p.a.value_or(0), {}}, {p.b.value_or(0), {}}};
  if (!p.a) draw.a.array = cast(call.inputs.front(), draw.dtype);
  if (!p.b) draw.b.array = cast(call.inputs.back(), draw.dtype);
  Shape given;
  for (const Value& input : call.inputs) given = broadcast_shapes(given, input.shape());
  draw.shape = size_leads ? splice(given, 0, 0, size_or(p.size, {})) : size_or(p.size, given);
  require(broadcast_shapes(given, draw.shape) == draw.shape,
          "parameters of shape {} do not broadcast to size {}", given, draw.shape);
  return draw;
}

// Keeps a logarithm finite.
Expr above_zero(const Expr& x) { return maximum(x, std::numeric_limits<float>::min()); }

Value draw_logistic(const Draw& draw) {
  const Expr u = above_zero(draw.uniform());
  return log(u / (1 - u)) * draw.b + draw.a;
}

Value draw_gumbel(const Draw& draw) { return draw.a - log(above_zero(draw.exponential())) * draw.b; }
Value draw_exponential(const Draw& draw) { return draw.exponential() * draw.a; }
Value draw_rayleigh(const Draw& draw) { return sqrt(2 * draw.exponential()) * draw.a; }
Value draw_weibull(const Draw& draw) { return exp(log(above_zero(draw.exponential())) / draw.a); }
Value draw_pareto(const Draw& draw) { return expm1(draw.exponential() / draw.a); }
Value draw_power(const Draw& draw) { return exp(-draw.exponential() / draw.a); }

struct Argument {
  const char* name = nullptr;  // null if the distribution has only one
  Domain domain = Domain::any;
  const char* default_text = nullptr;
};

struct Distribution {
  const char* name;
  const char* meaning;
  Value (*draw)(const Draw& draw);
  Argument a;
  Argument b;
  bool takes_dtype = false;
  bool size_leads = false;
};

// clang-format off
constexpr Distribution distributions[] = {
  {"_npi_uniform", "uniform", draw_uniform, {"low"}, {"high"}, true},
  {"_npi_uniform_n", "uniform", draw_uniform, {"low"}, {"high"}, true, true},
  {"_npi_normal", "normal", draw_normal, {"loc"}, {"scale", Domain::not_negative}, true},
  {"_npi_normal_n", "normal", draw_normal, {"loc"}, {"scale", Domain::not_negative}, true, true},
  {"_npi_gamma", "gamma", draw_gamma, {"shape", Domain::positive}, {"scale", Domain::positive}, true},
  {"_npi_logistic", "logistic", draw_logistic, {"loc"}, {"scale", Domain::not_negative}},
  {"_npi_gumbel", "Gumbel", draw_gumbel, {"loc"}, {"scale", Domain::not_negative}},
  {"_npi_exponential", "exponential", draw_exponential, {"scale", Domain::not_negative, "1"}, {}},
  {"_npi_rayleigh", "Rayleigh", draw_rayleigh, {"scale", Domain::not_negative, "1"}, {}},
  {"_npi_weibull", "Weibull", draw_weibull, {"a", Domain::positive, "None"}, {}},
  {"_npi_pareto", "Pareto II", draw_pareto, {"a", Domain::positive, "None"}, {}},
  {"_npi_powerd", "power", draw_power, {"a", Domain::positive, "None"}, {}},
};
// clang-format on

void stated_type(const DrawParams& p, Inference& node) { node.set_output(0, p.type()); }

void define_distribution(const Distribution& row) {
  auto definition =
      define<DrawParams>(row.name, text("Draws from the {} distribution{}.", row.meaning,
                                        row.size_leads ? ", `size` times for each set of parameters" : ""));
  definition.inputs("input1").param(row.a.name, &DrawParams::a, row.a.default_text);
  if (row.b.name != nullptr) definition.inputs("input1", "input2").param(row.b.name, &DrawParams::b);
  definition.param("size", &DrawParams::size, "None").param("ctx", &DrawParams::ctx, "cpu");
  if (row.takes_dtype) definition.param("dtype", &DrawParams::dtype, "float32");
  definition.list_inputs([](const DrawParams& p) { return numbered_inputs(int{!p.a} + int{!p.b}); })
      .check([](const DrawParams& p) {
        require(is_float(p.type()), "dtype must be a float type, not {}", p.dtype);
      })
      .types(stated_type)
      .lower([&row](const DrawParams& p, const Call& call) {
        const Draw draw = prepare(p, call, row.size_leads);
        const Value draws =
            require_domain(row.draw(draw), draw.a, row.a.domain, row.a.name, ErrorKind::value);
        return cast(require_domain(draws, draw.b, row.b.domain, row.b.name, ErrorKind::value), p.type());
      });
}

const Registered distribution_operators = define_each(distributions, define_distribution);

const Registered bernoulli =
    define<DrawParams>("_npi_bernoulli",
                       "Draws 1 with a probability, which may be given as a logit, or else 0.")
        .inputs("input1")
        .param("prob", &DrawParams::a)
        .param("logit", &DrawParams::b)
        .param("size", &DrawParams::size, "None")
        .param("ctx", &DrawParams::ctx, "cpu")
        .param("dtype", &DrawParams::dtype, "float32")
        .param("is_logit", &DrawParams::is_logit)
        .list_inputs([](const DrawParams& p) { return numbered_inputs((p.is_logit ? p.b : p.a) ? 0 : 1); })
        .types(stated_type)
        .lower([](DrawParams p, const Call& call) {
          p.a = p.is_logit ? p.b : p.a;
          p.b = 0;
          const Draw draw = prepare(p, call, false);
          const Value draws = draw.uniform() < (p.is_logit ? sigmoid(draw.a) : draw.a);
          const Domain domain = p.is_logit ? Domain::any : Domain::probability;
          return cast(require_domain(draws, draw.a, domain, "prob", ErrorKind::value), p.type());
        });

// ---- Classes

struct ChoiceParams {
  std::optional<int64_t> a;
  std::optional<Dims> size;
  std::string ctx;
  bool replace;
  bool weighted;
};

Value draw_choice(const ChoiceParams& p, const Call& call) {
  const int64_t classes = p.a ? *p.a : call[0].dim(0);
  const Shape shape = size_or(p.size, {});
  const int64_t count = shape.elements();
  if (classes < 0 || (p.replace ? classes == 0 && count > 0 : classes < count)) {
    fail(ErrorKind::value, "{} items cannot be drawn from {} {} replacement", count, classes,
         p.replace ? "with" : "without");
  }
  if (!p.weighted) {
    return p.replace ? uniform_integers(shape, 0, classes)
                     : reshape(slice_axis(permutation(classes), 0, 0, count), shape);
  }
  const Value weights = cast(stop_gradient(call.inputs.back()), DType::float64);
  if (weights.shape() != Shape{classes}) {
    fail(ErrorKind::value, "{} items need as many probabilities, not shape {}", classes, weights.shape());
  }
  if (p.replace) return reshape(categorical(weights, count), shape);
  // The order in which the items arrive, if each does so at the rate of its weight.
  const Value arrivals = arg_sort(standard_exponential({classes}, DType::float64) / weights, 0, false);
  return reshape(slice_axis(arrivals, 0, 0, count), shape);
}

const Registered choice =
    define<ChoiceParams>("_npi_choice", "Draws positions below a, or along the first axis of an array.")
        .inputs("input1", "input2")
        .param("a", &ChoiceParams::a)
        .param("size", &ChoiceParams::size)
        .param("ctx", &ChoiceParams::ctx, "cpu")
        .param("replace", &ChoiceParams::replace, "1")
        .param("weighted", &ChoiceParams::weighted, "0")
        .list_inputs([](const ChoiceParams& p) { return numbered_inputs(int{!p.a} + int{p.weighted}); })
        .types(output_type_is<DType::int64>)
        .lower(draw_choice);

struct MultinomialParams {
  int64_t n;
  std::optional<Reals> pvals;  // or they are an input
  std::optional<Dims> size;
};

Value draw_counts(const MultinomialParams& p, const Call& call) {
  const Value given =
      !p.pvals ? cast(stop_gradient(call[0]), DType::float64)
               : literal({{std::ssize(*p.pvals)}, DType::float64}, {p.pvals->begin(), p.pvals->end()});
  require(given.rank() == 1, "the probabilities must be a vector, but have shape {}", given.shape());
  const Shape shape = splice(given.shape(), 0, 0, size_or(p.size, {}));
  if (shape.elements() == 0) return full(shape, 0, DType::int64);
  // Probabilities in float32 that add up to 1 may exceed it by their rounding.
  const double slack = !p.pvals && call[0].dtype() != DType::float64 ? 1e-6 : 1e-12;
  const Value probabilities =
      guarded(given, sum(slice_axis(given, 0, 0, given.dim(0) - 1), {0}) <= 1 + slack, ErrorKind::general,
              "the probabilities before the last add up to more than 1");
  return multinomial_counts(broadcast_to(probabilities, shape), p.n);
}

const Registered multinomial =
    define<MultinomialParams>("_npi_multinomial", "Counts how often each class comes up in n draws.")
        .inputs("a")
        .param("n", &MultinomialParams::n)
        .param("pvals", &MultinomialParams::pvals, "None")
        .param("size", &MultinomialParams::size, "None")
        .list_inputs([](const MultinomialParams& p) { return p.pvals ? Names() : Names{"a"}; })
        .check([](const MultinomialParams& p) { require(p.n >= 0, "n cannot be {}", p.n); })
        .types(output_type_is<DType::int64>)
        .lower(draw_counts);

}  // namespace
}  // namespace ebb
