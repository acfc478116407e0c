// Carries shapes and constants into conditionals, loops and calls, and shapes out of them and
// lists.
//
// With %x of shape [2,3] and a constant %w, where @body multiplies its first argument by its
// second:
//
//   %y = While(%x, %w) {body = @body, ...}         %y = While(%x, %w) {_proven_shapes = [...], ...}
//   func @body(%a: float32[*], %b: float32[*])     func @body(%a: float32[2,3], %b: float32[3,3])
//     %c = MatMul(%a, %b)                            %w = Const() ...
//                                                    %c = MatMul(%a, %w)
#pragma once

#include <optional>

#include "graph/copy_budget.h"
#include "passes/pass.h"

namespace planish {

// It relies only on what it can prove from the main graph's parameters, never on `output_shapes`. A
// function with several callers is copied first, and a recursive one is left alone.
class SpecializeBodies {
 public:
  absl::StatusOr<bool> operator()(Module& module, PassContext& context);

 private:
  // One budget covers all its runs.
  std::optional<CopyBudget> copies_;
};

}  // namespace planish
