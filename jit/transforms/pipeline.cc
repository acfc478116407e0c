#include "jit/transforms/pipeline.h"

#include <optional>
#include <utility>

#include "core/cancellation.h"
#include "core/status.h"
#include "jit/transforms/fusion.h"
#include "jit/transforms/reduction_split.h"
#include "jit/transforms/strips.h"

namespace planish::jit {

absl::StatusOr<ScheduledProgram> ScheduleProgram(const prim::Program& program,
                                                 CompileOptions options, const Target& target,
                                                 int threads, WeightCache& weights) {
  const bool may_recompute = options.level == JitLevel::kOn2;
  NestProgram fused = Fuse(program, {.may_recompute = may_recompute});
  if (may_recompute) FormStrips(fused, target, threads, options.shapes_vary);
  SplitLongReductions(fused, target);

  ScheduledProgram result{.buffers = std::move(fused.buffers), .guards = std::move(fused.guards)};
  for (LoopNest& nest : fused.nests) {
    Poll();
    Schedule schedule = ChooseSchedule(nest, target, options.shapes_vary);
    ScheduledNest scheduled{std::move(nest), std::move(schedule)};
    if (scheduled.nest.is_matmul) {
      ASSIGN_OR_RETURN(std::optional<ScheduledNest> packer,
                       PackRhs(scheduled, target, result.buffers, weights));
      if (packer) result.nests.push_back(*std::move(packer));
    }
    result.nests.push_back(std::move(scheduled));
  }
  return result;
}

}  // namespace planish::jit
