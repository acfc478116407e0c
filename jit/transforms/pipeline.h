// From primitives to nests that are ready to be emitted.
#pragma once

#include "absl/status/statusor.h"
#include "jit/schedule/schedule.h"
#include "jit/transforms/packing.h"
#include "primitives/program.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish::jit {

// Fuses, forms strips, splits long reductions, schedules and packs.
absl::StatusOr<ScheduledProgram> ScheduleProgram(const prim::Program& program,
                                                 const CompileOptions& options,
                                                 const Target& target, int threads,
                                                 WeightCache& weights, ThreadPool* pool = nullptr);

// For a program with free sizes. Strips and split reductions need constant ones, so it has neither.
absl::StatusOr<ScheduledProgram> ScheduleFreeProgram(const prim::Program& program,
                                                     const CompileOptions& options,
                                                     const Target& target, WeightCache& weights,
                                                     ThreadPool* pool = nullptr);

}  // namespace planish::jit
