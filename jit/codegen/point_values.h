// A nest's expressions as vector instructions.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "jit/codegen/tile_cursor.h"

namespace planish::jit {

// The values at one point of the current tile, each emitted when it is first asked for. Points that
// need the same value each emit it, and LLVM merges the copies. That is how a tile comes to share
// its loads.
class PointValues {
 public:
  PointValues(TileCursor& cursor, const Point& point)
      : cursor_(cursor), point_(point), values_(cursor.nest().exprs.size()) {}

  llvm::Value* Get(int expr);
  // The reduction's value must be given.
  void Set(int expr, llvm::Value* value) { values_[expr] = value; }

  // Emits the expression for all the points, taking turns instruction by instruction. A math
  // function is one chain, too long for the CPU to find the next point's beyond it.
  static void Interleave(absl::Span<PointValues> points, int expr);
  // Likewise for the chains in the reduction's body, link by link. Only one link's operands then
  // need registers at a time.
  static void InterleaveChains(absl::Span<PointValues> points);

 private:
  llvm::Value* Emit(int id);
  llvm::Value* Load(AccessId id);
  llvm::Value* Gather(AccessId id);
  llvm::Value* Transform(AccessId id);

  TileCursor& cursor_;
  const Point& point_;
  std::vector<llvm::Value*> values_;
};

}  // namespace planish::jit
