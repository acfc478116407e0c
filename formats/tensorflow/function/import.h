// An OptimizedFunctionGraph as a plain graph with one signature.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "formats/proto/optimized_function.pb.h"
#include "formats/tensorflow/function/optimized_function.h"
#include "graph/model.h"

namespace planish {

struct UnwrappedFunction {
  // Gives the model, once its graph is imported, the function's signature.
  void AddSignatureTo(Model& model) const;

  FunctionFacts facts;
  // The names of nodes, by key.
  std::map<std::string, std::string> arguments;
  std::map<std::string, std::string> results;
};

// Turns each argument of the message's graph into a placeholder, and each result into an Identity
// that waits for the control results.
absl::StatusOr<UnwrappedFunction> UnwrapFunction(proto::OptimizedFunctionGraph& message);

}  // namespace planish
