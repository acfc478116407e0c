// From an op to its translation. Each family of ops has a file.
#pragma once

#include "frontends/stablehlo/ops/call.h"

namespace planish::stablehlo {

// Null if there is none.
const Translation* FindTranslation(absl::string_view op);

Translations ArrayOps();
Translations ControlOps();
Translations ElementwiseOps();
Translations IndexingOps();
Translations ProductOps();
Translations ReductionOps();
Translations SortingOps();

}  // namespace planish::stablehlo
