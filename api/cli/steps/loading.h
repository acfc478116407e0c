// The model that the command line names, with its pins.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "frontends/load_model.h"

namespace planish::cli {

absl::StatusOr<LoadedModel> Load(const Arguments& arguments, bool as_written = false);

}  // namespace planish::cli
