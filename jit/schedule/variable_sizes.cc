#include "jit/schedule/variable_sizes.h"

#include <algorithm>
#include <cstdlib>

namespace planish::jit {
namespace {

AccessId LeaderOf(const LoopNest& nest, AccessId id) {
  if (id == nest.store_id() || nest.exprs[id].kind != Expr::Kind::kLoad) return id;
  const auto free_strides = [](const Access& access) {
    return access.free_index != nullptr ? access.free_index->strides : SymDims();
  };
  const Expr& load = nest.exprs[id];
  const auto moves_alike = [&](const Expr& other) {
    return other.kind == load.kind && other.dtype == load.dtype &&
           other.access.argument == load.access.argument &&
           other.access.tile_stride == load.access.tile_stride &&
           other.access.index.strides == load.access.index.strides &&
           free_strides(other.access) == free_strides(load.access);
  };
  return static_cast<AccessId>(std::ranges::find_if(nest.exprs, moves_alike) - nest.exprs.begin());
}

}  // namespace

NestSizes::NestSizes(const ScheduledNest& code) : accesses(code.nest.store_id() + 1) {
  const auto& [nest, schedule] = code;
  const auto size = [&](int64_t value, bool may_vary, const SymInt* free = nullptr) -> Size {
    const bool is_free = free != nullptr && !free->is_constant();
    if (!is_free && !(may_vary && schedule.has_variable_sizes)) return value;
    table.push_back(is_free ? *free : value);
    return VariableSize{static_cast<int>(table.size()) - 1};
  };

  for (int loop = 0; loop < nest.loop_count(); ++loop) {
    const bool is_loop = nest.extents[loop] != schedule.loops[loop].tile;
    extents.push_back(size(nest.extents[loop], is_loop,
                           nest.has_free_sizes() ? &nest.free_extents[loop] : nullptr));
    blocks.push_back(size(schedule.loops[loop].block, is_loop && !nest.IsReductionLoop(loop)));
  }
  // The links of a chain are neighbours at any size.
  const bool offsets_vary = !nest.SumsChains();
  for (AccessId id = 0; id <= nest.store_id(); ++id) {
    if (id != nest.store_id() && !nest.exprs[id].has_index()) continue;
    // A transform's index chooses coefficients, which the code must know.
    const bool is_address = id == nest.store_id() || nest.exprs[id].kind == Expr::Kind::kLoad;
    const auto& [argument, index, tile_stride, free] = nest.access(id);
    const auto& [offset, strides] = index;
    const bool is_packed = tile_stride != 0;
    accesses[id] = {
        size(tile_stride, is_packed),
        size(offset, is_address && offset != 0 && offsets_vary, free ? &free->offset : nullptr),
        {},
        LeaderOf(nest, id)};
    if (const AccessId leader = accesses[id].leader; leader != id) {
      accesses[id].strides = accesses[leader].strides;
      continue;
    }
    for (int loop = 0; loop < nest.loop_count(); ++loop) {
      // The rows of a panel are as long as a tile.
      const bool is_panel_row = is_packed && loop == nest.loop_count() - 1;
      const int64_t largest_fixed = loop == schedule.vector_loop ? kMaxShuffledStride : 1;
      const bool is_large = std::abs(strides[loop]) > largest_fixed;
      accesses[id].strides.push_back(size(strides[loop], is_address && is_large && !is_panel_row,
                                          free ? &free->strides[loop] : nullptr));
    }
  }
}

}  // namespace planish::jit
