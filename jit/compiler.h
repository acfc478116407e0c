// The cluster compiler: primitives to machine code, through LLVM.
#pragma once

#include <memory>

#include "jit/schedule/target.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish {

// For the host's CPU.
std::unique_ptr<ClusterCompiler> MakeJitCompiler();
// For a target whose instructions the host has.
std::unique_ptr<ClusterCompiler> MakeJitCompiler(jit::Target target);
// For the host's CPU. All that this makes share their packed weights.
std::unique_ptr<ClusterCompiler> MakeSharingJitCompiler();

}  // namespace planish
