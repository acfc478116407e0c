// Convolutions and poolings of any rank, over images [batch, ..., channels].
#pragma once

#include "frontends/emit/arrays.h"

namespace planish::emit {

// Each list has an entry for each axis between the batch and the channels.
struct Window {
  // Fails if they differ in length, or a number is not positive.
  Window(Dims kernel, Dims strides, Dims dilations, Margins margins);

  int rank() const { return static_cast<int>(kernel.size()); }
  // From its first tap to its last.
  int64_t Extent(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  bool is_dilated() const { return Product(dilations) != 1; }
  // With zeros if there is no `filler`.
  Expr Padded(Expr image, Expr filler = {}) const;

  Dims kernel;
  Dims strides;
  Dims dilations;
  Margins margins;
};

// What each tap of the window sees, in row-major order.
Exprs Taps(Expr image, const Window& window, Expr filler = {});

// `filters` is [..., inputs of a group, outputs].
Expr Convolve(Expr image, Expr filters, const Window& window, int64_t groups);
// The gradient of that with respect to its image, which has `groups` times the filters' inputs.
// Without margins, the result has just the size that the windows cover.
Expr ConvolveTransposed(Expr x, Expr filters, const Window& window, int64_t groups);

Expr MaxPool(Expr image, const Window& window);
Expr SumPool(Expr image, const Window& window);

}  // namespace planish::emit
