// Walks a StableHLO program from its main function, and translates each operation.
#pragma once

#include "frontends/stablehlo/ops/call.h"

namespace planish::stablehlo {

// Returns the results. A refusal names all that can't be translated.
Exprs ImportMain(const mlir::Program& program, Exprs arguments, Emitter& emitter);

}  // namespace planish::stablehlo
