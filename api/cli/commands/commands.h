// The program's commands. Each prints its report; an error names the file that it is about.
#pragma once

#include "absl/status/status.h"
#include "api/cli/arguments/arguments.h"

namespace planish::cli {

absl::Status Inspect(const Arguments& arguments);
absl::Status Run(const Arguments& arguments);
absl::Status Optimize(const Arguments& arguments);
absl::Status Compile(const Arguments& arguments);
absl::Status Bench(const Arguments& arguments);
absl::Status ShowImpact(const Arguments& arguments);
absl::Status Passes(const Arguments& arguments);

}  // namespace planish::cli
