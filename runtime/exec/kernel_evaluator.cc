#include "runtime/exec/kernel_evaluator.h"

#include "core/float_mode.h"
#include "core/status.h"
#include "ops/evaluate.h"
#include "runtime/exec/graph_runner.h"

namespace planish {

absl::StatusOr<std::vector<Tensor>> KernelEvaluator::Evaluate(
    const Module& module, const Node& node, absl::Span<const Tensor* const> inputs) const {
  const ScopedKernelFloatMode float_mode;
  ThreadPool this_thread(1);
  ModuleRunner functions(module);
  std::vector<Tensor> outputs(node.num_outputs());
  RETURN_IF_ERROR(
      EvaluateNode(node, inputs, PointersTo(absl::MakeSpan(outputs)), functions, {this_thread}));
  return outputs;
}

}  // namespace planish
