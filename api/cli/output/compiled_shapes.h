// The shapes that a compiled file has code for, as text.
#pragma once

#include "api/cli/output/report.h"
#include "formats/planish/container.h"

namespace planish::cli {

// "Code for", "serving_default(ids: int32[batch,8])"
Row RowOf(const CompiledShapes& shapes);

}  // namespace planish::cli
