// The reader of GraphDefs, MetaGraphDefs, SavedModels and OptimizedFunctionGraphs.
#pragma once

#include "formats/model/reader.h"

namespace planish {

absl::StatusOr<LoadedModel> ReadTensorFlowModel(ModelInput input, const OpRegistry& ops,
                                                const LoadOptions& options);

}  // namespace planish
