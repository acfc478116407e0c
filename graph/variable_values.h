// Setup runs that give variables their first values.
#pragma once

#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "graph/model.h"

namespace planish {

// Adds to the main graph a node that assigns a feed to each of these variables of it.
absl::Status AddAssignments(std::vector<std::pair<Node*, Tensor>> values, Module& module,
                            SetupRun& run);

}  // namespace planish
