// Fills the vectors of a convolution that has only a few outputs.
//
// It computes several neighbouring positions as one, whose filter holds a shifted copy of the
// weights for each and zeros around them. Where the filter is long, the zeros cost little.
#pragma once

#include <optional>

#include "primitives/builder.h"

namespace planish::prim {

// As Builder::Conv, for float32 `weights` of dims `filter`. Nothing if it would not pay.
std::optional<Array> ConvolveWidened(Builder& b, const Array& image, const Tensor& weights,
                                     DimSpan filter, const Window& window);

}  // namespace planish::prim
