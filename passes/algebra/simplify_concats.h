// Flattens nested concatenations, and cancels joining against splitting.
//
//   %ab = ConcatV2(%a, %b, 1)
//   %y = ConcatV2(%ab, %c, 1)                %y = ConcatV2(%a, %b, %c, 1)
//   %parts = Split(0, %y) {num_split = 2}
//   %z = ConcatV2(%parts, %parts:1, 0)
//   return %z                                return %y
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> SimplifyConcats(Module& module, PassContext& context);

}  // namespace planish
