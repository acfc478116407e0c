#include "jit/schedule/chain_schedule.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace planish::jit {
namespace {

// With more, 32 registers leave room for one vector only, and each product needs a load.
constexpr int64_t kMaxRows = 6;
constexpr int64_t kMaxVectors = 4;
// For masks, and an element of a row.
constexpr int64_t kSpareRegisters = 3;
// An element of a row takes no more.
constexpr int64_t kBytesOfLoad = 4;

// The parallel loops that the weights don't follow.
std::vector<int> RowLoops(const LoopNest& nest) {
  const int columns = nest.parallel_loops - 1;
  std::vector<int> rows;
  for (int loop = 0; loop < columns; ++loop) {
    const auto follows_both = [&](const Expr& expr) {
      const Dims& strides = expr.access.index.strides;
      return expr.kind == Expr::Kind::kLoad && strides[columns] != 0 && strides[loop] != 0;
    };
    if (std::ranges::none_of(nest.exprs, follows_both)) rows.push_back(loop);
  }
  return rows;
}

}  // namespace

Schedule ScheduleSumOfChains(const LoopNest& nest, const Target& target, bool has_variable_sizes) {
  const int columns = nest.parallel_loops - 1;
  Schedule schedule{.loops = std::vector<Schedule::Loop>(nest.loop_count()),
                    .vector_loop = columns,
                    .lanes = target.Lanes(nest.WidestFloat()),
                    .has_variable_sizes = has_variable_sizes};

  // Each point has a total and a chain, and each vector its word and its codes.
  const int64_t pairs = (target.resources.vector_registers - kSpareRegisters) / 2;
  const std::vector<int> row_loops = RowLoops(nest);
  int64_t rows = 1;
  if (!row_loops.empty()) {
    const int loop =
        *std::ranges::max_element(row_loops, {}, [&](int i) { return nest.extents[i]; });
    const int64_t extent = nest.extents[loop];
    const int64_t most = std::min(kMaxRows, pairs - 1);
    rows = schedule.loops[loop].tile =
        has_variable_sizes ? std::min(extent, most) : CeilDiv(extent, CeilDiv(extent, most));
  }
  const auto vectors = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(
      std::min({pairs / (rows + 1), kMaxVectors, schedule.MaxVectors(nest)}))));
  schedule.loops[columns].tile = std::min(nest.extents[columns], vectors * schedule.lanes);

  const auto loads = std::ranges::count(nest.exprs, Expr::Kind::kLoad, &Expr::kind);
  schedule.cycles = static_cast<double>(Product(nest.extents)) * static_cast<double>(loads) /
                    static_cast<double>(schedule.lanes);

  // A block of rows meets all the columns before the next block starts.
  std::vector<int> others(nest.parallel_loops);
  std::iota(others.begin(), others.end(), 0);
  std::erase_if(others, [&](int loop) { return std::ranges::count(row_loops, loop) > 0; });
  schedule.task_order = row_loops;
  schedule.task_order.insert(schedule.task_order.end(), others.begin(), others.end());
  schedule.tile_order = schedule.task_order;
  const int64_t terms = Product(DimSpan(nest.extents).subspan(nest.parallel_loops));
  GroupTiles(nest, row_loops,
             static_cast<double>(target.resources.l2_bytes) / 2 /
                 static_cast<double>(Product({rows, terms, loads, kBytesOfLoad})),
             schedule);
  schedule.loops[columns].block = schedule.TileCount(nest, columns);

  if (others.size() > 1) {
    const AccessId words = WordsOf(nest);
    int64_t steps = terms;
    for (const Schedule::Loop& loop : schedule.loops) steps *= loop.block;
    const int64_t panel = nest.access(words).index.strides[columns - 1] * kBytesOfLoad;
    schedule.prefetch.step_bytes =
        static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(CeilDiv(panel, steps))));
  }
  return schedule;
}

AccessId WordsOf(const LoopNest& nest) {
  const auto panel_stride = [&](AccessId id) {
    const Dims& strides = nest.access(id).index.strides;
    return strides[nest.parallel_loops - 1] != 0 ? strides[nest.parallel_loops - 2] : 0;
  };
  return std::ranges::max(nest.MemoryAccesses(), {}, panel_stride);
}

}  // namespace planish::jit
