// The model, and what the command line asks to feed and fetch.
#pragma once

#include <string>
#include <vector>

#include "api/cli/steps/inputs.h"
#include "graph/selection.h"

namespace planish::cli {

struct ChosenRun {
  // Converted or generated to fit the types that a callable of the selection takes.
  absl::StatusOr<std::vector<Tensor>> FitFeeds(absl::Span<const TensorType> types) const;

  LoadedModel loaded;
  double load_ms = 0;
  Selection selection;
  std::vector<Input> inputs;
  // As the user calls them.
  std::vector<std::string> fetches;
};

absl::StatusOr<ChosenRun> ChooseRun(const Arguments& arguments, MissingValues missing);

}  // namespace planish::cli
