// One scheduled loop nest as one LLVM function.
#pragma once

#include <string>

#include "jit/ir/loop_nest.h"
#include "jit/schedule/schedule.h"
#include "llvm/IR/Module.h"

namespace planish::jit {

// Adds a function of type NestFunction. It holds no address: all memory arrives as arguments.
void EmitNest(const ScheduledNest& code, const Target& target, const std::string& name,
              llvm::Module& module);

}  // namespace planish::jit
