// Removes nodes that only pass a tensor on, and control edges that order nothing.
//
//   %w = Const() {value = ...}
//   %read = Identity(%w)                 %w = Const() {value = ...}
//   %y = MatMul(%x, %read)               %y = MatMul(%x, %w)
//   %ready = NoOp() after(%read)         return %y
//   %out = Identity(%y) after(%ready)
//   return %out
#pragma once

#include "passes/pass.h"

namespace planish {

// An identity stays if it waits for something, or if it reads an opaque node, whose output may be a
// reference or one side of a Switch.
absl::StatusOr<bool> ForwardIdentities(Module& module, PassContext& context);

}  // namespace planish
