#include "ops/random/distributions.h"

#include "ops/guard.h"

namespace ebb {

Value require_domain(const Value& draws, const Setting& setting, Domain domain, const char* name,
                     ErrorKind kind) {
  const double number = setting.number;
  const bool holds = domain == Domain::positive       ? number > 0
                     : domain == Domain::not_negative ? number >= 0
                                                      : number >= 0 && number <= 1;
  if (domain == Domain::any || (!setting.array && holds)) return draws;

  const char* demand = domain == Domain::positive       ? "be positive"
                       : domain == Domain::not_negative ? "not be negative"
                                                        : "be from 0 to 1";
  if (!setting.array) {
    return guarded(draws, full_like(draws, 0), kind, text("{} must {}, but is {}", name, demand, number));
  }
  const Value& x = setting.array;
  const Expr is_valid = domain == Domain::positive       ? x > 0
                        : domain == Domain::not_negative ? x >= 0
                                                         : (x >= 0) * (x <= 1);
  return guarded(draws, is_valid, kind, text("every element of {} must {}", name, demand));
}

Value draw_uniform(const Draw& draw) {
  const bool are_numbers = !draw.a.array && !draw.b.array;
  return draw.uniform() * (are_numbers ? Expr(draw.b.number - draw.a.number) : draw.b - draw.a) + draw.a;
}

Value draw_normal(const Draw& draw) { return standard_normal(draw.shape, draw.dtype) * draw.b + draw.a; }

Value draw_gamma(const Draw& draw) {
  return standard_gamma(draw.a.expanded(draw.shape, draw.dtype)) * draw.b;
}

}  // namespace ebb
