#include "jit/schedule/matmul_schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

namespace planish::jit {
namespace {

// A core that these numbers describe issues two FMAs and two loads a cycle.
constexpr double kIssueWidth = 2;
constexpr double kFmaLatency = 4;
constexpr double kL2BytesPerCycle = 32;
constexpr double kTileOverhead = 20;
// A wrapped tile works out the address of each row, and needs a register for it.
constexpr int64_t kMaxWrappedRows = 8;
constexpr double kMinGainOfWrap = 1.02;
// The lines that one set of the cache holds.
constexpr int64_t kCacheWays = 8;
constexpr int64_t kMaxVectors = 8;
// A few rows stream narrower panels a tenth more slowly, which outweighs this loss on many rows.
constexpr int64_t kVectorsToStream = 4;
constexpr double kMarginToStream = 1.01;
constexpr int64_t kRowsThatAnyTileDivides = 720720;
constexpr int64_t kMinKToHideFetches = 32;
// FMAs in one turn of the innermost loop.
constexpr int64_t kUnrolledFmas = 64;

int64_t LargestDivisor(int64_t extent, int64_t limit) {
  int64_t divisor = std::max<int64_t>(limit, 1);
  while (extent % divisor != 0) --divisor;
  return divisor;
}

class MatMulScheduler {
 public:
  MatMulScheduler(const LoopNest& nest, const Target& target, bool has_variable_sizes,
                  bool shares_panels)
      : nest_(nest),
        target_(target),
        lhs_(nest.exprs[MatMulOperands(nest).lhs].access.index.strides),
        rhs_(nest.exprs[MatMulOperands(nest).rhs].access.index.strides),
        element_bytes_(static_cast<int64_t>(ElementSize(nest.reduction()->dtype))),
        k_(Product(DimSpan(nest.extents).subspan(nest.parallel_loops))),
        vector_loop_(nest.parallel_loops - 1) {
    for (int loop = 0; loop < nest.parallel_loops; ++loop) {
      const bool is_column = loop == vector_loop_ || lhs_[loop] == 0;
      (is_column ? columns_ : rhs_[loop] == 0 ? rows_ : batches_).push_back(loop);
    }
    schedule_.has_variable_sizes = has_variable_sizes;
    schedule_.loops.resize(nest.loop_count());
    schedule_.vector_loop = vector_loop_;
    schedule_.lanes = target.Lanes(nest.reduction()->dtype);
    if (shares_panels) panel_vectors_ = VectorsForAnyRows();
  }

