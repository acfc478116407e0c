// The model, and what the command line asks to feed and fetch.
#pragma once

#include "api/cli/steps/inputs.h"

namespace planish::cli {

struct ChosenRun {
  LoadedModel loaded;
  double load_ms = 0;
  BoundRun bound;
};

absl::StatusOr<ChosenRun> ChooseRun(const Arguments& arguments, MissingValues missing);

}  // namespace planish::cli
