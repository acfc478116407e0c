// Which variables must not be frozen.
#pragma once

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "passes/analysis/variable_uses.h"

namespace planish {

// The variables, of either kind, that some signature of the model may write.
absl::StatusOr<VariableSet> FindVariablesWrittenBySignatures(const Model& model);

}  // namespace planish
