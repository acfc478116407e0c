// Variables, and the ops that read and write them.
#pragma once

#include "ops/op.h"

namespace planish {

void RegisterReferenceOps(OpTable& ops);
// The gathers run on the kernels of GatherV2 and GatherNd, so `ops` must stay where it is.
void RegisterVariableReadOps(OpTable& ops);
void RegisterVariableWriteOps(OpTable& ops);

inline constexpr OpGroup kStateOps[] = {
    RegisterReferenceOps,
    RegisterVariableReadOps,
    RegisterVariableWriteOps,
};

}  // namespace planish
