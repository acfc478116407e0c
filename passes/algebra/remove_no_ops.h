// Removes slices, pads, tiles and the like that give every element once, in order. One that only
// adds or drops axes of size 1 becomes a reshape.
//
//   %all = Slice(%x, {0, 0}, {-1, -1})
//   %y = Tile(%all, {1, 1})
//   return %y                                return %x
#pragma once

#include "passes/pass.h"

namespace planish {

absl::StatusOr<bool> RemoveNoOps(Module& module, PassContext& context);

}  // namespace planish
