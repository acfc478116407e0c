// Which tensors a run feeds, and with what.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "api/model/binding.h"

namespace planish::cli {

// Binds --inputs, --input-file and --feed. Nothing is generated if there are --inputs.
absl::StatusOr<BoundRun> BindInputs(const Arguments& arguments, const Module& module,
                                    const Interface& interface, std::vector<Endpoint> outputs,
                                    MissingValues missing);

}  // namespace planish::cli
