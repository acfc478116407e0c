// The lowering that convolutions of 8-bit codes share.
#pragma once

#include "ops/nn/window.h"
#include "ops/op.h"
#include "primitives/integer_products.h"

namespace planish::quantized {

// Gives the int32 results of an op whose first two inputs are these factors.
using CodedProduct = prim::Array (*)(const LoweringContext&, const prim::Coded&,
                                     const prim::Coded&);

// For an op that has Conv2D's first two inputs and its attributes, in NHWC.
prim::Array ConvolveCodes(const LoweringContext& op, const prim::Coded& image,
                          const prim::Coded& filter);
WindowGeometry GeometryOf(const OpContext& op);

}  // namespace planish::quantized
