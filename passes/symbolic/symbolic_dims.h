// How ops pass unknown dimensions from their inputs to their outputs.
#pragma once

#include <vector>

#include "graph/inference.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {

using SymbolicInputs = absl::Span<const SymbolicValue* const>;

// Whether DeriveDims knows the node's op.
bool PassesOnDims(const Node& node);

// The dimensions of each output, or no list at all. The shape rule must accept `operands`, which
// hold what is constant of `inputs`. An entry that is negative is as good as unknown.
std::vector<PartialSizes> DeriveDims(const Node& node, const OperandList& operands,
                                     SymbolicInputs inputs);

}  // namespace planish
