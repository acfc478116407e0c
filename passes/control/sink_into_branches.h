// Makes what is constant before a Switch constant behind it, where it can be folded and packed.
//
//   %w = Const()                                   %w = Const()
//   %side = Switch(%w, %p)                         %side = Switch(%w, %p)
//   %y = MatMul(%x, %side:1)                       %pivot = Identity(%side:1)
//                                                  %inner = Const() after(%pivot)
//                                                  %y = MatMul(%x, %inner)
#pragma once

#include "passes/pass.h"

namespace planish {

// Besides constants, that goes for the Shape, Size and Rank of a tensor whose shape is known.
absl::StatusOr<bool> SinkIntoBranches(Module& module, PassContext& context);

}  // namespace planish
