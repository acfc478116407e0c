// The options that --config and the other flags add up to.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "core/options.h"

namespace planish::cli {

absl::StatusOr<SessionOptions> ResolveOptions(const Arguments& arguments);

}  // namespace planish::cli
