// How a loop nest is cut into vectors, register tiles and tasks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jit/ir/loop_nest.h"
#include "jit/schedule/target.h"

namespace planish::jit {

// for each task, in `task_order`:       what threads divide among them
//   for each tile of it, in `tile_order`:
//     straight-line code for the whole tile, with the reduction loops inside
//
// When tiles don't divide a parallel loop, the last one is moved back to end where the loop does.
// A few elements are then computed twice, but every tile runs the same code.
struct Schedule {
  struct Loop {
    // Iterations in one tile. For a reduction loop other than the vector loop it divides the
    // extent.
    int64_t tile = 1;
    // Tiles in one task.
    int64_t block = 1;
  };

  // What is fetched before it is needed.
  struct Prefetch {
    // In each step of a matmul, this much of the next packed panel; or with a row loop, of the
    // LHS's next tile.
    int64_t step_bytes = 0;
    std::optional<int> row_loop;
    // Before the reduction, the lines that the epilogue will touch.
    bool epilogue = false;
    // Before a sliding window's tile, the row below it.
    bool next_window_row = false;
  };

  // Tiles run off the end of one parallel loop into the next iteration of another, as words run on
  // into the next line. Rows of 7 pixels then need no tile of 7.
  struct Wrap {
    int outer;
    int inner;
  };

  // Along this parallel loop, a window moves by `step` iterations of the last reduction loop. Terms
  // that read the same element then run together, so that it needs a register only briefly.
  struct Slide {
    int loop;
    int64_t step;
  };

  // A long sum puts its accumulators aside after this many tiles of a reduction loop, and starts
  // again from zero. See core/summation.h.
  struct SumBlock {
    int loop;
    int64_t tiles;
  };

  // The reduction loops as they nest, outermost first. The vector loop comes last.
  std::vector<int> ReductionOrder(const LoopNest& nest) const;
  // What the tiles of the loop cover. In a wrap the inner loop covers both.
  int64_t Extent(const LoopNest& nest, int loop) const;
  int64_t TileCount(const LoopNest& nest, int loop) const {
    return CeilDiv(Extent(nest, loop), loops[loop].tile);
  }
  int64_t BlockCount(const LoopNest& nest, int loop) const {
    return CeilDiv(TileCount(nest, loop), loops[loop].block);
  }
  int64_t TaskCount(const LoopNest& nest) const;
  // The most vectors that a tile may have. With variable sizes it avoids partial ones.
  int64_t MaxVectors(const LoopNest& nest) const;

  std::vector<Loop> loops;
  int vector_loop = 0;
  int64_t lanes = 1;
  // The tile is square with this loop, so that loads which run along it transpose in registers.
  std::optional<int> transposed_loop;
  std::optional<Wrap> wrap;
  std::optional<Slide> slide;
  std::optional<SumBlock> sum_block;
  // How many panels of a matmul's weights one tile reads side by side. They divide its columns, and
  // its packed memory, equally.
  int64_t panels = 1;
  // Parallel loops, outermost first.
  std::vector<int> task_order;
  std::vector<int> tile_order;
  Prefetch prefetch;
  // See variable_sizes.h.
  bool has_variable_sizes = false;
  // An estimate for the whole nest.
  double cycles = 0;
  // For a nest with free sizes, the least extent of each loop that it serves. See variants.h.
  Dims least_extents;
};

struct ScheduledNest {
  LoopNest nest;
  Schedule schedule;
};

// A NestProgram whose nests have schedules.
struct ScheduledProgram {
  std::vector<Buffer> buffers;
  std::vector<ScheduledNest> nests;
  std::vector<int> guards;
};

// With variable sizes, tiles depend as little as they can on the extents.
Schedule ChooseSchedule(const LoopNest& nest, absl::Span<const Buffer> buffers,
                        const Target& target, bool has_variable_sizes = false);
ScheduledProgram ChooseSchedules(NestProgram program, const Target& target,
                                 bool has_variable_sizes);

bool HasConstantRhs(const LoopNest& matmul, absl::Span<const Buffer> buffers);

// Whether the access is consecutive along `across`, and far from it along the vector loop.
bool IsTransposed(const Access& access, int vector_loop, int across);

// Roughly the cycles that one vector operation takes.
double CostOf(prim::Opcode opcode);

// Fills the blocks of `order`, innermost first, until a task has about `tiles` tiles.
void GroupTiles(const LoopNest& nest, const std::vector<int>& order, double tiles,
                Schedule& schedule);

// Large enough to hide the cost of starting a task, and small enough to balance threads.
inline constexpr double kCyclesInTask = 2000;
// How many vectors go through a math function together.
inline constexpr int64_t kInterleavedVectors = 4;
// Up to this stride, a load reads every element and shuffles; beyond it, one lane at a time.
inline constexpr int64_t kMaxShuffledStride = 4;

}  // namespace planish::jit
