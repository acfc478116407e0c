// Where in its loops a nest's code is, and the addresses that follow from that.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/codegen/scalar_builder.h"
#include "jit/codegen/vector_memory.h"
#include "jit/schedule/schedule.h"
#include "jit/schedule/variable_sizes.h"

namespace planish::jit {

// One vector of a tile: how far it is from the tile's start in each loop, and its live lanes.
struct Point {
  Dims offsets;
  int64_t lanes;
};
using Points = std::vector<Point>;

// In two parts, so that points share the register of one, and instructions hold the other.
struct Offset {
  llvm::Value* variable;
  int64_t constant;
};

// Sizes are constants, or else loaded from the table of variable sizes.
class TileCursor {
 public:
  // Emits the loads from `arguments`, the function's array of pointers.
  TileCursor(const ScheduledNest& code, const Target& target, ScalarBuilder& ir,
             llvm::Value* arguments);

  const LoopNest& nest() const { return code_.nest; }
  const Schedule& schedule() const { return code_.schedule; }
  const Target& target() const { return target_; }
  ScalarBuilder& ir() { return ir_; }
  VectorMemory& memory() { return memory_; }

  bool has_variable_sizes() const { return !variables_.empty(); }
  llvm::Value* Extent(int loop);
  llvm::Value* TileCount(int loop);
  llvm::Value* TilesInBlock(int loop) { return ValueOf(sizes_.blocks[loop]); }
  llvm::Value* Stride(AccessId id, int loop) { return ValueOf(sizes_.accesses[id].strides[loop]); }
  llvm::Value* TileStride(AccessId id) { return ValueOf(sizes_.accesses[id].tile_stride); }

  void EnterTile(int loop, llvm::Value* tile);
  // A loop over the tiles in [begin, end) of a reduction loop, which must not be empty. Each
  // leading access has a pointer that steps from one tile to the next.
  void WalkTiles(int loop, llvm::Value* begin, llvm::Value* end, absl::FunctionRef<void()> body);
  // The tile starts at this iteration of a reduction loop.
  void MoveTo(int loop, llvm::Value* start);

  // The tile's start, as a point.
  Point Origin() const { return {Dims(nest().loop_count()), 1}; }
  // Each of `points` at each position of the tile along `loop`.
  Points Spread(const Points& points, int loop) const;

  // Where the access is at the start of the current tile.
  llvm::Value* Base(AccessId id);
  // How many elements further it is at `point`.
  Offset OffsetAt(AccessId id, const Point& point);
  VectorMemory::Lanes Locate(AccessId id, const Point& point);

 private:
  llvm::Value* ValueOf(const Size& size);
  bool IsPackedAlong(AccessId id, int loop) const;
  // What the access skips between the tile's start and `point`, at the ends of a wrapped loop.
  llvm::Value* GapsBefore(AccessId id, const Point& point);

  const ScheduledNest& code_;
  const Target& target_;
  const NestSizes sizes_;
  ScalarBuilder& ir_;
  VectorMemory memory_;
  std::vector<llvm::Value*> arguments_;
  // By slot.
  std::vector<llvm::Value*> variables_;
  // The current tile: its first iteration in each loop, and its number along the vector loop.
  std::vector<llvm::Value*> starts_;
  llvm::Value* vector_tile_ = nullptr;
  // By AccessId. Null until asked for after a move along a loop that it follows.
  std::vector<llvm::Value*> bases_;
};

}  // namespace planish::jit
