// Runs one graph as written and optimized, and compares.
#pragma once

#include <optional>

#include "jit/schedule/target.h"
#include "passes/pass.h"
#include "tests/random/random_graph.h"

namespace planish::random_graphs {

struct Experiment {
  Experiment Clone() const {
    return {model.Clone(), fetches, feeds, options, target, exports, extensions};
  }

  Model model;
  std::vector<Fetch> fetches;
  // One session runs on each in turn, until the graph as written refuses some.
  std::vector<Feeds> feeds;
  // Under strict math all bits must agree.
  OptimizerOptions options;
  jit::Target target;
  // Writes the optimized graph, reads it back and runs that as written. Optimizing it again must
  // change nothing.
  bool exports = false;
  PipelineExtensions extensions;
};

// What went wrong, if anything did.
std::optional<std::string> FindMismatch(const Experiment& experiment);

// What the graph as written gives on the last feeds.
absl::StatusOr<std::vector<Tensor>> ReferenceValues(const Experiment& experiment,
                                                    std::vector<std::string> tensors);

}  // namespace planish::random_graphs
