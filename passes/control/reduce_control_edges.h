// Drops the control edges that other edges imply, and the NoOps that only pass one on.
//
//   %a = AssignVariableOp(%v, %x)              %a = AssignVariableOp(%v, %x)
//   %done = NoOp() after(%a)                   %r = ReadVariableOp(%v) after(%a)
//   %r = ReadVariableOp(%v) after(%done)       %y = Neg(%r)
//   %y = Neg(%r) after(%a)
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> ReduceControlEdges(Module& module, PassContext& context);

}  // namespace planish
