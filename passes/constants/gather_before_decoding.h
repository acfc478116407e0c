// Lets gathers read a large table in the type that it is stored in.
//
//   %table = Cast(%halves) {DstT = float32}      %rows = GatherV2(%halves, %ids, 0)
//   %y = GatherV2(%table, %ids, 0)               %y = Cast(%rows) {DstT = float32}
#pragma once

#include "passes/pass.h"

namespace planish {

// A gather also goes ahead of a Dequantize, and of the scales and shifts after a conversion.
absl::StatusOr<bool> GatherBeforeDecoding(Module& module, PassContext& context);

}  // namespace planish
