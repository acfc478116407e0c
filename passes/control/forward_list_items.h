// Takes tensors straight from where they enter a list to where they leave it, at constant indices.
//
//   %list = TensorListFromTensor(%x, ...)          %rows = Unpack(%x)
//   %y = TensorListGetItem(%list, %one, ...)       %y is %rows:1
//
//   %a = TensorListSetItem(%empty, %zero, %p)
//   %b = TensorListSetItem(%a, %one, %q)           %y = Pack(%p, %q)
//   %y = TensorListStack(%b, ...)
#pragma once

#include "passes/pass.h"

namespace planish {

// In the main graph. It leaves any list op that might fail, to fail when it runs.
absl::StatusOr<bool> ForwardListItems(Module& module, PassContext& context);

}  // namespace planish
