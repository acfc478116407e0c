// Fused cells and layers of recurrent networks.
#pragma once

#include "ops/op.h"

namespace planish {

void RegisterBlockCellOps(OpTable& ops);
void RegisterCudnnOps(OpTable& ops);

inline constexpr OpGroup kRnnOps[] = {
    RegisterBlockCellOps,
    RegisterCudnnOps,
};

}  // namespace planish
