// The steps that all forms of attention share. Operands by head are [batch, heads, length, depth].
#pragma once

#include "frontends/onnx/ops/call.h"

namespace planish::onnx {

// From and to [batch, length, heads * depth].
Expr SplitHeads(Expr x, const Size& heads);
Expr JoinHeads(Expr x);

// `past` may be none.
inline Expr AfterPast(Expr past, Expr x) { return past ? Concat({past, x}, 2) : x; }

// Neighbouring heads of `a` may share one of `b`.
Expr MultiplyByHead(Expr a, Expr b, bool transposes_b);

// By the attributes `scale`, which gives at least a float32, and `softcap`.
Expr ScaleOf(const Call& call, Expr queries);
Expr SoftCapped(const Call& call, Expr scores);

// Rotates the first pairs of each head. The tables are [batch, length, pairs].
Expr Rotate(Expr x, Expr cosines, Expr sines, bool is_interleaved);

}  // namespace planish::onnx
