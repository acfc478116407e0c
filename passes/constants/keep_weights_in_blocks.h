// Lets a matmul read weights that have a scale and a zero point for each block of K, as codes.
//
//   %w = Reshape(Mul(Sub(Cast(%codes), %zero_points), %scales))
//   %y = MatMul(%x, %w)                      %y = _BlockMatMul(%x, %words, %scales, %zero_points)
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> KeepWeightsInBlocks(Module& module, PassContext& context);

}  // namespace planish
