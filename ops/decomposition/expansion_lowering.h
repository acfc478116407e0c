// Lowers a decomposition by lowering each of its steps.
#pragma once

#include <vector>

#include "ops/decomposition/decomposition.h"

namespace planish {

std::vector<prim::Array> LowerExpansion(const Expansion& expansion, const LoweringContext& op);

}  // namespace planish
