// The circular and hyperbolic functions and their inverses, in terms of the primitives' few.
#pragma once

#include "primitives/builder.h"

namespace planish::trigonometry {

prim::Array Sin(prim::Builder& b, const prim::Array& x);
prim::Array Cos(prim::Builder& b, const prim::Array& x);
prim::Array Tan(prim::Builder& b, const prim::Array& x);
prim::Array Asin(prim::Builder& b, const prim::Array& x);
prim::Array Acos(prim::Builder& b, const prim::Array& x);
prim::Array Sinh(prim::Builder& b, const prim::Array& x);
prim::Array Cosh(prim::Builder& b, const prim::Array& x);
prim::Array Asinh(prim::Builder& b, const prim::Array& x);
prim::Array Acosh(prim::Builder& b, const prim::Array& x);
prim::Array Atanh(prim::Builder& b, const prim::Array& x);
prim::Array Atan2(prim::Builder& b, const prim::Array& y, const prim::Array& x);

}  // namespace planish::trigonometry
