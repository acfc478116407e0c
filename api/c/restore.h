// Runs a graph's own restore op, on the checkpoint that the caller names.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "graph/selection.h"
#include "runtime/session.h"

namespace planish::c {

// Whether the run is fed nothing but a checkpoint's prefix, and reads a checkpoint. `loaders` is
// the run that restored the model when it was loaded, if one did.
bool Restores(const Model& model, const std::optional<SetupRun>& loaders,
              const Selection& selection, absl::Span<const Tensor> feeds);

// For such a run. It returns the fetches.
absl::StatusOr<std::vector<Tensor>> Restore(Session& session,
                                            const std::optional<SetupRun>& loaders,
                                            Selection selection, absl::Span<const Tensor> feeds);

}  // namespace planish::c
