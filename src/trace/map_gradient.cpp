// The derivatives of the scalar functions, and from them the gradient of a Map.
//
// A pointwise function scales each element's gradient by one number, so the gradient can be pushed from an
// input to the result like a tangent. The branch that where() does not take is then never multiplied by zero,
// and its infinities do no harm.
#include <bitset>
#include <numbers>

#include "base/error.h"
#include "base/function_ref.h"
#include "trace/arrays.h"
#include "trace/gradient.h"
#include "trace/pullbacks.h"

namespace ebb {
namespace {

constexpr int result_term = 3;

// What a derivative may read: the operands, and the result.
struct Terms {
  FunctionRef<Expr(int term)> get;

  Expr a() const { return get(0); }
  Expr b() const { return get(1); }
  Expr c() const { return get(2); }
  Expr y() const { return get(result_term); }
};

// The sum of 1 / (x + k)^2 over all k from 0, by reflection for x below one half.
Expr trigamma(const Expr& a) {
  const Expr x = maximum(a, 1 - a);
  const Expr far = 1 / (x + 3);
  const Expr tail = far * (1 + far * (0.5 + far * (1.0 / 6 - square(far) * (1.0 / 30 - square(far) / 42))));
  const Expr right = 1 / square(x) + 1 / square(x + 1) + 1 / square(x + 2) + tail;
  return where(a < 0.5, square(std::numbers::pi / sin(a * std::numbers::pi)) - right, right);
}

// The change in the result for a change `t` in operand `k`. Empty if there is none.
// NOLINTNEXTLINE(readability-function-cognitive-complexity): it is a table
std::optional<Expr> push(Function function, int k, const Expr& t, const Terms& v) {
  using F = Function;
  using std::numbers::inv_sqrtpi;
  // clang-format off
  switch (function) {
    case F::negate:     return -t;
    case F::abs:        return t * sign(v.a());
    case F::relu:       return where(v.y() > 0, t, v.y());  // 0, or NaN
    case F::sqrt:       return t / (2 * v.y());
    case F::cbrt:       return t / (3 * square(v.y()));
    case F::exp:        return t * v.y();
    case F::expm1:      return t * exp(v.a());
    case F::log:        return t / v.a();
    case F::log2:       return t / (v.a() * std::numbers::ln2);
    case F::log10:      return t / (v.a() * std::numbers::ln10);
    case F::log1p:      return t / (1 + v.a());
    case F::sigmoid:    return t * (v.y() * (1 - v.y()));
    case F::softplus:   return t * -expm1(-v.y());
    case F::sin:        return t * cos(v.a());
    case F::cos:        return t * -sin(v.a());
    case F::tan:        return t * (1 + square(v.y()));
    case F::asin:       return t / sqrt(1 - square(v.a()));
    case F::acos:       return -t / sqrt(1 - square(v.a()));
    case F::atan:       return t / (1 + square(v.a()));
    case F::sinh:       return t * cosh(v.a());
    case F::cosh:       return t * sinh(v.a());
    case F::tanh:       return t * (1 - square(v.y()));
    case F::asinh:      return t / sqrt(square(v.a()) + 1);
    case F::acosh:      return t / sqrt(square(v.a()) - 1);
    case F::atanh:      return t / (1 - square(v.a()));
    case F::erf:        return t * (exp(-square(v.a())) * (2 * inv_sqrtpi));
    case F::erfinv:     return t * (exp(square(v.y())) * (0.5 / inv_sqrtpi));
    case F::gamma:      return t * (v.y() * digamma(v.a()));
    case F::log_gamma:  return t * digamma(v.a());
    case F::digamma:    return t * trigamma(v.a());
    case F::add:        return t;
    case F::subtract:   return k == 0 ? t : -t;
    case F::multiply:   return t * (k == 0 ? v.b() : v.a());
    case F::divide:     return k == 0 ? t / v.b() : t * (-v.a() / square(v.b()));
    case F::modulo:     return k == 0 ? t : t * -floor(v.a() / v.b());
    case F::power:      return t * (k == 0 ? v.b() * power(v.a(), v.b() - 1) : v.y() * log(v.a()));
    case F::maximum:    return where(k == 0 ? v.a() >= v.b() : v.a() < v.b(), t, 0);
    case F::minimum:    return where(k == 0 ? v.a() <= v.b() : v.a() > v.b(), t, 0);
    case F::atan2:      return t * ((k == 0 ? v.b() : -v.a()) / (square(v.a()) + square(v.b())));
    case F::hypot:      return t * ((k == 0 ? v.a() : v.b()) / v.y());
    case F::leaky_relu: return k == 0 ? where(v.a() > 0, t, t * v.b()) : where(v.a() > 0, 0, t * v.a());
    case F::where:      if (k == 0) return std::nullopt;
                        return k == 1 ? where(v.a(), t, 0) : where(v.a(), 0, t);
    case F::clamp:      if (k == 0) return where(v.a() > v.c(), 0, where(v.a() < v.b(), 0, t));
                        return where(k == 1 ? v.a() < v.b() : v.a() > v.c(), t, 0);
    default:            return std::nullopt;  // steps and comparisons
  }
  // clang-format on
}

// Which terms push() reads, as bits, found by trying it once on numbers. -1 if the derivative is zero.
int terms_read(Function function, int k) {
  constexpr size_t functions = static_cast<size_t>(Function::clamp) + 1;
  static const auto table = [] {
    std::array<std::array<int, 3>, functions> bits{};
    for (size_t f = 0; f < functions; ++f) {
      for (int operand = 0; operand < operand_count(static_cast<Function>(f)); ++operand) {
        int& read = bits[f][operand];
        const auto note = [&](int term) {
          read |= 1 << term;
          return Expr(1);
        };
        if (!push(static_cast<Function>(f), operand, 1, {note})) read = -1;
      }
    }
    return bits;
  }();
  return table[static_cast<size_t>(function)][k];
}

// The instructions of an expression as formulas, each built when it is first asked for.
class Formulas {
 public:
  // With a `result`, the last instruction is that value.
  Formulas(const Expression& expression, std::span<const Value> inputs, const Value& result)
      : code_(expression.code), inputs_(inputs), built_(code_.size()) {
    if (result) built_.back() = result;
  }

