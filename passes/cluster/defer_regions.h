// Makes a function of each network whose shapes are not known, such as one that scores the boxes
// that a detector found, or a decoder in a loop. It is compiled for the shapes that it is called
// on, or for free sizes.
#pragma once

#include "passes/pass.h"

namespace planish {

// Takes only connected nodes that lack nothing else to be compiled, and of which one reads weights.
// Their shape arithmetic and asserts go with them.
absl::StatusOr<bool> DeferRegions(Module& module, PassContext& context);

}  // namespace planish
