// Turns TensorFlow's spelling of an atrous convolution back into one op.
//
//   %phases = SpaceToBatchND(%x, {2, 2}, ...)
//   %c = Conv2D(%phases, %w) {padding = "VALID"}
//   %y = BatchToSpaceND(%c, {2, 2}, ...)         %y = Conv2D(%x, %w) {dilations = [1, 2, 2, 1]}
#pragma once

#include "passes/pass.h"

namespace planish {

// A one-dimensional convolution, between an ExpandDims and a Squeeze, counts too.
struct RestoreDilations {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // TensorFlow's depthwise kernel for the CPU does not dilate.
  bool is_for_export = false;
};

}  // namespace planish
