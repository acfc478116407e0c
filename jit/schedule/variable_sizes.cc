#include "jit/schedule/variable_sizes.h"

#include <cstdlib>
#include <limits>

namespace planish::jit {
namespace {

template <typename Code, typename Visitor>
void ForEachVariableSize(Code& code, Visitor visit) {
  auto& nest = code.nest;
  auto& schedule = code.schedule;
  if (!schedule.has_variable_sizes) return;
  for (int loop = 0; loop < nest.loop_count(); ++loop) {
    if (nest.extents[loop] == schedule.loops[loop].tile) continue;
    visit(nest.extents[loop]);
    if (!nest.IsReductionLoop(loop)) visit(schedule.loops[loop].block);
  }
  const auto visit_access = [&](auto& access) {
    const bool is_packed = access.tile_stride != 0;
    if (is_packed) visit(access.tile_stride);
    if (access.index.offset != 0) visit(access.index.offset);
    for (int loop = 0; loop < nest.loop_count(); ++loop) {
      // The rows of a panel are as long as a tile.
      if (is_packed && loop == nest.loop_count() - 1) continue;
      const int64_t largest_fixed = loop == schedule.vector_loop ? kMaxShuffledStride : 1;
      if (std::abs(access.index.strides[loop]) > largest_fixed) visit(access.index.strides[loop]);
    }
  };
  for (auto& expr : nest.exprs) {
    if (expr.kind == Expr::Kind::kLoad) visit_access(expr.access);
  }
  visit_access(nest.store);
}

}  // namespace

std::vector<const int64_t*> VariableSizes(const ScheduledNest& code) {
  std::vector<const int64_t*> sizes;
  ForEachVariableSize(code, [&](const int64_t& size) { sizes.push_back(&size); });
  return sizes;
}

std::string CodeKey(ScheduledNest code) {
  ForEachVariableSize(code, [](int64_t& size) { size = std::numeric_limits<int32_t>::min(); });
  return ToString(code.nest) + ToString(code.schedule);
}

}  // namespace planish::jit
