// Checks an exported model against the original by running both, and finds what broke it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/model.h"
#include "graph/selection.h"
#include "passes/pass.h"

namespace planish {

struct Trial {
  // One choice of tensors, as they are named in the original, by the passes and in the written
  // model.
  Selection before;
  Selection after;
  Selection written;
  std::vector<Tensor> feeds;
  // For Difference::relative. Without one, the bits must be the same.
  std::optional<double> tolerance;
};

struct Verification {
  // Fetches that were compared, and those that differ between two runs of the original.
  int compared = 0;
  int random = 0;
  double largest_difference = 0;
};

// Optimizes the original once more, in the same way, with this observer.
using Replay = absl::FunctionRef<absl::Status(std::shared_ptr<PassObserver>)>;

// Each run starts from the state that its model's own setup gives. If the results differ, it
// replays the passes, and the error names the first pass after which they do, and the node where it
// begins.
absl::StatusOr<Verification> VerifyOptimized(const Model& original, const Model& written,
                                             const Trial& trial, Replay replay);

}  // namespace planish
