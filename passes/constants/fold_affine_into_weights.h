// Moves the scales that follow a convolution or matmul into its weights, and gathers the
// shifts into one BiasAdd.
//
//   %c = Conv2D(%x, %w)                  %c = Conv2D(%x, %w_times_scale)
//   %b = BiasAdd(%c, %bias)              %y = BiasAdd(%c, %bias_times_scale_plus_shift)
//   %m = Mul(%b, %scale)
//   %y = AddV2(%m, %shift)
#pragma once

#include "passes/pass.h"

namespace planish {

// Takes in inference batch norms, BiasAdd, and Mul, Add and Sub by a scalar or per-channel
// constant, for as long as nothing else reads the values in between. It changes rounding, but
// declines where a zero or an overflow would change what becomes of an infinity.
struct FoldAffineIntoWeights {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // Larger weights are not scaled.
  int64_t max_bytes = INT64_MAX;
};

}  // namespace planish
