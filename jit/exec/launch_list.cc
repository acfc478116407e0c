#include "jit/exec/launch_list.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "jit/schedule/variable_sizes.h"

namespace planish::jit {
namespace {

constexpr double kCyclesPerNanosecond = 3;

int64_t CountFlops(const LoopNest& nest) {
  const std::vector<bool> is_in_body = nest.BodyMask();
  const int64_t points = Product(DimSpan(nest.extents).first(nest.parallel_loops));
  int64_t flops = 0;
  for (size_t i = 0; i < nest.exprs.size(); ++i) {
    const Expr& expr = nest.exprs[i];
    // A dot counts as the float operations that it replaces, with its share of the sum.
    if (IsDot(expr.opcode))
      return Product(nest.extents) * (expr.opcode == prim::Opcode::kDotInt8 ? 8 : 4);
    if (!IsFloat(expr.dtype) || expr.opcode == prim::Opcode::kConvert) continue;
    const int64_t times =
        is_in_body[i] || expr.kind == Expr::Kind::kReduce ? Product(nest.extents) : points;
    if (expr.kind == Expr::Kind::kApply || expr.kind == Expr::Kind::kReduce) flops += times;
  }
  return flops;
}

// A bound on the distinct elements that the access reaches.
int64_t CountElements(const Access& access, DimSpan extents, bool is_gathered) {
  int64_t visits = 1;
  int64_t span = 1;
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    const int64_t stride = std::abs(access.index.strides[loop]);
    if (stride != 0 || is_gathered) visits *= extents[loop];
    span += stride * (extents[loop] - 1);
  }
  return is_gathered || access.tile_stride != 0 ? visits : std::min(visits, span);
}

int64_t CountBytes(const LoopNest& nest, absl::Span<const Buffer> buffers) {
  std::map<int, int64_t> reads;
  for (const Expr& expr : nest.exprs) {
    if (expr.kind != Expr::Kind::kLoad) continue;
    reads[nest.BufferOf(expr.access)] +=
        CountElements(expr.access, nest.extents, !expr.operands.empty()) *
        static_cast<int64_t>(ElementSize(expr.dtype));
  }
  int64_t bytes = Product(DimSpan(nest.extents).first(nest.parallel_loops)) *
                  static_cast<int64_t>(ElementSize(nest.exprs.back().dtype));
  for (const auto& [buffer, read] : reads) bytes += std::min(read, buffers[buffer].bytes);
  return bytes;
}

}  // namespace

LaunchList ListLaunches(const ScheduledProgram& program) {
  LaunchList list{.guards = program.guards};
  for (const Buffer& buffer : program.buffers) {
    list.buffers.push_back({.kind = buffer.kind,
                            .bytes = buffer.bytes,
                            .position = buffer.position,
                            .free_bytes = buffer.free_bytes,
                            .iota_start = buffer.iota_start});
  }
  const auto keep = [&](int buffer) {
    list.buffers[buffer].constant = program.buffers[buffer].constant;
  };
  for (const ScheduledNest& scheduled : program.nests) {
    const auto& [nest, schedule] = scheduled;
    Launch& launch = list.launches.emplace_back(
        Launch{.tasks = schedule.TaskCount(nest),
               .nanoseconds = schedule.cycles / kCyclesPerNanosecond,
               .arguments = nest.arguments,
               .output = nest.store.argument,
               .strip = nest.strip,
               .part = {nest.source, CountFlops(nest), CountBytes(nest, program.buffers)}});
    if (schedule.has_variable_sizes) launch.sizes = NestSizes(scheduled).table.typical();
    for (const Argument& argument : nest.arguments) keep(argument.buffer);
  }
  for (const int guard : list.guards) keep(guard);
  return list;
}

}  // namespace planish::jit
