// One init op, as a SavedModel has, in place of several setup runs.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace planish {

// The runs must have no feeds. Leaves at most one, whose one target does their work in their order.
absl::Status JoinInitializers(Model& model);

}  // namespace planish
