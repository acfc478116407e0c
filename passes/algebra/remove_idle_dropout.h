// Removes the random numbers of a dropout that keeps everything, as one does whose rate is pinned.
//
//   %u = RandomUniform(%shape)
//   %keep = GreaterEqual(%u, 0.0)              %keep = Fill(%shape, true)
#pragma once

#include "passes/pass.h"

namespace planish {

// Other passes then remove the product with ones.
absl::StatusOr<bool> RemoveIdleDropout(Module& module, PassContext& context);

}  // namespace planish
