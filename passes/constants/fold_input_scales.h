// Moves a scale that comes before a convolution or matmul into its weights.
//
//   %scaled = RealDiv(%image, 255.0)
//   %y = Conv2D(%scaled, %w)                 %y = Conv2D(%image, %w_over_255)
#pragma once

#include "passes/pass.h"

namespace planish {

// A shift stays: multiplying first would lose the digits that it cancels, and padding would get it.
struct FoldInputScales {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // Larger weights are not scaled.
  int64_t max_bytes = INT64_MAX;
};

}  // namespace planish
