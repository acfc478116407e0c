// Applies the identities of floats that may change the last bits. Multiplying by one flushes a
// denormal, for instance, and without it that is left to the next op that computes with the value.
//
//   %same = Mul(%x, 1.0)
//   %minus = Neg(%y)
//   %z = AddV2(%same, %minus)                %z = Sub(%x, %y)
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> SimplifyFloatArithmetic(Module& module, PassContext& context);

}  // namespace planish
