// Lowers a whole graph once, for all sizes of its free dimensions.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/free_type.h"
#include "ops/lower.h"

namespace planish {

struct FreeProgram {
  prim::Program program;
  std::vector<FreeType> results;
};

// Whether every op is of a kind that LowerFreeGraph can take.
bool HasOnlyFreeLowerings(const Graph& graph);

// Shapes come from the parameters' alone, and shape arithmetic is followed through the primitives.
// An Assert becomes a guard. Fails, naming it, at the first node that needs a constant where a size
// is free, or that can't be compiled at all.
absl::StatusOr<FreeProgram> LowerFreeGraph(const Graph& graph,
                                           absl::Span<const FreeType> parameters, JitLevel level,
                                           const ArithmeticChooser& arithmetic_of = {});

}  // namespace planish
