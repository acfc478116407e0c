// TensorFlow's OptimizedFunctionGraph. LoadModel reads one; docs/formats.md has the rules.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "formats/model/source.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "graph/model.h"

namespace planish {

// As TensorFlow spells it: "AOT".
absl::string_view SourceName(OptimizationSource source);

// Writes the part of `module` that `signature` needs. Keys that `facts` leaves out come last.
absl::StatusOr<std::string> SerializeOptimizedFunction(Module module, const EntryPoint& signature,
                                                       const FunctionFacts& facts,
                                                       Encoding encoding);

}  // namespace planish
