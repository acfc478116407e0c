// Evaluates nodes ahead of time without letting any one tensor exhaust the memory.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/backend.h"

namespace planish {

// Fails before it allocates if an output could be over `limit` bytes. It steps through a call node
// by node, so that the limit holds there too. It adds an estimate of its work to `steps`, and fails
// rather than take that over the limit on folding.
class BoundedEvaluator : public NodeEvaluator {
 public:
  BoundedEvaluator(const NodeEvaluator& kernels, int64_t limit, int64_t& steps)
      : kernels_(kernels), limit_(limit), steps_(steps) {}

  absl::StatusOr<std::vector<Tensor>> Evaluate(
      const Module& module, const Node& node,
      absl::Span<const Tensor* const> inputs) const override;

 private:
  using Inputs = absl::Span<const Tensor* const>;
  using Outputs = absl::StatusOr<std::vector<Tensor>>;

  absl::Status Spend(double steps) const;
  Outputs RunKernel(const Module& module, const Node& node, Inputs inputs) const;
  Outputs RunCall(const Module& module, const Node& call, Inputs inputs, int depth) const;

  const NodeEvaluator& kernels_;
  int64_t limit_;
  int64_t& steps_;
};

}  // namespace planish
