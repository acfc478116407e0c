// Lets a matmul transpose its own operands. It may then sum in another order.
//
//   %t = Transpose(%k, {0, 2, 1})
//   %y = BatchMatMulV2(%q, %t)               %y = BatchMatMulV2(%q, %k) {adj_y = true}
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> FoldTransposesIntoProducts(Module& module, PassContext& context);

}  // namespace planish
