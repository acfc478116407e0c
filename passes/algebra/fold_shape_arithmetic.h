// Folds what is known of a shape that has unknown dimensions, and reads each of those from the
// first tensor that has it, so that CSE can merge the readers. For %x: float32[?,8]:
//
//   %r = Relu(%x)                          %r = Relu(%x)
//   %s = Shape(%r)                         %s = Shape(%x)
//   %rows = StridedSlice(%s, 0)            %rows = StridedSlice(%s, 0)
//   %columns = StridedSlice(%s, 1)         %columns = Const() {value = int32[]{8}}
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> FoldShapeArithmetic(Module& module, PassContext& context);

}  // namespace planish
