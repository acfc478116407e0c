// Multiplies fake-quantized operands as the 8-bit codes that they stand for.
//
//   %a = FakeQuantWithMinMaxArgs(%x)           %a = FakeQuantWithMinMaxArgs(%x)
//   %b = FakeQuantWithMinMaxArgs(%weights)     %y = _IntegerMatMul(%a, %codes, %zero_points,
//   %steps) %y = MatMul(%a, %b)
#pragma once

#include "passes/pass.h"

namespace planish {

// Weights are known by their values, so they may have been folded already. The new ops are fast
// only in compiled code, and TensorFlow has none of them.
absl::StatusOr<bool> UseIntegerProducts(Module& module, PassContext& context);

}  // namespace planish
