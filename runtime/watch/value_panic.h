// NAN_PANIC and INF_PANIC: stops a run at the first node that gives such a value.
#pragma once

#include "runtime/exec/kernel_evaluator.h"
#include "runtime/exec/step_observer.h"

namespace planish {

// An error such as "NAN_PANIC: output 0 is NaN at [2,7]", if the mode forbids one of the elements.
absl::Status CheckValues(const Tensor& tensor, absl::string_view what, ProfilingMode mode);

// A cluster runs twice: op by op, since its code keeps most values in registers, and then compiled,
// so that the results are those of any other run.
class ValuePanic : public StepObserver {
 public:
  explicit ValuePanic(ProfilingMode mode) : mode_(mode) {}

  absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                           RunKernel run) override;

 private:
  ProfilingMode mode_;
};

// Keeps constant folding from making such a value, so that a run finds the node that does.
class PanickingEvaluator : public KernelEvaluator {
 public:
  explicit PanickingEvaluator(ProfilingMode mode) : mode_(mode) {}

  absl::StatusOr<std::vector<Tensor>> Evaluate(
      const Module& module, const Node& node,
      absl::Span<const Tensor* const> inputs) const override;

 private:
  ProfilingMode mode_;
};

}  // namespace planish
