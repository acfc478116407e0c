// Runs a decomposition's steps one after another.
#pragma once

#include "ops/decomposition/decomposition.h"

namespace planish {

// The results must have the dtypes and sizes of the op's outputs.
absl::StatusOr<Kernel> ExpansionKernel(Expansion expansion, const OpContext& op);

}  // namespace planish
