// Identities that are exact for integers, and hold for floats but for the last bits: the sign of a
// NaN, and whether a denormal is flushed here or by the next op that computes with it.
#pragma once

#include <vector>

#include "passes/rewrite/rewriter.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {

// For roots whose type `applies` accepts: neutral operands, negated operands, and reductions that
// combine nothing.
std::vector<Rule> ArithmeticRules(bool (*applies)(DType), SymbolicShapes& shapes);

// Whether a root that broadcasts `other` against `kept` gives the shape of `kept` and can't fail,
// and the work behind `other` can be skipped.
bool DropOperand(Value* other, Value* kept, Rewrite& rewrite, SymbolicShapes& shapes);

}  // namespace planish
