// Removes a cast to the same type, and the first of two if it keeps every integer's value.
//
//   %wide = Cast(%bytes) {DstT = int32}
//   %y = Cast(%wide) {DstT = float32}        %y = Cast(%bytes) {DstT = float32}
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> SimplifyCasts(Module& module, PassContext& context);

}  // namespace planish
