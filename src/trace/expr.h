// Pointwise arithmetic on values. A whole formula becomes one Map when it is converted to a Value.
#pragma once

#include "tensor/expression.h"
#include "trace/value.h"

namespace ebb {

// Operands broadcast as in NumPy and must have one element type; numbers take that type, so for an integer
// array `x * 0.5` multiplies by 0. Converting the same Expr twice computes it twice: store it in a Value.
class Expr {
 public:
  Expr(const Value& value);
  Expr(double number);
  Expr(Function function, std::initializer_list<const Expr*> operands);
  Expr(const Expr& other);
  Expr(Expr&& other) noexcept;
  Expr& operator=(const Expr& other);
  Expr& operator=(Expr&& other) noexcept;
  ~Expr();

  operator Value() const;

  // The arrays that the formula reads, each once.
  const Values& inputs() const { return inputs_; }

 private:
  // Appends an operand, and returns the instruction that holds its result.
  uint8_t absorb(const Expr& operand);

  Values inputs_;
  Expression expression_;
};

// One function for each row of the scalar table: exp(x), maximum(x, 0), where(mask, a, b), clamp(x, 0, 6).
// They hide the C library's functions of the same names, so write std::sqrt for a plain number.
#define EBB_ROW(name, ...) Expr name(const Expr& a);
EBB_UNARY_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
#define EBB_ROW(name, ...) Expr name(const Expr& a, const Expr& b);
EBB_BINARY_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
#define EBB_ROW(name, ...) Expr name(const Expr& a, const Expr& b, const Expr& c);
EBB_TERNARY_FUNCTIONS(EBB_ROW)
#undef EBB_ROW

inline Expr operator-(const Expr& a) { return negate(a); }
inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return subtract(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return multiply(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return divide(a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return less(a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return less(b, a); }
inline Expr operator<=(const Expr& a, const Expr& b) { return less_equal(a, b); }
inline Expr operator>=(const Expr& a, const Expr& b) { return less_equal(b, a); }
inline Expr square(const Expr& a) { return a * a; }

}  // namespace ebb
