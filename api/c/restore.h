// Runs a graph's own restore op, on the checkpoint that the caller names.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "graph/selection.h"
#include "runtime/session.h"

namespace planish::c {

// Whether the run repeats the one that restored the model when it was loaded. The loader has put
// the weights that it read into that run's nodes.
bool RepeatsLoadersRun(const Model& model, const SetupRun& loaders, const Selection& selection);

// Whether the run has one feed, and needs a node that reads a checkpoint.
bool NeedsRestoreNode(const Model& model, const Selection& selection);

// For a run of the first kind and of the second. They return the fetches.
absl::StatusOr<std::vector<Tensor>> RestoreAsLoader(Session& session, const SetupRun& loaders,
                                                    Selection selection,
                                                    absl::Span<const Tensor> feeds);
absl::StatusOr<std::vector<Tensor>> RunRestoreNodes(Session& session, const Selection& selection,
                                                    absl::Span<const Tensor> feeds);

}  // namespace planish::c
