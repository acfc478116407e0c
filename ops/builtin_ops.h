// The ops that Planish ships.
#pragma once

#include "ops/op.h"

namespace planish {

// For a program with ops of its own. The table must not move afterwards.
void AddBuiltinOps(OpTable& ops);

const OpTable& BuiltinOpTable();
inline const OpRegistry& BuiltinOps() { return BuiltinOpTable().registry(); }

}  // namespace planish
