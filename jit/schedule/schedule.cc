#include "jit/schedule/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "core/cancellation.h"
#include "core/summation.h"
#include "jit/schedule/chain_schedule.h"
#include "jit/schedule/matmul_schedule.h"

namespace planish::jit {
namespace {

// Enough independent chains to cover the latency of two vector units.
constexpr int64_t kAccumulators = 8;
// Bounds the code of a tile, in cycles.
constexpr double kMaxTileCost = 64;
constexpr double kMaxInterleavedTileCost = 512;
// How much of each pixel one task of a sliding window covers.
constexpr int64_t kChannelBlockBytes = 256;
constexpr int64_t kMaxUnrolledTaps = 9;
constexpr double kTransformCost = 4;
constexpr double kTransposedLoadCost = 4;
constexpr double kHorizontalReductionCost = 8;

double AccessCost(int64_t stride, int64_t lanes, bool is_store) {
  if (stride == 1 || (stride == 0 && !is_store)) return 0.5;
  if (!is_store && std::abs(stride) <= kMaxShuffledStride)
    return 1.0 + static_cast<double>(std::abs(stride));
  return static_cast<double>(lanes) * (is_store ? 2 : 1);
}

// The size, up to `limit` units, whose tiles cover `units` with the least overlap and overhead.
int64_t BestTileSize(int64_t units, int64_t limit) {
  const auto cost = [&](int64_t size) {
    return static_cast<double>(CeilDiv(units, size)) * (static_cast<double>(size) + 0.5);
  };
  int64_t best = 1;
  for (int64_t size = 2; size <= std::min(units, limit); ++size) {
    if (cost(size) < cost(best)) best = size;
  }
  return best;
}

// Elementwise nests and reductions.
class GeneralScheduler {
 public:
  GeneralScheduler(const LoopNest& nest, const Target& target, bool has_variable_sizes)
      : nest_(nest), target_(target), in_body_(nest.BodyMask()) {
    schedule_.has_variable_sizes = has_variable_sizes;
    schedule_.loops.resize(nest.loop_count());
    schedule_.lanes = target.Lanes(nest.WidestFloat());
    for (int loop = 0; loop < nest.parallel_loops; ++loop) {
      if (!nest.MustUnroll(loop)) continue;
      unrolled_loops_.push_back(loop);
      unrolled_points_ *= schedule_.loops[loop].tile = nest.extents[loop];
    }
  }

  Schedule Run() && {
    ChooseVectorLoop();
    if (const std::optional<int> across = TransposedLoop(schedule_.vector_loop)) {
      TileVectorLoop(1);
      schedule_.transposed_loop = across;
      schedule_.loops[*across].tile = static_cast<int64_t>(
          std::bit_floor(static_cast<uint64_t>(std::min(nest_.extents[*across], schedule_.lanes))));
    } else if (nest_.reduction() == nullptr || nest_.IsReductionLoop(schedule_.vector_loop)) {
      TileVectorLoop(IndependentVectors());
    } else {
      TileAccumulators();
    }

    FormTasks();
    return std::move(schedule_);
  }

 private:
  // The loop along which a load is consecutive, if vectors along `vector_loop` would cut across it.
  std::optional<int> TransposedLoop(int vector_loop) const {
    if (nest_.reduction() != nullptr || !unrolled_loops_.empty()) return std::nullopt;
    for (const Expr& load : nest_.exprs) {
      if (load.kind != Expr::Kind::kLoad || !load.operands.empty()) continue;
      for (int loop = 0; loop < nest_.parallel_loops; ++loop) {
        if (nest_.extents[loop] > 1 && IsTransposed(load.access, vector_loop, loop)) return loop;
      }
    }
    return std::nullopt;
  }

