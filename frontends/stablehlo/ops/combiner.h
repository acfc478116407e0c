// Recognises the regions that say how a reduction or a scatter combines two elements.
#pragma once

#include "formats/mlir/program.h"

namespace planish::stablehlo {

enum class Combiner { kSum, kProd, kMax, kMin, kReplace, kOther };

Combiner CombinerOf(const mlir::Region& region);

// For the first four: that of our reduction.
const char* NameOf(Combiner combiner);

}  // namespace planish::stablehlo
