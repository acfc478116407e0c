// Multiplies all the steps of a sequence by their weights at once, which reads the weights once.
//
//   %steps = Unpack(%x)
//   %a = MatMul(%steps:0, %w)      ==>      %a, %b = Unpack(BatchMatMulV2(%x, %w))
//   %b = MatMul(%steps:1, %w)
//
// This lifts the input projection out of an unrolled recurrent layer.
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> BatchProducts(Module& module, PassContext& context);

}  // namespace planish
