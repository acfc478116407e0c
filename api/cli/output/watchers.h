// What --explain and --dump-ir show of the passes as they run, and of the clusters that they form.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "passes/pass.h"
#include "runtime/exec/cluster_watcher.h"

namespace planish::cli {

// Each is empty unless a flag asks for it.
struct Watchers {
  PipelineExtensions passes;
  ClusterWatcher clusters;
};

absl::StatusOr<Watchers> MakeWatchers(const Arguments& arguments);

}  // namespace planish::cli
