// Makes a function of each network whose shapes depend on data, such as one that scores the boxes
// that a detector found. A function is planned, and so compiled, for the shapes that it is called
// on.
#pragma once

#include "passes/pass.h"

namespace planish {

// Takes only connected nodes that lack nothing else to be compiled, and of which one reads weights.
absl::StatusOr<bool> DeferRegions(Module& module, PassContext& context);

}  // namespace planish
