// Puts the channels of convolutional networks last. An op on NCHW becomes one on NHWC between
// transposes, and such transposes move down through other ops until they meet and cancel.
//
//   %t = Transpose(%x, {0, 3, 1, 2})         %p = Pad(%x, {0, h, w, 0})
//   %y = Pad(%t, {0, 0, h, w})               %y = Transpose(%p, {0, 3, 1, 2})
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> PropagateLayouts(Module& module, PassContext& context);

}  // namespace planish
