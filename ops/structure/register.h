// Ops that shape the graph and compute nothing.
#pragma once

#include "ops/op.h"

namespace planish {

void RegisterDiagnosticOps(OpTable& ops);
void RegisterCallOps(OpTable& ops);
void RegisterIdentityOps(OpTable& ops);
void RegisterSourceOps(OpTable& ops);

inline constexpr OpGroup kStructureOps[] = {
    RegisterDiagnosticOps,
    RegisterCallOps,
    RegisterIdentityOps,
    RegisterSourceOps,
};

}  // namespace planish
