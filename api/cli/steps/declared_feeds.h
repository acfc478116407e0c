// The sets of shapes that `compile` generates code for.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "graph/model.h"

namespace planish::cli {

// Each has a type for each input of the signature. The n-th --shape of every input make the n-th,
// and an input with fewer keeps its last. A dimension that is still free is 1. There is no set if
// an input's rank is unknown.
using FeedSets = std::vector<std::vector<TensorType>>;
absl::StatusOr<FeedSets> DeclaredFeeds(const Arguments& arguments, const EntryPoint& signature);

// Fails on a --shape that is for no input of any signature.
absl::Status CheckShapesAreForInputs(const Arguments& arguments, const Model& model);

}  // namespace planish::cli
