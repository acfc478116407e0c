// Lets matmuls and convolutions read large weights in the type that they are stored in.
//
//   %w = Cast(%halves) {DstT = float32}
//   %y = MatMul(%x, %w)                      %y = BatchMatMulV3(%x, %halves) {Tout = float32}
//
//   %w = Dequantize(%codes, %min, %max)
//   %y = Conv2D(%x, %w)                      %y = _DecodingConv2D(%x, %codes) {values = [...]}
#pragma once

#include "passes/pass.h"

namespace planish {

// The scales of the weights' columns move after the product. Only for a graph that will be
// compiled, since a kernel would expand the weights on each run.
absl::StatusOr<bool> KeepWeightsNarrow(Module& module, PassContext& context);

}  // namespace planish
