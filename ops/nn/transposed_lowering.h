// Transposed convolution in primitives.
#pragma once

#include <optional>

#include "ops/nn/convolution_geometry.h"
#include "primitives/builder.h"

namespace planish {

// The gradient of `conv`'s image from that of its output, both with their channels last. Nothing if
// the builder has been told to refuse.
std::optional<prim::Array> LowerTransposedConvolution(prim::Builder& builder,
                                                      const Convolution& conv,
                                                      const prim::Array& gradient,
                                                      const prim::Array& filter);

}  // namespace planish
