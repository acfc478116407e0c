#include "passes/cluster/cluster.h"

#include <algorithm>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "passes/analysis/in_place.h"
#include "passes/cluster/outlining.h"

namespace planish {
namespace {

// Whether a node appends a little to an argument and returns it, as a loop's body does to a cache.
bool GrowsState(const Graph& graph, const Node& node) {
  const InPlace in_place = InPlaceOf(node);
  if (in_place.kind != InPlace::Kind::kAppend) return false;
  const Value& state = *node.input(in_place.input);
  const Value& grown = *node.output();
  const auto is_result = [&](const Use& use) { return graph.IsBoundary(*use.user); };
  return graph.IsBoundary(*state.node()) && std::ranges::any_of(grown.uses(), is_result) &&
         IsPrefix(state.shape(), grown.shape()) &&
         2 * state.type().byte_size() > grown.type().byte_size();
}

}  // namespace

absl::StatusOr<bool> FormClusters(Module& module, PassContext& context) {
  const bool is_on_2 = context.options().jit_level() == JitLevel::kOn2;
  const std::vector<Members> clusters = Partition(
      module, is_on_2 ? Grouping::kWidest : Grouping::kConnected,
      std::max<int64_t>(limits::cluster_nodes.value(), 1),
      [&](const Node& node) {
        RETURN_IF_ERROR(context.CanCompile(node));
        return GrowsState(module.main, node) ? Unimplemented("it appends in place")
                                             : absl::OkStatus();
      },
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
