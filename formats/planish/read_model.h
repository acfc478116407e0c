// The reader of .planish files.
#pragma once

#include "formats/model/reader.h"
#include "formats/planish/container.h"

namespace planish {

absl::StatusOr<LoadedModel> ReadPlanishModel(ModelInput input, const OpRegistry& ops,
                                             const LoadOptions& options);

}  // namespace planish
