// What shape arithmetic does to each element of its small integer tensors.
#pragma once

#include "passes/symbolic/symbolic_dims.h"

namespace planish {

// Whether DeriveElements knows the op.
bool IsShapeArithmetic(const OpDef& op);
// Whether the node's op and types are those of shape arithmetic.
bool MayFollowElements(const Node& node);

// Sets the elements of `outputs`, which have their dimensions, if the node certainly succeeds.
void DeriveElements(const Module& module, const NodeEvaluator& evaluator, const Node& node,
                    SymbolicInputs inputs, absl::Span<SymbolicValue> outputs);

}  // namespace planish
