// Runs a node whose shapes are known only once its inputs are there.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/inference.h"
#include "ops/kernel.h"
#include "runtime/exec/plan.h"

namespace planish {

// Keeps the last set-up, which serves again if the shapes and static inputs are the same. For one
// thread at a time. The plan must outlive it.
class DynamicKernel {
 public:
  DynamicKernel(const Plan& plan, const Plan::Step& step);

  absl::Status SetUpFor(absl::Span<const Tensor* const> inputs, CalleeTable& callees);

  // These are about the last set-up.
  const Kernel& kernel() const { return kernel_; }
  const TypeVector& output_types() const { return output_types_; }
  // Allocates those that the kernel expects. A view is then done, and has no kernel.
  absl::Status MakeOutputs(const KernelArgs& args) const;

 private:
  bool IsSetUpFor(absl::Span<const Tensor* const> inputs) const;

  const Node& node_;
  // The inputs that are static but not constant, and the values that they had.
  std::vector<int> static_inputs_;
  std::vector<Tensor> static_values_;
  OperandList operands_;
  TypeVector output_types_;
  Kernel kernel_;
  bool is_set_up_ = false;
};

}  // namespace planish
