// Ops that draw random numbers: for equal seeds, the very ones that TensorFlow draws.
#pragma once

#include "ops/op.h"

namespace planish {
namespace random {

void RegisterChoiceOps(OpTable& ops);
void RegisterDistributionOps(OpTable& ops);
void RegisterKeyOps(OpTable& ops);
void RegisterRejectionOps(OpTable& ops);
void RegisterSkipOps(OpTable& ops);

}  // namespace random

inline constexpr OpGroup kRandomOps[] = {
    random::RegisterChoiceOps,    random::RegisterDistributionOps, random::RegisterKeyOps,
    random::RegisterRejectionOps, random::RegisterSkipOps,
};

}  // namespace planish
