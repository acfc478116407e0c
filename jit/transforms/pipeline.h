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
                                                 WeightCache& weights);

}  // namespace planish::jit
