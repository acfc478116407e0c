// JAX exports a function as one XlaCallModule, whose attribute holds a StableHLO program.
#pragma once

#include "absl/status/status.h"
#include "graph/module.h"

namespace planish::stablehlo {

inline bool WrapsProgram(const OpDef& op) { return op.Is("XlaCallModule") && !op.Has(kOpaque); }

// Turns each such node into a call of a function of our ops. One that can't be translated stays,
// for TensorFlow to run, and says what it lacks. Only damage is an error.
absl::Status TranslateCalls(Module& module);

}  // namespace planish::stablehlo
