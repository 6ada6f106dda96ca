#include "trace/expr.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "cpu/device.h"
#include "trace/arrays.h"
#include "trace/tracer.h"

namespace ebb {
namespace {

TEST(Expr, AFormulaTooLongForOneMapIsCutIntoSeveral) {
  const EagerTracer tracer(cpu_device());
  Expr total = 0.0;
  for (int term = 1; term <= 100; ++term) total = total + full({1}, term, DType::float32) * term;
  EXPECT_EQ(*Value(total).tensor().as<float>(), 338350);
}

TEST(Expr, RefusesOperandsOfDifferentTypes) {
  const TypeTracer tracer;
  EXPECT_THROW(Value(full({2}, 1, DType::float32) + full({2}, 1, DType::int32)), Error);
}

}  // namespace
}  // namespace ebb
