// Shows what the compiler makes of each cluster.
#pragma once

#include <functional>
#include <string>

#include "graph/module.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish {

// Says where the listings of a cluster go, before it is compiled. The cluster is a function of the
// module, which the passes have just finished with. Several threads may call it at once.
using ClusterWatcher = std::function<ListingWriter(const Module&, const std::string& cluster)>;

}  // namespace planish
