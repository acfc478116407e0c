// The options that --config and the other flags add up to.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/flags/arguments.h"
#include "core/options.h"

namespace planish::cli {

absl::StatusOr<SessionOptions> ResolveOptions(const Arguments& arguments);

}  // namespace planish::cli
