// Constant folding's way to the kernels.
#pragma once

#include "graph/backend.h"

namespace planish {

// Runs on the calling thread, in the floating-point mode of a session's run.
class KernelEvaluator : public NodeEvaluator {
 public:
  absl::StatusOr<std::vector<Tensor>> Evaluate(
      const Module& module, const Node& node,
      absl::Span<const Tensor* const> inputs) const override;
};

}  // namespace planish
