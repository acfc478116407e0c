// Removes an Assert whose condition has been folded to true, as checks of shapes are once those
// are known. It would otherwise stay for its effect, and end a cluster.
//
//   %ok = Const() {value = bool[]{true}}
//   %check = Assert(%ok, %x)                   %check = NoOp() after(%ok, %x)
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> RemovePassedAsserts(Module& module, PassContext& context);

}  // namespace planish
