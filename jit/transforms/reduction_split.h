// Cuts a nest with a long reduction into several with shorter ones.
//
//   y = f(sum over all k)    ==>    t = sum over the first k
//                                   y = f(t + sum over the rest)
//
// A tile keeps its accumulators for the whole reduction. So only this bounds the size of a matmul's
// panels, and the time until a run can be stopped.
#pragma once

#include "jit/ir/loop_nest.h"
#include "jit/schedule/target.h"

namespace planish::jit {

void SplitLongReductions(NestProgram& program, const Target& target);

}  // namespace planish::jit
