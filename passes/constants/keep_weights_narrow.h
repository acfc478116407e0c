// Lets gathers and matmuls read large weights in the type that they are stored in.
//
//   %table = Cast(%halves) {DstT = float32}      %rows = GatherV2(%halves, %ids, 0)
//   %y = GatherV2(%table, %ids, 0)               %y = Cast(%rows) {DstT = float32}
//
//   %w = Cast(%halves) {DstT = float32}
//   %y = MatMul(%x, %w)                          %y = BatchMatMulV3(%x, %halves) {Tout = float32}
#pragma once

#include "passes/pass.h"

namespace planish {

// A gather also goes ahead of a Dequantize, and of the scales and shifts after a conversion. A
// matmul goes ahead of the scales of its weights' columns.
struct KeepWeightsNarrow {
  // Smaller weights are left to folding.
  static constexpr int64_t kMinElements = 1 << 16;

  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // A matmul's kernel would convert its weights on each run. Moving a scale changes the rounding.
  bool compiles_matmuls = false;
};

}  // namespace planish
