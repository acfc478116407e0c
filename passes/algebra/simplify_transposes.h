// Composes transposes, cancels them across elementwise ops, and turns one that moves only axes of
// size 1 into a reshape.
//
//   %t = Transpose(%x, {0, 3, 1, 2})
//   %r = Relu(%t)                            %y = Relu(%x)
//   %y = Transpose(%r, {0, 2, 3, 1})
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> SimplifyTransposes(Module& module, PassContext& context);

}  // namespace planish
