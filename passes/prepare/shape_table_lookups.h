// Tells each look-up the shapes of its table's keys and values, which a handle does not carry. The
// result's shape is then known before a run, and what follows can be planned and compiled.
//
//   %t = HashTableV2() {...}
//   %ids = LookupTableFindV2(%t, %words, %unknown) {_key_shape = shape[], _value_shape = shape[]}
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> ShapeTableLookups(Module& module, PassContext& context);

}  // namespace planish
