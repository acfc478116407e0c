// Applies the identities of arithmetic and logic that keep every bit. For integers:
//
//   %same = Mul(%x, 1)
//   %less = Less(%same, %y)
//   %z = LogicalNot(%less)                   %z = GreaterEqual(%x, %y)
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> SimplifyAlgebra(Module& module, PassContext& context);

}  // namespace planish
