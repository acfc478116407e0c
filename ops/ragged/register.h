// Ops on ragged tensors, whose rows differ in length.
#pragma once

#include "ops/op.h"

namespace planish {
namespace ragged {

void RegisterConversionOps(OpTable& ops);
void RegisterCrossOps(OpTable& ops);
void RegisterGatherOps(OpTable& ops);
void RegisterRowOps(OpTable& ops);
void RegisterVariantOps(OpTable& ops);

}  // namespace ragged

inline constexpr OpGroup kRaggedOps[] = {
    ragged::RegisterConversionOps, ragged::RegisterCrossOps,   ragged::RegisterGatherOps,
    ragged::RegisterRowOps,        ragged::RegisterVariantOps,
};

}  // namespace planish
