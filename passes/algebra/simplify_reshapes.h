// Makes a reshape's target constant, merges chains of Reshape, Squeeze and ExpandDims, and removes
// those that change nothing. For %x: float32[?,7,7]:
//
//   %wide = ExpandDims(%x, 3)
//   %batch = StridedSlice(Shape(%x), 0)
//   %flat = Reshape(%wide, Pack(%batch, -1))       %flat = Reshape(%x, {-1, 49})
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> SimplifyReshapes(Module& module, PassContext& context);

}  // namespace planish
