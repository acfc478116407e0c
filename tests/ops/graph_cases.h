// Loads the cases in graphs/data. graphs/README.md says where they come from.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/numpy/numpy.h"
#include "graph/module.h"
#include "tests/ops/expectation.h"

namespace planish {

struct GraphRun : Expectation {
  std::vector<NamedTensor> feeds;
  std::vector<std::string> fetches;
  std::vector<std::string> targets;
};

// A graph, and what TensorFlow answered to a series of runs on one session.
struct GraphCase {
  absl::StatusOr<Module> Load(const OpRegistry& registry) const;

  std::string family;
  std::string name;
  // The ops that the runs need.
  std::vector<std::string> ops;
  std::vector<GraphRun> runs;
};

const std::vector<GraphCase>& GraphCases();

}  // namespace planish
