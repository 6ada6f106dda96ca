#include "trace/expr.h"

#include "trace/tracer.h"

namespace ebb {

Expr::Expr(const Value& value) : inputs_{value} { expression_.append_input(0); }

Expr::Expr(double number) { expression_.append({Function::constant, {}, number}); }

Expr::Expr(Function function, std::initializer_list<const Expr*> operands) {
  size_t instructions = 1;
  size_t inputs = 0;
  for (const Expr* operand : operands) {
    instructions += operand->expression_.code.size();
    inputs += operand->inputs_.size();
  }
  // A formula too long for one Map is cut here: its operands are computed first.
  const bool fits = instructions <= Expression::most_instructions && inputs <= Expression::most_inputs;
  Instruction instruction{function};
  size_t slot = 0;
  for (const Expr* operand : operands) {
    instruction.operands[slot++] =
        fits || operand->inputs_.empty() ? absorb(*operand) : absorb(Value(*operand));
  }
  expression_.code.push_back(instruction);
}

Expr::Expr(const Expr& other) = default;
Expr::Expr(Expr&& other) noexcept = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr& Expr::operator=(Expr&& other) noexcept = default;
Expr::~Expr() = default;

uint8_t Expr::absorb(const Expr& operand) {
  std::array<uint8_t, Expression::most_inputs> loads{};
  for (size_t i = 0; i < operand.inputs_.size(); ++i) {
    const Value& input = operand.inputs_[i];
    size_t index = 0;
    while (index < inputs_.size() && !inputs_[index].is(input)) ++index;
    if (index == inputs_.size()) inputs_.push_back(input);
    loads[i] = expression_.append_input(index);
  }
  return expression_.append(operand.expression_, loads);
}

Expr::operator Value() const {
  if (expression_.code.size() == 1 && inputs_.size() == 1) return inputs_[0];
  return ebb::apply(primitive::Map{expression_}, inputs_);
}

#define EBB_ROW(name, ...) \
  Expr name(const Expr& a) { return {Function::name, {&a}}; }
EBB_UNARY_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
#define EBB_ROW(name, ...) \
  Expr name(const Expr& a, const Expr& b) { return {Function::name, {&a, &b}}; }
EBB_BINARY_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
#define EBB_ROW(name, ...) \
  Expr name(const Expr& a, const Expr& b, const Expr& c) { return {Function::name, {&a, &b, &c}}; }
EBB_TERNARY_FUNCTIONS(EBB_ROW)
#undef EBB_ROW

}  // namespace ebb