  // The cycles of one evaluation of the body or the epilogue, if vectors ran along `loop`.
  double VectorCost(int loop, bool of_body) const {
    const int64_t lanes = std::min(schedule_.lanes, nest_.extents[loop]);
    const std::optional<int> across = TransposedLoop(loop);
    double cost = 0.5;
    for (size_t id = 0; id < nest_.exprs.size(); ++id) {
      const Expr& expr = nest_.exprs[id];
      if (in_body_[id] != of_body) continue;
      if (expr.kind == Expr::Kind::kApply) cost += CostOf(expr.opcode);
      if (expr.kind == Expr::Kind::kTransform) cost += kTransformCost;
      if (expr.kind != Expr::Kind::kLoad) continue;
      const auto varies = [&](int other) { return expr.access.index.strides[other] != 0; };
      const int64_t sharers = std::ranges::any_of(unrolled_loops_, varies) ? 1 : unrolled_points_;
      const bool gathers = !expr.operands.empty() && nest_.Varies(expr.operands[0], loop);
      if (gathers) {
        cost += static_cast<double>(lanes);
      } else if (across && IsTransposed(expr.access, loop, *across)) {
        cost += kTransposedLoadCost;
      } else {
        cost += AccessCost(expr.access.index.strides[loop], lanes, false) / sharers;
      }
    }
    if (of_body) return cost;
    if (nest_.IsReductionLoop(loop)) return cost + kHorizontalReductionCost;
    return cost + AccessCost(nest_.store.index.strides[loop], lanes, true);
  }

  double TotalCost(int vector_loop) const {
    double points = 1;
    double steps = 1;
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      const int64_t count = CeilDiv(nest_.extents[loop], loop == vector_loop ? schedule_.lanes : 1);
      (nest_.IsReductionLoop(loop) ? steps : points) *= static_cast<double>(count);
    }
    const double body = nest_.reduction() != nullptr ? steps * VectorCost(vector_loop, true) : 0;
    return points * (body + VectorCost(vector_loop, false));
  }

  void ChooseVectorLoop() {
    schedule_.cycles = INFINITY;
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      if (nest_.MustUnroll(loop)) continue;
      if (const double cost = TotalCost(loop); cost <= schedule_.cycles) {
        schedule_.cycles = cost;
        schedule_.vector_loop = loop;
      }
    }
  }

  void TileVectorLoop(int64_t max_vectors) {
    const int64_t extent = nest_.extents[schedule_.vector_loop];
    const int64_t vectors = BestTileSize(CeilDiv(extent, schedule_.lanes),
                                         std::min(max_vectors, schedule_.MaxVectors(nest_)));
    schedule_.loops[schedule_.vector_loop].tile = std::min(extent, vectors * schedule_.lanes);
  }

  // How many a tile should have along the vector loop, to keep the vector units busy.
  int64_t IndependentVectors() const {
    const double cost = VectorCost(schedule_.vector_loop, /*of_body=*/nest_.reduction() != nullptr);
    const double budget = nest_.HasMathFunction() ? kMaxInterleavedTileCost : kMaxTileCost;
    return std::clamp<int64_t>(static_cast<int64_t>(budget / cost) / unrolled_points_, 1,
                               kInterleavedVectors);
  }

  // Each lane has a reduction of its own, as in pooling and depthwise convolution.
  void TileAccumulators() {
    const double body_cost = VectorCost(schedule_.vector_loop, true);
    const auto accumulators = static_cast<int64_t>(std::clamp(
        kMaxTileCost / body_cost, 1.0,
        static_cast<double>(std::min(kAccumulators, target_.resources.vector_registers / 2))));

    // Neighbours along another loop may share loads: weights, or overlapping windows.
    int row_loop = nest_.parallel_loops - 1;
    if (row_loop == schedule_.vector_loop) --row_loop;
    int64_t rows = 1;
    if (row_loop >= 0 &&
        (SharesLoads(row_loop) || nest_.extents[schedule_.vector_loop] <= schedule_.lanes)) {
      rows = schedule_.loops[row_loop].tile = BestTileSize(nest_.extents[row_loop], accumulators);
    }
    TileVectorLoop(accumulators / rows);
    if (rows > 1) schedule_.slide = SlideAlong(row_loop);
    schedule_.prefetch.next_window_row = schedule_.slide && schedule_.slide->step == 1 &&
                                         !schedule_.has_variable_sizes &&
                                         nest_.IsReductionLoop(nest_.loop_count() - 2);

    int64_t taps = 1;
    for (int loop = nest_.loop_count() - 1; nest_.IsReductionLoop(loop); --loop) {
      taps *= nest_.extents[loop];
      if (taps > kMaxUnrolledTaps || body_cost > 4) break;
      schedule_.loops[loop].tile = nest_.extents[loop];
    }
  }

