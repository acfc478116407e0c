#include "jit/transforms/pipeline.h"

#include <utility>

#include "core/status.h"
#include "jit/ir/verifier.h"
#include "jit/schedule/variants.h"
#include "jit/schedule/verifier.h"
#include "jit/transforms/fusion.h"
#include "jit/transforms/reduction_split.h"
#include "jit/transforms/strips.h"
#include "primitives/verifier.h"

namespace planish::jit {

absl::StatusOr<ScheduledProgram> ScheduleProgram(const prim::Program& program,
                                                 const CompileOptions& options,
                                                 const Target& target, int threads,
                                                 WeightCache& weights, ThreadPool* pool) {
  const auto verify_after = [&](absl::string_view stage, const auto& result) {
    return options.verifies ? WithContext(Verify(result), "after ", stage) : absl::OkStatus();
  };
  RETURN_IF_ERROR(verify_after("lowering", program));

  const bool may_recompute = options.level == JitLevel::kOn2;
  NestProgram nests = Fuse(program, {.may_recompute = may_recompute});
  RETURN_IF_ERROR(verify_after("fusion", nests));
  if (may_recompute) {
    FormStrips(nests, target, threads, options.shapes_vary);
    RETURN_IF_ERROR(verify_after("forming strips", nests));
  }
  SplitLongReductions(nests, target);
  RETURN_IF_ERROR(verify_after("splitting reductions", nests));

  ScheduledProgram scheduled = ChooseSchedules(std::move(nests), target, options.shapes_vary);
  RETURN_IF_ERROR(verify_after("scheduling", scheduled));
  RETURN_IF_ERROR(PackMatMuls(scheduled, target, weights, pool));
  RETURN_IF_ERROR(verify_after("packing", scheduled));
  return scheduled;
}

absl::StatusOr<ScheduledProgram> ScheduleFreeProgram(const prim::Program& program,
                                                     const CompileOptions& options,
                                                     const Target& target, WeightCache& weights,
                                                     ThreadPool* pool) {
  if (options.verifies) RETURN_IF_ERROR(WithContext(Verify(program), "after lowering"));
  NestProgram nests = Fuse(program, {.may_recompute = options.level == JitLevel::kOn2});
  if (options.verifies) RETURN_IF_ERROR(WithContext(Verify(nests), "after fusion"));
  ScheduledProgram scheduled = ChooseVariants(std::move(nests), target);
  RETURN_IF_ERROR(PackMatMuls(scheduled, target, weights, pool));
  return scheduled;
}

}  // namespace planish::jit
