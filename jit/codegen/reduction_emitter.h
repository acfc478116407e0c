// The reduction loops of one tile.
#pragma once

#include <vector>

#include "jit/codegen/prefetcher.h"
#include "jit/codegen/tile_cursor.h"

namespace planish::jit {

// Returns the total at each point.
std::vector<llvm::Value*> EmitReduction(const Points& points, TileCursor& cursor,
                                        Prefetcher& prefetcher);

}  // namespace planish::jit
