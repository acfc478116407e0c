// What --explain and --dump-ir show of the passes as they run.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "passes/pass.h"

namespace planish::cli {

// Empty unless one of those flags was given.
absl::StatusOr<PipelineExtensions> WatchPasses(const Arguments& arguments);

}  // namespace planish::cli
