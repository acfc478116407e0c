// The listings of a cluster. Both functions do nothing unless the options ask for a dump.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "jit/schedule/schedule.h"
#include "jit/schedule/target.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish::jit {

absl::Status DumpPrimitives(const prim::Program& program, const CompileOptions& options);

// The nests, their LLVM IR and their assembly. It generates the code again, so it needs nothing
// from a cache. Where there may be several targets, `target_name` tells their listings apart.
absl::Status DumpCode(const ScheduledProgram& program, const Target& target,
                      const CompileOptions& options, absl::string_view target_name = "");

}  // namespace planish::jit