  void FormTasks() {
    std::vector<int> order(nest_.parallel_loops);
    std::iota(order.begin(), order.end(), 0);
    schedule_.task_order = schedule_.tile_order = order;
    double tiles_in_task = kCyclesInTask / schedule_.cycles;
    for (const int loop : order)
      tiles_in_task *= static_cast<double>(schedule_.TileCount(nest_, loop));

    // With a few channels at a time, the rows that windows share stay in the first-level cache.
    const int channels = schedule_.vector_loop;
    const int64_t vectors = CeilDiv(schedule_.loops[channels].tile, schedule_.lanes);
    const int64_t block = CeilDiv(kChannelBlockBytes, vectors * target_.resources.vector_bytes);
    if (schedule_.slide && schedule_.TileCount(nest_, channels) >= 2 * block) {
      GroupTiles(nest_, {channels}, static_cast<double>(block), schedule_);
      tiles_in_task /= static_cast<double>(block);
      std::erase(order, channels);
      schedule_.task_order = order;
      schedule_.task_order.insert(schedule_.task_order.begin(), channels);
    }
    GroupTiles(nest_, order, tiles_in_task, schedule_);
  }

  std::vector<const Dims*> StridesOfBodyLoads() const {
    std::vector<const Dims*> strides;
    for (size_t id = 0; id < nest_.exprs.size(); ++id) {
      if (in_body_[id] && nest_.exprs[id].kind == Expr::Kind::kLoad)
        strides.push_back(&nest_.exprs[id].access.index.strides);
    }
    return strides;
  }

  // Set if neighbouring windows overlap.
  std::optional<Schedule::Slide> SlideAlong(int loop) const {
    for (const Dims* strides : StridesOfBodyLoads()) {
      if (strides->back() == 0 || (*strides)[loop] % strides->back() != 0) continue;
      const int64_t step = (*strides)[loop] / strides->back();
      if (step != 0 && std::abs(step) < nest_.extents.back()) return Schedule::Slide{loop, step};
    }
    return std::nullopt;
  }

  bool SharesLoads(int loop) const {
    const auto is_shared = [&](const Dims* strides) { return (*strides)[loop] == 0; };
    return SlideAlong(loop) || std::ranges::any_of(StridesOfBodyLoads(), is_shared);
  }

  const LoopNest& nest_;
  const Target& target_;
  const std::vector<bool> in_body_;
  std::vector<int> unrolled_loops_;
  int64_t unrolled_points_ = 1;
  Schedule schedule_;
};

// A free reduction loop may be of any length.
LoopNest WithLongSums(LoopNest nest) {
  constexpr int64_t kLongExtent = 1 << 18;
  for (int loop = nest.parallel_loops; loop < nest.loop_count(); ++loop) {
    if (nest.HasFreeExtent(loop)) nest.extents[loop] = kLongExtent;
  }
  return nest;
}

std::optional<Schedule::SumBlock> ChooseSumBlock(const LoopNest& nest, const Schedule& schedule) {
  const Expr* sum = nest.reduction();
  if (sum == nullptr || sum->opcode != prim::Opcode::kAdd || !IsFloat(sum->dtype)) {
    return std::nullopt;
  }
  // Along the vector loop, the terms of a tile go to different accumulators.
  const auto terms_along = [&](int loop) {
    return loop == schedule.vector_loop ? schedule.TileCount(nest, loop) : nest.extents[loop];
  };
  const std::vector<int> order = schedule.ReductionOrder(nest);
  int64_t terms = 1;
  for (const int loop : order) terms = Product({terms, terms_along(loop)});
  const Summation summation = nest.is_matmul ? kMatMulSum : kPlainSum;
  if (!summation.IsLong(terms)) return std::nullopt;
  for (const int loop : order) {
    const int64_t in_tile = terms / schedule.TileCount(nest, loop);
    terms /= terms_along(loop);
    if (in_tile > summation.block) continue;
    // A power of two, so that more shapes share the code.
    const auto tiles = std::bit_floor(static_cast<uint64_t>(summation.block / in_tile));
    return Schedule::SumBlock{loop, static_cast<int64_t>(tiles)};
  }
  return Schedule::SumBlock{order.back(), 1};
}

}  // namespace

