// Extends a stacked tensor as a whole, where the graph takes it apart, extends each part and stacks
// them again. Decoders do so with the keys and values of their caches, which are then copied once.
//
//   %old = Unpack(%past) {num = 2}           %new = Pack(%k, %v)
//   %keys = ConcatV2(%old, %k, 2)            %present = ConcatV2(%past, %new, 3)
//   %values = ConcatV2(%old:1, %v, 2)        %keys = Unpack(%present) {num = 2}
//   %present = Pack(%keys, %values)
#pragma once

#include "passes/pass.h"

namespace planish {

// Only for a graph that runs whole, since each part comes to need what the others are extended by.
absl::StatusOr<bool> PackBeforeConcat(Module& module, PassContext& context);

}  // namespace planish
