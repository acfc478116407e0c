// Elementary functions of float32 and float64 vectors, without branches or tables. Each is within a
// few ULPs, and right for NaN, infinity and signed zero. Denormals count as zero, as in every
// kernel.
#pragma once

#include "jit/codegen/vector.h"

namespace planish::jit {

Vector Exp(Vector x);
Vector Expm1(Vector x);
Vector Log(Vector x);
Vector Log1p(Vector x);
Vector Tanh(Vector x);
Vector Logistic(Vector x);
// See prim::Opcode for their limits.
Vector Atan(Vector x);
Vector Remainder(Vector x, Vector y);
Vector Sin(Vector x);
Vector Cos(Vector x);
Vector Erf(Vector x);
Vector Erfc(Vector x);
Vector CoarseErfc(Vector x);

}  // namespace planish::jit
