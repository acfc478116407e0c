#include "passes/cluster/cluster.h"

#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "passes/cluster/outlining.h"

namespace planish {

absl::StatusOr<bool> FormClusters(Module& module, PassContext& context) {
  const bool is_on_2 = context.options().jit_level() == JitLevel::kOn2;
  const std::vector<Members> clusters = Partition(
      module, is_on_2 ? Grouping::kWidest : Grouping::kConnected,
      std::max<int64_t>(limits::cluster_nodes.value(), 1),
      [&](const Node& node) { return context.CanCompile(node); },
      [&](const Node& node, absl::string_view reason) { context.Refuse(node, reason); });
  if (clusters.empty()) return false;
  for (const Members& members : clusters) {
    context.Count("clusters");
    context.Count("nodes clustered", std::ssize(members));
  }
  RETURN_IF_ERROR(Outline(module, clusters, "_Cluster", "cluster_").status());
  return true;
}

}  // namespace planish
