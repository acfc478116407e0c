// Shows each run of a cluster to code that has studied the cluster's graph.
#pragma once

#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ops/kernel.h"
#include "runtime/session.h"

namespace planish {

// Is called before the cluster runs, with its arguments.
using ClusterVisitor = std::function<absl::Status(const KernelArgs& args)>;
using VisitorOfCluster = absl::FunctionRef<absl::StatusOr<ClusterVisitor>(const Graph& cluster)>;

// Makes the runs in a session that has compiled nothing yet, and is of no use afterwards.
absl::Status VisitClusterRuns(Session& session, const Selection& selection,
                              absl::Span<const std::vector<Tensor>> runs,
                              VisitorOfCluster visitor_of);

}  // namespace planish
