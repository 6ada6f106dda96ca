// The rows of tensor/scalar_functions.h, evaluated one element at a time.
#pragma once

#include <cstdint>

#include "tensor/scalar_functions.h"

namespace ebb::cpu {

// result[i] = function(a[i], b[i], c[i]). All three operands must be readable, even those that are not used.
void evaluate(Function function, const float* a, const float* b, const float* c, float* result,
              int64_t count);
void evaluate(Function function, const double* a, const double* b, const double* c, double* result,
              int64_t count);
// Arithmetic wraps. Functions with no exact integer form go through double.
void evaluate(Function function, const int64_t* a, const int64_t* b, const int64_t* c, int64_t* result,
              int64_t count);

}  // namespace ebb::cpu
