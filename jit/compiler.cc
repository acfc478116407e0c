#include "jit/compiler.h"

#include <utility>
#include <vector>

#include "core/status.h"
#include "jit/codegen/dump.h"
#include "jit/exec/executable.h"
#include "jit/exec/executable_memory.h"
#include "jit/exec/free_launch_list.h"
#include "jit/exec/perf_map.h"
#include "jit/kernel_cache.h"
#include "jit/transforms/pipeline.h"

namespace planish {
namespace jit {
namespace {

class JitCompiler : public ClusterCompiler {
 public:
  JitCompiler(Target target, std::shared_ptr<WeightCache> weights)
      : kernels_(std::move(target)), weights_(std::move(weights)) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override {
    if (!CanMakeMemoryExecutable()) return nullptr;
    RETURN_IF_ERROR(DumpPrimitives(program, options));
    ASSIGN_OR_RETURN(
        const ScheduledProgram scheduled,
        ScheduleProgram(program, options, kernels_.target(), pool.threads(), *weights_, &pool));
    RETURN_IF_ERROR(DumpCode(scheduled, kernels_.target(), options));
    ASSIGN_OR_RETURN(std::vector<NestCode> kernels,
                     kernels_.Get(scheduled.nests, pool, options.code_store));
    LaunchList list = ListLaunches(scheduled);
    RETURN_IF_ERROR(NameForPerf(list.launches, kernels, options.describe_source));
    return MakeExecutable(std::move(list), std::move(kernels), pool.threads());
  }

  absl::StatusOr<std::unique_ptr<FreeCluster>> CompileFree(const prim::Program& program,
                                                           const CompileOptions& options,
                                                           ThreadPool& pool) override {
    if (!CanMakeMemoryExecutable()) return nullptr;
    ASSIGN_OR_RETURN(const ScheduledProgram scheduled,
                     ScheduleFreeProgram(program, options, kernels_.target(), *weights_, &pool));
    ASSIGN_OR_RETURN(std::vector<NestCode> kernels,
                     kernels_.Get(scheduled.nests, pool, options.code_store));
    FreeLaunchList list = ListFreeLaunches(scheduled);
    RETURN_IF_ERROR(NameForPerf(list.list.launches, kernels, options.describe_source));
    return MakeFreeCluster(std::move(list), std::move(kernels), pool.threads());
  }

  Precision PrecisionFor(Precision precision) const override {
    const bool has_bfloat16 = kernels_.target().Accumulates(prim::Opcode::kDotBFloat16);
    return has_bfloat16 ? precision : ClusterCompiler::PrecisionFor(precision);
  }

 private:
  KernelCache kernels_;
  const std::shared_ptr<WeightCache> weights_;
};

}  // namespace
}  // namespace jit

std::unique_ptr<ClusterCompiler> MakeJitCompiler() { return MakeJitCompiler(jit::HostTarget()); }

std::unique_ptr<ClusterCompiler> MakeJitCompiler(jit::Target target) {
  return std::make_unique<jit::JitCompiler>(std::move(target),
                                            std::make_shared<jit::WeightCache>());
}

std::unique_ptr<ClusterCompiler> MakeSharingJitCompiler() {
  return std::make_unique<jit::JitCompiler>(jit::HostTarget(), jit::WeightCache::OfProcess());
}

}  // namespace planish
