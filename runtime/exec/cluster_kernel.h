// Compiled clusters as kernels.
#pragma once

#include "absl/status/statusor.h"
#include "graph/module.h"
#include "ops/kernel.h"
#include "runtime/exec/graph_runner.h"

namespace planish {

// Lowers and compiles the function of a `_Cluster` node. The module must outlive the kernel.
//
// Compiled code only notices that an op would fail. The kernel then runs the function op by op, so
// the error is the very one that the op's own kernel gives.
absl::StatusOr<ClusterKernels> MakeClusterKernels(const Module& module, const Node& node,
                                                  const PlanningPolicy& policy, bool shapes_vary);
// The same with code that is at hand. Without any, the function only runs op by op.
ClusterKernels KernelsOf(const Module& module, const Node& node,
                         std::unique_ptr<CompiledCluster> compiled);

// `body` must outlive it.
SourceDescriber DescriberOf(const Graph& body);

}  // namespace planish
