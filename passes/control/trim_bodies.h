// Removes the results of calls and conditionals that nothing reads, the arguments that their
// functions then ignore, and the variables of loops that only feed themselves.
//
//   %y = While(%i, %x, %log) {cond = @c, body = @b}        %y = While(%i, %x) {cond = @c, body =
//   @b} return %y:1                                            return %y:1
#pragma once

#include "passes/pass.h"

namespace planish {

// An effect behind what goes still happens, and in the same order.
absl::StatusOr<bool> TrimBodies(Module& module, PassContext& context);

}  // namespace planish
