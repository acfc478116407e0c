// Where in its loops a nest's code is, and the addresses that follow from that.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "jit/codegen/scalar_builder.h"
#include "jit/codegen/vector_memory.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// One vector of a tile: how far it is from the tile's start in each loop, and its live lanes.
struct Point {
  Dims offsets;
  int64_t lanes;
};
using Points = std::vector<Point>;

// Sizes are constants, or else loaded from the table of variable sizes. Each Access must be the
// nest's own, not a copy.
class TileCursor {
 public:
  // Emits the loads from `arguments`, the function's array of pointers.
  TileCursor(const ScheduledNest& code, ScalarBuilder& ir, llvm::Value* arguments);

  const LoopNest& nest() const { return code_.nest; }
  const Schedule& schedule() const { return code_.schedule; }
  ScalarBuilder& ir() { return ir_; }
  VectorMemory& memory() { return memory_; }

  bool has_variable_sizes() const { return !variables_.empty(); }
  llvm::Value* Extent(int loop);
  llvm::Value* TileCount(int loop);
  llvm::Value* TilesInBlock(int loop) { return Size(schedule().loops[loop].block); }
  llvm::Value* Stride(const Access& access, int loop) { return Size(access.index.strides[loop]); }
  llvm::Value* TileStride(const Access& access) { return Size(access.tile_stride); }

  void EnterTile(int loop, llvm::Value* tile);
  // The tile starts at this iteration of a reduction loop.
  void MoveTo(int loop, llvm::Value* start);

  // The tile's start, as a point.
  Point Origin() const { return {Dims(nest().loop_count()), 1}; }
  // Each of `points` at each position of the tile along `loop`.
  Points Spread(const Points& points, int loop) const;

  // Where the access is at the start of the current tile.
  llvm::Value* Base(const Access& access, DType dtype);
  // How many elements further it is at `point`.
  llvm::Value* OffsetAt(const Access& access, const Point& point);
  VectorMemory::Lanes Locate(const Access& access, DType dtype, const Point& point);

 private:
  // A variable is known by the address of the field that it stands for.
  llvm::Value* Size(const int64_t& field);
  // What the access skips between the tile's start and `point`, at the ends of a wrapped loop.
  llvm::Value* GapsBefore(const Access& access, const Point& point);

  const ScheduledNest& code_;
  ScalarBuilder& ir_;
  VectorMemory memory_;
  std::vector<llvm::Value*> arguments_;
  absl::flat_hash_map<const int64_t*, llvm::Value*> variables_;
  // The current tile: its first iteration in each loop, and its number along the vector loop.
  std::vector<llvm::Value*> starts_;
  llvm::Value* vector_tile_ = nullptr;
  absl::flat_hash_map<const Access*, llvm::Value*> bases_;
};

}  // namespace planish::jit
