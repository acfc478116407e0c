// Runs the passes of pass_list.h, for a session or for an export.
#pragma once

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/module.h"
#include "graph/selection.h"
#include "passes/pass.h"
#include "passes/prepare/freeze_variables.h"
#include "passes/prepare/prune.h"
#include "passes/report.h"

namespace planish {

// Prunes to the selection and runs the passes that need no shapes from the caller. Afterwards the
// main graph's parameters are the feeds and its results are the fetches, both in order, and each
// parameter has the type that its feed must fit.
absl::StatusOr<OptimizationReport> OptimizeForSession(Module& module, const Selection& selection,
                                                      const PipelineContext& context,
                                                      FrozenValues frozen = nullptr);

// As OptimizeForSession, but leaves a graph without parameters in which every feed, fetch and
// target has its name: one that TensorFlow can load. With no feeds, every needed placeholder stays
// feedable; with no fetches and no targets, every node that nothing uses is wanted.
absl::StatusOr<OptimizationReport> OptimizeForExport(Module& module, const Selection& selection,
                                                     const PipelineContext& context);
// As OptimizeForExport, but `prune` alone says what to keep.
absl::StatusOr<OptimizationReport> PruneAndOptimizeForExport(Module& module, Prune prune,
                                                             FrozenValues frozen,
                                                             const PipelineContext& context);
// What OptimizeForExport keeps.
Prune PruneForExport(const Module& module, const Selection& selection);

// Gives the main graph's parameters these shapes, optimizes again and forms clusters, each a
// `_Cluster` node that calls a function with static parameters.
absl::StatusOr<OptimizationReport> Specialize(Module& module,
                                              absl::Span<const Shape> parameter_shapes,
                                              const PipelineContext& context);

}  // namespace planish
