#include "runtime/as_written.h"

#include "core/float_mode.h"
#include "core/status.h"
#include "ops/lower.h"
#include "passes/pipeline.h"
#include "runtime/exec/graph_runner.h"
#include "runtime/exec/kernel_evaluator.h"
#include "runtime/runnable.h"

namespace planish {

absl::StatusOr<std::vector<Tensor>> RunAsWritten(Module module, const Selection& selection,
                                                 absl::Span<const Tensor> feeds,
                                                 const RunContext& context) {
  const OptimizerOptions as_written{.opt_level = OptLevel::kL0};
  RETURN_IF_ERROR(
      OptimizeForSession(module, selection, {as_written, KernelEvaluator(), LoweringOracle()})
          .status());
  RETURN_IF_ERROR(CheckRunnable(module));
  for (size_t i = 0; i < feeds.size(); ++i) {
    const DType wanted = module.main.parameters()[i]->output()->dtype();
    if (wanted == feeds[i].dtype() || wanted == DType::kUnknown) continue;
    return InvalidArgument("'", selection.feeds[i], "' takes ", DTypeName(wanted), ", not ",
                           DTypeName(feeds[i].dtype()));
  }
  const ScopedKernelFloatMode float_mode;
  std::vector<Tensor> fetches(selection.fetches.size());
  RETURN_IF_ERROR(ModuleRunner(module).main().Call(PointersTo(feeds),
                                                   PointersTo(absl::MakeSpan(fetches)), context));
  return fetches;
}

}  // namespace planish
