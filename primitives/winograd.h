// A 3x3 convolution with 16 multiplications for each 2x2 outputs, not 36: Winograd's F(2x2, 3x3).
//
// For a 4x4 square of inputs d and a filter g, the outputs are A ((G g G') * (B d B')) A', where *
// is elementwise. Summed over channels, each element of that is a matmul.
//
// With this tile an output reads only its own window. Larger ones save more, but cancel the inputs
// beside a window only up to rounding, so that a NaN or a huge value there spoils it.
#pragma once

#include <optional>

#include "primitives/builder.h"

namespace planish::prim {

// As Builder::Conv, for a float32 `filter` that is the constant `weights`. Nothing if it would not
// pay, or could differ from the direct sum by more than rounding.
std::optional<Array> ConvolveByWinograd(Builder& b, const Array& image, const Array& filter,
                                        const Tensor& weights, const Window& window,
                                        Precision precision);

}  // namespace planish::prim
