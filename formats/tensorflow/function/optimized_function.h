// TensorFlow's OptimizedFunctionGraph. LoadModel reads one; docs/formats.md has the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "graph/model.h"

namespace planish {

// Where a graph was optimized. The numbers are TensorFlow's.
enum class OptimizationSource : int {
  kUnspecified = 0,
  // Ahead of time, perhaps elsewhere, so with no assumption about the host.
  kAot = 1,
  // In the environment that was to run it.
  kJit = 2,
};

// As TensorFlow spells it: "AOT".
absl::string_view SourceName(OptimizationSource source);

// What the message says beyond its graph.
struct FunctionFacts {
  std::string name;
  OptimizationSource source = OptimizationSource::kUnspecified;
  std::optional<double> optimize_ms;
  // A call goes by position, so these give the signature's keys an order.
  std::vector<std::string> arguments;
  std::vector<std::string> results;
  // What the function calls each node that must run, by the node's name.
  std::map<std::string, std::string> control_results;
};

// Of the part of `module` that `signature` needs. Keys that `facts` leaves out come last.
absl::StatusOr<std::string> SerializeOptimizedFunction(Module module, const EntryPoint& signature,
                                                       const FunctionFacts& facts,
                                                       Encoding encoding);

}  // namespace planish