std::vector<int> Schedule::ReductionOrder(const LoopNest& nest) const {
  std::vector<int> loops(nest.loop_count() - nest.parallel_loops);
  std::iota(loops.begin(), loops.end(), nest.parallel_loops);
  std::ranges::stable_partition(loops, [&](int loop) { return loop != vector_loop; });
  return loops;
}

int64_t Schedule::Extent(const LoopNest& nest, int loop) const {
  if (wrap && loop == wrap->outer) return 1;
  return nest.extents[loop] * (wrap && loop == wrap->inner ? nest.extents[wrap->outer] : 1);
}

int64_t Schedule::TaskCount(const LoopNest& nest) const {
  int64_t count = 1;
  for (const int loop : task_order) count *= BlockCount(nest, loop);
  return count;
}

int64_t Schedule::MaxVectors(const LoopNest& nest) const {
  const int64_t extent = nest.extents[vector_loop];
  return has_variable_sizes ? std::max<int64_t>(extent / lanes, 1) : CeilDiv(extent, lanes);
}

Schedule ChooseSchedule(const LoopNest& nest, absl::Span<const Buffer> buffers,
                        const Target& target, bool has_variable_sizes) {
  Schedule schedule = nest.is_matmul ? ScheduleMatMul(nest, buffers, target, has_variable_sizes)
                      : nest.SumsChains()
                          ? ScheduleSumOfChains(nest, target, has_variable_sizes)
                          : GeneralScheduler(nest, target, has_variable_sizes).Run();
  schedule.sum_block = nest.has_free_sizes() ? ChooseSumBlock(WithLongSums(nest), schedule)
                                             : ChooseSumBlock(nest, schedule);
  return schedule;
}

ScheduledProgram ChooseSchedules(NestProgram program, const Target& target,
                                 bool has_variable_sizes) {
  ScheduledProgram result{std::move(program.buffers), {}, std::move(program.guards)};
  for (LoopNest& nest : program.nests) {
    Poll();
    Schedule schedule = ChooseSchedule(nest, result.buffers, target, has_variable_sizes);
    result.nests.push_back({std::move(nest), std::move(schedule)});
  }
  return result;
}

bool HasConstantRhs(const LoopNest& matmul, absl::Span<const Buffer> buffers) {
  const Access& rhs = matmul.exprs[MatMulOperands(matmul).rhs].access;
  return buffers[matmul.BufferOf(rhs)].kind == Buffer::Kind::kConstant && HasFixedRhs(matmul);
}

bool IsTransposed(const Access& access, int vector_loop, int across) {
  const Dims& strides = access.index.strides;
  return strides[across] == 1 && std::abs(strides[vector_loop]) > kMaxShuffledStride;
}

double CostOf(prim::Opcode opcode) {
  using enum prim::Opcode;
  if (IsMathFunction(opcode)) return 10;
  return opcode == kDiv || opcode == kRem || opcode == kSqrt ? 5 : 0.5;
}

void GroupTiles(const LoopNest& nest, const std::vector<int>& order, double tiles,
                Schedule& schedule) {
  for (auto loop = order.rbegin(); loop != order.rend() && tiles >= 2; ++loop) {
    const int64_t count = schedule.TileCount(nest, *loop);
    const auto most = static_cast<int64_t>(std::min(tiles, static_cast<double>(count)));
    // Blocks of equal size, rather than full ones and a remnant.
    schedule.loops[*loop].block = CeilDiv(count, CeilDiv(count, most));
    tiles /= static_cast<double>(count);
  }
}

}  // namespace planish::jit
