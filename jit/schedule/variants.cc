#include "jit/schedule/variants.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/cancellation.h"

namespace planish::jit {
namespace {

// The extents at which a tiled loop gets another variant. Those of rows are multiples of the usual
// tiles, so that the scheduler has no remainder to avoid.
using Ladder = std::array<int64_t, 5>;
constexpr Ladder kRowLadder = {192, 48, 12, 4, 1};
constexpr Ladder kVectorLadder = {256, 32, 16, 4, 1};
// For a free loop without tiles. It is a prime, which no tile divides.
constexpr int64_t kLongExtent = 769;

class VariantScheduler {
 public:
  VariantScheduler(LoopNest nest, const Target& target, ScheduledProgram& program)
      : nest_(std::move(nest)), target_(target), program_(program), limits_(nest_.loop_count()) {}

  void Run() && {
    SetFreeExtents(kLongExtent);
    const Schedule longest = ChooseSchedule(nest_, program_.buffers, target_);
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      if (nest_.HasFreeExtent(loop) &&
          (loop == longest.vector_loop || longest.loops[loop].tile > 1))
        tiled_.emplace_back(loop, loop == longest.vector_loop ? &kVectorLadder : &kRowLadder);
    }
    if (Descend(0)) return;
    SetFreeExtents(1);
    std::ranges::fill(limits_, 0);
    Add();
  }

 private:
  void SetFreeExtents(int64_t extent) {
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      if (nest_.HasFreeExtent(loop)) nest_.extents[loop] = extent;
    }
  }

  // Adds a variant for each choice of rungs, from `tiled_[position]` on. Returns whether the last
  // one serves all sizes.
  bool Descend(size_t position) {
    if (position == tiled_.size()) return Add();
    const auto [loop, ladder] = tiled_[position];
    limits_[loop] = INT64_MAX;
    for (const int64_t rung : *ladder) {
      nest_.extents[loop] = rung;
      if (CanOccur(position) && Descend(position + 1)) return true;
      limits_[loop] = rung;
    }
    return false;
  }

  // Loops of the same size, as in self-attention, are on rungs that overlap.
  bool CanOccur(size_t position) const {
    const int loop = tiled_[position].first;
    return std::all_of(tiled_.data(), tiled_.data() + position, [&](const auto& earlier) {
      const int other = earlier.first;
      return nest_.free_extents[other] != nest_.free_extents[loop] ||
             (nest_.extents[other] < limits_[loop] && nest_.extents[loop] < limits_[other]);
    });
  }

  bool Add() {
    Schedule schedule = ChooseSchedule(nest_, program_.buffers, target_);
    schedule.least_extents.assign(nest_.loop_count(), 1);
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      if (!nest_.HasFreeExtent(loop)) continue;
      auto& [tile, block] = schedule.loops[loop];
      // Unrolled steps would have to divide the extent.
      if (nest_.IsReductionLoop(loop) && loop != schedule.vector_loop) tile = 1;
      const bool has_rung = limits_[loop] != 0;
      schedule.least_extents[loop] = has_rung ? nest_.extents[loop] : tile;
      // A task that takes the whole loop goes on doing so up to the next rung.
      if (has_rung && limits_[loop] != INT64_MAX && !nest_.IsReductionLoop(loop) &&
          block == schedule.TileCount(nest_, loop))
        block = CeilDiv(limits_[loop] - 1, tile);
    }
    const bool serves_all = Product(schedule.least_extents) == 1;
    program_.nests.push_back({nest_, std::move(schedule)});
    return serves_all;
  }

  LoopNest nest_;
  const Target& target_;
  ScheduledProgram& program_;
  std::vector<std::pair<int, const Ladder*>> tiled_;
  // For each of those loops, the rung above its extent. 0 for the others.
  Dims limits_;
};

}  // namespace

ScheduledProgram ChooseVariants(NestProgram program, const Target& target) {
  ScheduledProgram result{std::move(program.buffers), {}, std::move(program.guards)};
  for (LoopNest& nest : program.nests) {
    Poll();
    VariantScheduler(std::move(nest), target, result).Run();
  }
  return result;
}

}  // namespace planish::jit
