// Exact matmuls and convolutions of 8-bit codes, on the dot instructions.
#pragma once

#include <optional>

#include "primitives/builder.h"

namespace planish::prim {

// Whole numbers, as `codes - zero_point`.
struct Coded {
  // int8 or uint8. A constant RHS is packed ahead, at one byte a code.
  Array codes;
  // int32: a scalar, or for an RHS one for each column. Nothing means 0.
  std::optional<Array> zero_point;
};

// As Builder::MatMul, in int32, which wraps.
Array IntegerMatMul(Builder& b, const Coded& lhs, const Coded& rhs);

// As Builder::Conv, in int32. An image that is padded needs a zero point that is one of its codes.
Array IntegerConv(Builder& b, const Coded& image, const Coded& filter, const Window& window);

// As Builder::MatMul, if both operands are conversions of 8-bit integers and the dots pay.
std::optional<Array> MultiplyBeforeConverting(Builder& b, const Array& lhs, const Array& rhs);

}  // namespace planish::prim
