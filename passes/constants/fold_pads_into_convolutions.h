// Lets a convolution pad its own input.
//
//   %padded = Pad(%x, {0, 0, 3, 3, 3, 3, 0, 0})
//   %y = Conv2D(%padded, %w) {padding = "VALID"}       %y = Conv2D(%x, %w) {padding = "EXPLICIT"}
#pragma once

#include "passes/pass.h"

namespace planish {

struct FoldPadsIntoConvolutions {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // TensorFlow 1.15 has no explicit padding for a depthwise convolution.
  bool is_for_export = false;
};

}  // namespace planish
