// Decides conditionals whose selector is constant, such as a model's `is_training`.
//
//   %no = Const() {value = bool[]{false}}
//   %side = Switch(%x, %no)                        %side = Identity(%x)
//   %a = Neg(%side:0)                              %a = Neg(%side)
//   %b = Exp(%side:1)                              %y = Identity(%a)
//   %y = Merge(%a, %b)
#pragma once

#include "passes/control/inline_functions.h"
#include "passes/pass.h"

namespace planish {

// An If or Case becomes a call of its branch, which is inlined if the options inline calls. The
// dead side of a Switch goes unless it is fetched, but the effects before it still run. A loop
// whose condition is false at once passes its inputs on.
class FoldBranches {
 public:
  absl::StatusOr<bool> operator()(Module& module, PassContext& context);

 private:
  InlineFunctions inline_calls_ = InlineFunctions::WithinAnotherPass();
};

}  // namespace planish
