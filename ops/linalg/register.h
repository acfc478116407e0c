// Solvers and decompositions for batches of matrices.
#pragma once

#include "ops/op.h"

namespace planish {
namespace linalg {

void RegisterOrthogonalOps(OpTable& ops);
void RegisterSolveOps(OpTable& ops);
void RegisterTridiagonalOps(OpTable& ops);

}  // namespace linalg

inline constexpr OpGroup kLinalgOps[] = {
    linalg::RegisterOrthogonalOps,
    linalg::RegisterSolveOps,
    linalg::RegisterTridiagonalOps,
};

}  // namespace planish