  const Expr& at(size_t index) {
    std::optional<Expr>& formula = built_[index];
    if (!formula) formula = build(code_[index]);
    return *formula;
  }

 private:
  Expr build(const Instruction& instruction) {
    const auto operand = [&](int k) { return &at(instruction.operands[k]); };
    switch (operand_count(instruction.function)) {
      case 0:
        if (instruction.function == Function::constant) return instruction.constant;
        return inputs_[instruction.operands[0]];
      case 1:
        return {instruction.function, {operand(0)}};
      case 2:
        return {instruction.function, {operand(0), operand(1)}};
      default:
        return {instruction.function, {operand(0), operand(1), operand(2)}};
    }
  }

  std::span<const Instruction> code_;
  std::span<const Value> inputs_;
  std::vector<std::optional<Expr>> built_;
};

using Instructions = std::bitset<Expression::most_instructions>;

// The instructions that lie on a differentiable path from this input to the result.
Instructions path_from(const Expression& expression, size_t input) {
  const auto& code = expression.code;
  const auto for_operands = [&](size_t index, const auto& action) {
    for (int k = 0; k < operand_count(code[index].function); ++k) {
      if (terms_read(code[index].function, k) >= 0) action(code[index].operands[k]);
    }
  };
  Instructions varies;
  for (size_t i = 0; i < code.size(); ++i) {
    varies[i] = code[i].function == Function::input && code[i].operands[0] == input;
    for_operands(i, [&](size_t operand) { varies[i] = varies[i] || varies[operand]; });
  }
  Instructions matters;
  matters.set(code.size() - 1);
  for (size_t i = code.size(); i-- > 0;) {
    if (matters[i]) for_operands(i, [&](size_t operand) { matters.set(operand); });
  }
  return varies & matters;
}

// Adds the instructions whose values the derivatives along `path` read.
void note_reads(const Expression& expression, const Instructions& path, Instructions& read) {
  for (size_t i = 0; i < expression.code.size(); ++i) {
    const Instruction& instruction = expression.code[i];
    for (int k = 0; path[i] && k < operand_count(instruction.function); ++k) {
      const int terms = path[instruction.operands[k]] ? terms_read(instruction.function, k) : -1;
      for (int term = 0; terms > 0 && term <= result_term; ++term) {
        if ((terms >> term & 1) != 0) read.set(term == result_term ? i : instruction.operands[term]);
      }
    }
  }
}

Value push_through(const Expression& expression, const Instructions& path, const Value& gradient,
                   Formulas& formulas) {
  std::vector<std::optional<Expr>> tangents(expression.code.size());
  for (size_t i = 0; i < tangents.size(); ++i) {
    if (!path[i]) continue;
    const Instruction& instruction = expression.code[i];
    std::optional<Expr>& total = tangents[i];
    if (instruction.function == Function::input) total = gradient;
    const auto term = [&](int which) {
      return formulas.at(which == result_term ? i : instruction.operands[which]);
    };
    for (int k = 0; k < operand_count(instruction.function); ++k) {
      const std::optional<Expr>& tangent = tangents[instruction.operands[k]];
      const auto change = tangent ? push(instruction.function, k, *tangent, {term}) : std::nullopt;
      if (change) total = total ? *total + *change : *change;
    }
  }
  const std::optional<Expr>& result = tangents.back();
  return result ? Value(*result) : Value();
}

}  // namespace

Value evaluate(const Expression& expression, std::span<const Value> inputs) {
  return Formulas(expression, inputs, {}).at(expression.code.size() - 1);
}

Values with_map_gradient(const Expression& expression, std::span<const Value> inputs, const Value& output) {
  const auto& code = expression.code;
  Values linked;
  SmallVector<Shape, 2> shapes;
  Instructions read;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const Instructions path = inputs[input].edge() ? path_from(expression, input) : Instructions();
    linked.push_back(path.any() ? inputs[input] : Value());
    shapes.push_back(inputs[input].shape());
    note_reads(expression, path, read);
  }
  // The inputs, then the result. Whatever else a derivative reads is computed again from the inputs.
  Values saved(inputs.size() + 1);
  if (read[code.size() - 1]) saved.back() = output;
  for (size_t i = code.size() - 1; i-- > 0;) {
    if (!read[i]) continue;
    if (code[i].function == Function::input) saved[code[i].operands[0]] = inputs[code[i].operands[0]];
    for (int k = 0; k < operand_count(code[i].function); ++k) read.set(code[i].operands[k]);
  }
  return with_gradient(linked, {&output, 1}, saved, [expression, shapes](const Backward& backward) {
    Formulas formulas(expression, backward.saved, backward.saved.back());
    Values gradients(shapes.size());
    for (size_t input = 0; input < shapes.size(); ++input) {
      if (!backward.wants(input)) continue;
      const Value whole =
          push_through(expression, path_from(expression, input), backward.gradient(), formulas);
      gradients[input] = sum_to(whole, shapes[input]);
    }
    return gradients;
  });
}

}  // namespace ebb
