// Arithmetic on expressions, which broadcasts. A number takes the dtype of the other operand.
#pragma once

#include "frontends/emit/emitter.h"

namespace planish::emit {

// The first output of an op: Op("Tanh", {x}). It needs an input.
Expr Op(absl::string_view op, const Exprs& inputs, AttrMap attrs = {});

Expr Like(Expr x, double value);
Expr Cast(Expr x, DType dtype);
// 16-bit floats as float32, so that an op of several steps rounds once. None stays none.
Expr Widened(Expr x);
// Of the dtype: an infinity for floats.
Expr Lowest(Expr like);
Expr Highest(Expr like);

Expr operator-(Expr x);
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
// Integers are rounded towards zero.
Expr operator/(Expr a, Expr b);
Expr operator<(Expr a, Expr b);
Expr operator<=(Expr a, Expr b);
Expr Equal(Expr a, Expr b);
Expr operator&(Expr a, Expr b);
Expr operator|(Expr a, Expr b);
Expr Not(Expr x);

inline Expr operator+(Expr a, double b) { return a + Like(a, b); }
inline Expr operator-(Expr a, double b) { return a - Like(a, b); }
inline Expr operator*(Expr a, double b) { return b == 1 ? a : a * Like(a, b); }
inline Expr operator/(Expr a, double b) { return a / Like(a, b); }
inline Expr operator-(double a, Expr b) { return Like(b, a) - b; }
inline Expr operator<(Expr a, double b) { return a < Like(a, b); }
inline Expr operator<(double a, Expr b) { return Like(b, a) < b; }
inline Expr operator<=(Expr a, double b) { return a <= Like(a, b); }
inline Expr operator<=(double a, Expr b) { return Like(b, a) <= b; }
inline Expr Equal(Expr a, double b) { return Equal(a, Like(a, b)); }

// `b` may be none.
inline Expr AddIfAny(Expr a, Expr b) { return b ? a + b : a; }

Expr Select(Expr condition, Expr then, Expr otherwise);
Expr Max(Expr a, Expr b);
Expr Min(Expr a, Expr b);
inline Expr Clamp(Expr x, Expr low, Expr high) { return Min(Max(x, low), high); }
inline Expr Clamp(Expr x, double low, double high) { return Clamp(x, Like(x, low), Like(x, high)); }
// Past the width of the type, all bits are shifted out. Signed integers shift their sign in.
Expr ShiftLeft(Expr x, Expr bits);
Expr ShiftRight(Expr x, Expr bits);

// `op` is a reduction, such as "Sum".
Expr Reduce(absl::string_view op, Expr x, Expr axes, bool keeps_dims);
Expr Reduce(absl::string_view op, Expr x, DimSpan axes, bool keeps_dims = true);
// Of matrices, or of batches that broadcast.
Expr MatMul(Expr a, Expr b, bool transposes_a = false, bool transposes_b = false);

}  // namespace planish::emit
