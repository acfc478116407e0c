// What --pin and --shape do to a model.
#pragma once

#include "api/cli/arguments/arguments.h"
#include "graph/model.h"

namespace planish::cli {

absl::Status ApplyPins(const Arguments& arguments, Model& model);

}  // namespace planish::cli