  Schedule Run() && {
    if (!schedule_.has_variable_sizes) ChooseWrap();
    const Tile tile = schedule_.has_variable_sizes ? TileForAnyRows() : BestTile(Extents());
    if (tile.rows > 1) schedule_.loops[tile.row_loop].tile = tile.rows;
    schedule_.loops[vector_loop_].tile =
        std::min(nest_.extents[vector_loop_], tile.vectors * schedule_.lanes);
    if (panel_vectors_) schedule_.panels = tile.vectors / *panel_vectors_;
    schedule_.loops.back().tile = LargestDivisor(
        nest_.extents.back(), std::min<int64_t>(kUnrolledFmas / (tile.rows * tile.vectors), 4));
    schedule_.cycles = Cycles(tile, Extents()) + EpilogueCycles();

    schedule_.prefetch.epilogue = k_ >= kMinKToHideFetches && TileCount(rows_) > 1;

    const int64_t rhs_bytes = TileCount(columns_) * PanelBytes(tile);
    // Where each batch has an RHS of its own and few rows, fetching the RHS comes first.
    const int64_t lhs_bytes = TileCount(rows_) * tile.rows * k_ * element_bytes_;
    const bool streams_rhs = TileCount(batches_) * rhs_bytes > target_.resources.l2_bytes / 2 &&
                             lhs_bytes <= 2 * rhs_bytes;
    if (rhs_bytes <= target_.resources.l1_bytes && !streams_rhs) {
      SweepColumns(tile);
    } else {
      SweepRows(tile);
    }
    if (int64_t& bytes = schedule_.prefetch.step_bytes; schedule_.has_variable_sizes && bytes > 0) {
      bytes = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bytes)));
    }
    return std::move(schedule_);
  }

 private:
  struct Tile {
    int row_loop = 0;
    int64_t rows = 1;
    int64_t vectors = 1;
  };

  Dims Extents() const {
    Dims extents;
    for (int loop = 0; loop < nest_.loop_count(); ++loop)
      extents.push_back(schedule_.Extent(nest_, loop));
    return extents;
  }

  // Whether the loop's extent is free, or a stride along it.
  bool IsFree(int loop) const {
    return nest_.HasFreeExtent(loop) ||
           std::ranges::any_of(nest_.MemoryAccesses(), [&](AccessId id) {
             const Access& access = nest_.access(id);
             return access.free_index != nullptr && !access.free_index->strides[loop].is_constant();
           });
  }

  void ChooseWrap() {
    if (rows_.size() < 2 || IsFree(rows_.back()) || IsFree(rows_[rows_.size() - 2])) return;
    const auto best_cycles = [&] { return Cycles(BestTile(Extents()), Extents()); };
    const double unwrapped = best_cycles();
    schedule_.wrap = {.outer = rows_[rows_.size() - 2], .inner = rows_.back()};
    if (best_cycles() * kMinGainOfWrap > unwrapped) schedule_.wrap.reset();
  }

  int64_t PanelBytes(const Tile& tile) const {
    return k_ * tile.vectors * target_.resources.vector_bytes;
  }

  int64_t TileCount(const std::vector<int>& loops) const {
    int64_t count = 1;
    for (const int loop : loops) count *= schedule_.TileCount(nest_, loop);
    return count;
  }

  // For one step of K. The RHS `streams` unless it stays in the first-level cache.
  double StepCycles(const Tile& tile, double bandwidth, bool streams) const {
    const auto fmas = static_cast<double>(tile.rows * tile.vectors);
    const auto loads = static_cast<double>(tile.rows + tile.vectors);
    const double streaming =
        static_cast<double>(tile.vectors * target_.resources.vector_bytes) / bandwidth;
    // Loads never hide entirely behind the arithmetic, least of all those from the second-level
    // cache.
    const double exposed = (loads + (streams ? streaming : 0)) / 10;
    return std::max({fmas / kIssueWidth, loads / kIssueWidth, kFmaLatency, streaming}) + exposed;
  }

  double Cycles(const Tile& tile, DimSpan extents) const {
    double tiles = 1;
    for (int loop = 0; loop < nest_.parallel_loops; ++loop) {
      const int64_t size = loop == vector_loop_    ? tile.vectors * schedule_.lanes
                           : loop == tile.row_loop ? tile.rows
                                                   : 1;
      tiles *= static_cast<double>(CeilDiv(extents[loop], size));
    }
    // A part of even a large panel stays in the second-level cache, so it comes at a mean speed.
    const double bandwidth =
        PanelBytes(tile) <= target_.resources.l2_bytes / 2
            ? kL2BytesPerCycle
            : std::sqrt(kL2BytesPerCycle * target_.resources.l3_bytes_per_cycle);
    const bool streams =
        k_ * extents[vector_loop_] * element_bytes_ > target_.resources.l1_bytes / 2;
    return tiles * (static_cast<double>(k_) * StepCycles(tile, bandwidth, streams) +
                    static_cast<double>(tile.rows * tile.vectors) + kTileOverhead);
  }

  // The epilogue costs the same for any tile. With a short K an activation may be most of the work.
  double EpilogueCycles() const {
    const std::vector<bool> in_body = nest_.BodyMask();
    double cost = 0;
    for (size_t id = 0; id < nest_.exprs.size(); ++id) {
      const Expr& expr = nest_.exprs[id];
      if (expr.kind == Expr::Kind::kApply && !in_body[id]) cost += CostOf(expr.opcode);
    }
    const int64_t points = Product(DimSpan(nest_.extents).first(nest_.parallel_loops));
    return cost * static_cast<double>(points) / static_cast<double>(schedule_.lanes);
  }

  // Beside the accumulators, the registers hold one row of the panel and one broadcast element. A
  // dot without an instruction needs one for its result, and may split each word in two.
  int64_t FittingRows(int64_t vectors) const {
    const prim::Opcode product = nest_.exprs[nest_.reduction()->operands[0]].opcode;
    const bool is_emulated = !target_.Accumulates(product);
    const int64_t halves = is_emulated && product != prim::Opcode::kDotInt16 ? 2 : 1;
    const int64_t spare = halves + (is_emulated ? halves : 0);
    return std::max<int64_t>((target_.resources.vector_registers - spare) / vectors - halves, 1);
  }

  int64_t MaxVectors() const { return std::min(kMaxVectors, schedule_.MaxVectors(nest_)); }

  // The width that is best for many rows. It must depend on neither them nor K, which they may have
  // split.
  int64_t VectorsForAnyRows() const {
    const auto cycles_of_row = [&](int64_t vectors) {
      const Tile tile{.rows = std::min(FittingRows(vectors), kCacheWays), .vectors = vectors};
      const int64_t tiles = CeilDiv(nest_.extents[vector_loop_], vectors * schedule_.lanes);
      return static_cast<double>(tiles) * StepCycles(tile, kL2BytesPerCycle, /*streams=*/true) /
             static_cast<double>(tile.rows);
    };
    int64_t best = 1;
    for (int64_t vectors = 2; vectors <= MaxVectors(); ++vectors) {
      const double margin = vectors <= kVectorsToStream ? kMarginToStream : 1;
      if (cycles_of_row(vectors) < margin * cycles_of_row(best)) best = vectors;
    }
    return best;
  }

  // A tile of several panels can't be moved back, and their distance is a constant of its code.
  bool SuitsPanels(int64_t vectors) const {
    if (!panel_vectors_ || vectors == *panel_vectors_) return true;
    return vectors % *panel_vectors_ == 0 && !schedule_.has_variable_sizes &&
           nest_.extents[vector_loop_] % (vectors * schedule_.lanes) == 0;
  }

  Tile BestTile(DimSpan extents) const {
    Tile best{.vectors = panel_vectors_.value_or(1)};
    const auto consider = [&](int row_loop, int64_t max_rows) {
      for (int64_t vectors = 1; vectors <= MaxVectors(); ++vectors) {
        if (!SuitsPanels(vectors)) continue;
        const int64_t fitting_rows = FittingRows(vectors);
        for (int64_t rows = 1; rows <= std::min(max_rows, fitting_rows); ++rows) {
          if (const Tile tile{row_loop, rows, vectors};
              Cycles(tile, extents) < Cycles(best, extents))
            best = tile;
        }
      }
    };
    consider(vector_loop_, 1);
    // Among equal tiles the first wins, and rows that lie close together are best.
    for (auto row_loop = rows_.rbegin(); row_loop != rows_.rend(); ++row_loop) {
      const int loop = *row_loop;
      const bool collides = lhs_[loop] * element_bytes_ % kCacheWayBytes == 0;
      const int64_t max_rows = collides         ? kCacheWays
                               : schedule_.wrap ? kMaxWrappedRows
                                                : target_.resources.vector_registers / 2;
      consider(loop, std::min(extents[loop], max_rows));
    }
    return best;
  }

  // So that all shapes share the code.
  Tile TileForAnyRows() const {
    Dims extents = nest_.extents;
    const auto longest =
        std::ranges::max_element(rows_, {}, [&](int loop) { return extents[loop]; });
    for (const int loop : rows_) extents[loop] = loop == *longest ? kRowsThatAnyTileDivides : 1;
    Tile tile = BestTile(extents);
    tile.rows = std::min(tile.rows, nest_.extents[tile.row_loop]);
    return tile;
  }

  void SetOrders(std::vector<int> order) {
    schedule_.tile_order = order;
    schedule_.task_order = std::move(order);
  }

  std::vector<int> BatchesRowsColumns() const {
    std::vector<int> order = batches_;
    order.insert(order.end(), rows_.begin(), rows_.end());
    order.insert(order.end(), columns_.begin(), columns_.end());
    return order;
  }

  // The RHS stays in the first-level cache, so each tile of rows meets all of it in turn, and the
  // LHS and the result stream by once, in order.
  void SweepColumns(const Tile& tile) {
    SetOrders(BatchesRowsColumns());
    const auto tiles = static_cast<double>(TileCount(schedule_.task_order));
    GroupTiles(nest_, schedule_.task_order, tiles * kCyclesInTask / schedule_.cycles, schedule_);

    // Hardware sees no stream in rows that are read side by side.
    const int64_t tile_bytes = tile.rows * lhs_[tile.row_loop] * element_bytes_;
    if (tile.rows > 1 && tile_bytes > 0 && lhs_[tile.row_loop] <= 2 * k_) {
      schedule_.prefetch.row_loop = tile.row_loop;
      schedule_.prefetch.step_bytes = CeilDiv(tile_bytes, k_ / schedule_.loops.back().tile);
    }
  }

  // A block of the LHS stays in cache, and a task runs one panel of the RHS over all of it.
  // Meanwhile the next panel arrives from memory.
  void SweepRows(const Tile& tile) {
    SetOrders(BatchesRowsColumns());
    if (rows_.empty()) return;
    // Overlapping patches take less room than K suggests.
    const int64_t row_bytes = std::min(k_, 2 * std::abs(lhs_[rows_.back()])) * element_bytes_;
    GroupTiles(nest_, rows_,
               static_cast<double>(target_.resources.l2_bytes) / 2 /
                   static_cast<double>(row_bytes * tile.rows),
               schedule_);

    int64_t tiles_in_task = 1;
    for (const int loop : rows_) tiles_in_task *= schedule_.loops[loop].block;
    const int64_t steps = tiles_in_task * k_ / schedule_.loops.back().tile;
    if (tiles_in_task > 1) schedule_.prefetch.step_bytes = CeilDiv(PanelBytes(tile), steps);
  }

  const LoopNest& nest_;
  const Target& target_;
  const Dims& lhs_;
  const Dims& rhs_;
  const int64_t element_bytes_;
  const int64_t k_;
  const int vector_loop_;
  // The parallel loops, by which operands vary along them: both, the LHS, the RHS.
  std::vector<int> batches_;
  std::vector<int> rows_;
  std::vector<int> columns_;
  // The width of the weights' panels, unless the tile may choose it.
  std::optional<int64_t> panel_vectors_;
  Schedule schedule_;
};

}  // namespace

Schedule ScheduleMatMul(const LoopNest& nest, absl::Span<const Buffer> buffers,
                        const Target& target, bool has_variable_sizes) {
  // Another copy of small weights costs little.
  const Buffer& rhs = buffers[nest.BufferOf(nest.exprs[MatMulOperands(nest).rhs].access)];
  const bool shares_panels = HasConstantRhs(nest, buffers) && rhs.bytes > target.resources.l1_bytes;
  return MatMulScheduler(nest, target, has_variable_sizes, shares_panels).Run();
}

}  // namespace planish::jit
