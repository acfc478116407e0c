// What several families of ops have in common.
#pragma once

#include "frontends/onnx/ops/call.h"

namespace planish::onnx {

// Counts negative indices from `size`.
Expr Wrapped(Expr indices, const Size& size);

Expr Softmax(Expr x, int64_t axis);
Expr LogSoftmax(Expr x, int64_t axis);
Expr Gelu(Expr x, bool by_tanh);

struct Normalized {
  Expr result;
  Expr mean;
  Expr inverse_deviation;
};
// Unless it `centers`, it divides by the root mean square.
Normalized Normalize(Expr x, DimSpan axes, double epsilon, bool centers = true);

// The weight of a sample at that distance, in Keys's cubic interpolation.
Expr CubicWeight(Expr distance, double a);

// (a - a_zero) times (b - b_zero) as int32, of bytes. The zero points may be none.
Expr MultiplyCodes(Expr a, Expr a_zero, Expr b, Expr b_zero);
// A scale or a zero point of each block along `axis`, for each element of `x`.
Expr SpreadBlocks(Expr parameter, Expr x, int axis, int64_t block);
// The scale and the zero point broadcast, and the latter may be none.
Expr Dequantize(Expr codes, Expr scale, Expr zero);
Expr Quantize(Expr x, Expr scale, Expr zero, DType dtype);

// Of images [batch, channels, ...] and filters [out, in, ...], by the call's attributes.
Expr Convolve(const Call& call, Expr x, Expr filters, Expr bias);

}  // namespace planish::onnx
