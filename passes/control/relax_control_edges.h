// Drops the control edges that neither order effects nor make anything run. Freezing leaves many:
// TensorFlow ties each read of a variable, and each call that holds one, to its function's results.
//
//   %m = MatMul(%x, %w)                   %m = MatMul(%x, %w)
//   %done = NoOp() after(%m)              %y = Identity(%m)
//   %y = Identity(%m) after(%done)
#pragma once

#include "passes/pass.h"

namespace planish {

// An edge stays if its source has an effect, may be dead, or would otherwise not run, and if an
// effect may depend on its source's success. The main graph's targets stay.
absl::StatusOr<bool> RelaxControlEdges(Module& module, PassContext& context);

}  // namespace planish
