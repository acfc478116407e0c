// Conditionals and loops, and the containers that carry tensors through them.
#pragma once

#include "ops/op.h"

namespace planish {
namespace flow {

void RegisterDataflowOps(OpTable& ops);
void RegisterFunctionalOps(OpTable& ops);
void RegisterListCreationOps(OpTable& ops);
void RegisterListReadOps(OpTable& ops);
void RegisterListUpdateOps(OpTable& ops);
void RegisterOptionalOps(OpTable& ops);
void RegisterStackOps(OpTable& ops);
void RegisterTensorArrayOps(OpTable& ops);

}  // namespace flow

inline constexpr OpGroup kFlowOps[] = {
    flow::RegisterDataflowOps, flow::RegisterFunctionalOps,  flow::RegisterListCreationOps,
    flow::RegisterListReadOps, flow::RegisterListUpdateOps,  flow::RegisterOptionalOps,
    flow::RegisterStackOps,    flow::RegisterTensorArrayOps,
};

}  // namespace planish
