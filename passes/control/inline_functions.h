// Replaces calls with their functions' bodies.
//
//   graph(%x: float32[2]) {
//     %y = PartitionedCall(%x) {Tout = [float32], f = @f}      graph(%x: float32[2]) {
//     return %y                                                  %y/e = Exp(%x) from(e in y)
//   }                                                            return %y/e
//   func @f(%a: float32[*]) {                                  }
//     %e = Exp(%a)
//     return %e
//   }
#pragma once

#include "graph/copy_budget.h"
#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kInlineFunctionsPass = "inline-functions";
// Whether a pass that makes calls may inline them.
bool MayInline(const OptimizerOptions& options);

// A call stays if it or its function is marked `_noinline`, if the function implements an API, is
// recursive, or holds nodes that can't leave it, or if inlining would nest too deeply or make the
// module too large.
class InlineFunctions {
 public:
  // For a pass that inlines the calls that it makes. Its budget does not grow with the module,
  // which inlining has already grown.
  static InlineFunctions WithinAnotherPass();

  absl::StatusOr<bool> operator()(Module& module, PassContext& context);

 private:
  // One budget covers all its runs.
  std::optional<CopyBudget> budget_;
};

}  // namespace planish
