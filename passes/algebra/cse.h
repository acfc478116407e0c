// Common subexpression elimination: of nodes that must give the same result, the first stays.
//
//   %a = Mul(%x, %y)
//   %b = Mul(%y, %x)                     %a = Mul(%x, %y) from(a, b)
//   %c = Sub(%a, %b)                     %c = Sub(%a, %a)
#pragma once

#include "passes/pass.h"

namespace planish {

// Two nodes match if their op, their attributes bit for bit, their inputs and the sets of their
// control inputs do. Placeholders and nodes with effects never match.
absl::StatusOr<bool> EliminateCommonSubexpressions(Module& module, PassContext& context);

}  // namespace planish
