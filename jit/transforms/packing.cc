#include "jit/transforms/packing.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/cancellation.h"
#include "core/status.h"
#include "core/strided_copy.h"
#include "primitives/narrow_floats.h"

namespace planish::jit {
namespace {

// Packing at run time pays only if the panels are read this often.
constexpr int64_t kMinReuseForPacking = 8;
// With up to this many rows, a matmul takes longer to fetch its weights than to multiply by them.
constexpr int64_t kMaxRowsThatWait = 24;

// [parallel loops that the RHS varies along..., panel, reduction loops..., column in the panel]
struct PanelLayout {
  PanelLayout(const ScheduledNest& matmul, const Affine& rhs) {
    const auto& [nest, schedule] = matmul;
    const int vector_loop = schedule.vector_loop;
    columns = nest.extents[vector_loop];
    width = schedule.loops[vector_loop].tile;
    panels = schedule.TileCount(nest, vector_loop);
    packed.index.strides.resize(nest.loop_count());
    packed.index.strides[vector_loop] = 1;
    size = RoundUp(width, schedule.lanes);
    for (int loop = nest.loop_count() - 1; loop >= 0; --loop) {
      if (loop == vector_loop) {
        packed.tile_stride = std::exchange(size, size * panels);
      } else if (nest.IsReductionLoop(loop) || rhs.strides[loop] != 0) {
        packed.index.strides[loop] = std::exchange(size, size * nest.extents[loop]);
        loops.insert(loops.begin(), loop);
      }
    }
    loops.push_back(vector_loop);
    for (const int loop : loops) {
      from.dims.push_back(nest.extents[loop]);
      from.strides.push_back(rhs.strides[loop]);
      to.strides.push_back(packed.index.strides[loop]);
    }
    to.dims = from.dims;
  }

  // How the matmul will read the packed copy.
  Access packed;
  int64_t size;
  int64_t columns;
  int64_t width;
  int64_t panels;
  // The matmul's loops that select an element, the vector loop last, and both sides along them.
  std::vector<int> loops;
  StridedView from;
  StridedView to;
};

absl::StatusOr<Tensor> PackNow(const Tensor& source, const PanelLayout& layout) {
  ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(source.dtype(), {layout.size}));
  if (layout.to.strides[layout.to.rank() - 2] != layout.width)
    std::memset(packed.mutable_raw(), 0, packed.byte_size());
  const int column_axis = layout.from.rank() - 1;
  for (int64_t panel = 0; panel < layout.panels; ++panel) {
    const int64_t first_column = std::min(panel * layout.width, layout.columns - layout.width);
    StridedView to = layout.to.Sliced(column_axis, 0, layout.width);
    to.offset = panel * layout.packed.tile_stride;
    StridedCopy(layout.from.Sliced(column_axis, first_column, layout.width), to)
        .Run(source, packed);
  }
  return packed;
}

ScheduledNest MakePackingNest(const ScheduledNest& matmul, const PanelLayout& layout,
                              Argument source, int destination, DType dtype) {
  ScheduledNest packer;
  auto& [nest, schedule] = packer;
  nest.extents = layout.from.dims;
  nest.parallel_loops = nest.loop_count();
  nest.exprs = {
      {.kind = Expr::Kind::kLoad, .dtype = dtype, .access = {0, {0, layout.from.strides}}}};
  nest.store = {1, {0, layout.to.strides}, layout.packed.tile_stride};
  nest.arguments = {source, {destination, 0}};
  nest.source = matmul.nest.source;
  nest.strip = matmul.nest.strip;

  schedule.loops.resize(nest.loop_count());
  schedule.loops.back().tile = layout.width;
  schedule.vector_loop = nest.loop_count() - 1;
  schedule.lanes = matmul.schedule.lanes;
  schedule.has_variable_sizes = matmul.schedule.has_variable_sizes;
  schedule.task_order.resize(nest.loop_count());
  std::iota(schedule.task_order.begin(), schedule.task_order.end(), 0);
  schedule.tile_order = schedule.task_order;
  schedule.cycles = static_cast<double>(layout.size) / 4;
  GroupTiles(nest, schedule.task_order, kCyclesInTask * 4 / static_cast<double>(layout.width),
             schedule);
  return packer;
}

bool PaysToPackAtRunTime(const ScheduledNest& matmul, const Affine& rhs, int64_t bytes,
                         const Target& target) {
  int64_t reuse = 1;
  int64_t batches = 1;
  for (int loop = 0; loop < matmul.schedule.vector_loop; ++loop) {
    (rhs.strides[loop] == 0 ? reuse : batches) *= matmul.schedule.TileCount(matmul.nest, loop);
  }
  // Rows whose distance has a large power of two in it crowd into a few of the cache's sets.
  const auto element_bytes = static_cast<int64_t>(ElementSize(matmul.nest.reduction()->dtype));
  const int64_t spacing = std::gcd(rhs.strides.back() * element_bytes, kCacheWayBytes);
  const int64_t room = std::max(bytes / batches, matmul.nest.extents.back() * spacing);
  return reuse >= kMinReuseForPacking && room > target.resources.l1_bytes;
}

// Whether the matmul's RHS is widened weights, and fetching fewer bytes is worth a conversion after
// each load. Strips find their weights in the cache.
bool PaysToWidenOnLoad(const LoopNest& nest, const Buffer& weights, const Target& target) {
  if (weights.derivation != std::vector<Buffer::Step>{Buffer::Widen{}}) return false;
  const Dims& strides = nest.exprs[MatMulOperands(nest).rhs].access.index.strides;
  int64_t rows = 1;
  for (int loop = 0; loop < nest.parallel_loops; ++loop)
    rows *= strides[loop] == 0 ? nest.extents[loop] : 1;
  return rows <= kMaxRowsThatWait && !nest.strip && weights.bytes > target.resources.l1_bytes;
}

// Makes the RHS, which is packed by now, a load of `dtype` and a conversion.
void WidenOnLoad(ScheduledNest& matmul, DType dtype) {
  std::vector<Expr>& exprs = matmul.nest.exprs;
  const AccessId rhs = MatMulOperands(matmul.nest).rhs;
  for (Expr& expr : exprs) {
    for (int& operand : expr.operands) operand += operand >= rhs ? 1 : 0;
  }
  const DType wide = std::exchange(exprs[rhs].dtype, dtype);
  exprs.insert(exprs.begin() + rhs + 1,
               Expr{Expr::Kind::kApply, wide, prim::Opcode::kConvert, {rhs}});
  if (Schedule::Prefetch& prefetch = matmul.schedule.prefetch; !prefetch.row_loop) {
    prefetch.step_bytes =
        CeilDiv(prefetch.step_bytes, static_cast<int64_t>(ElementSize(wide) / ElementSize(dtype)));
  }
}

// Returns the nest that packs at run time, if there is to be one.
absl::StatusOr<std::optional<ScheduledNest>> PackRhs(ScheduledNest& matmul, const Target& target,
                                                     std::vector<Buffer>& buffers,
                                                     WeightCache& cache) {
  LoopNest& nest = matmul.nest;
  Expr& rhs = nest.exprs[MatMulOperands(nest).rhs];
  const auto element_bytes = static_cast<int64_t>(ElementSize(rhs.dtype));
  Argument source = nest.arguments[rhs.access.argument];
  source.byte_offset += rhs.access.index.offset * element_bytes;
  PanelLayout layout(matmul, rhs.access.index);
  layout.from.offset = source.byte_offset / element_bytes;

  Buffer packed{.kind = nest.strip ? Buffer::Kind::kLocal : Buffer::Kind::kTemporary,
                .bytes = layout.size * element_bytes};
  const int packed_buffer = static_cast<int>(buffers.size());
  std::optional<ScheduledNest> packer;
  if (Buffer weights = buffers[source.buffer]; weights.kind == Buffer::Kind::kConstant) {
    if (PaysToWidenOnLoad(nest, weights, target)) weights.derivation.clear();
    const std::string key =
        absl::StrCat(layout.from.offset, " ", absl::StrJoin(layout.from.dims, ","), " ",
                     absl::StrJoin(layout.from.strides, ","), " ", layout.width, " ",
                     absl::StrJoin(layout.to.strides, ","));
    packed.kind = Buffer::Kind::kConstant;
    ASSIGN_OR_RETURN(packed.constant, cache.Get(weights, key, [&](const Tensor& value) {
      return PackNow(value, layout);
    }));
    packed.bytes = packed.constant.byte_size();
  } else if (PaysToPackAtRunTime(matmul, rhs.access.index, packed.bytes, target)) {
    packer = MakePackingNest(matmul, layout, source, packed_buffer, rhs.dtype);
  } else {
    if (!matmul.schedule.prefetch.row_loop) matmul.schedule.prefetch.step_bytes = 0;
    return std::nullopt;
  }
  buffers.push_back(std::move(packed));

  // Another load may share the RHS's argument, and then it must stay.
  const int argument = rhs.access.argument;
  const auto sharers = std::ranges::count_if(nest.exprs, [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kLoad && expr.access.argument == argument;
  });
  rhs.access = layout.packed;
  rhs.access.argument = sharers == 1 ? argument : static_cast<int>(nest.arguments.size());
  nest.arguments.resize(std::max<size_t>(nest.arguments.size(), rhs.access.argument + 1));
  nest.arguments[rhs.access.argument] = {packed_buffer, 0};
  if (const Tensor& panels = buffers.back().constant;
      panels.has_value() && WidensToFloat32(panels.dtype())) {
    WidenOnLoad(matmul, panels.dtype());
  }
  return packer;
}

}  // namespace

absl::Status PackMatMuls(ScheduledProgram& program, const Target& target, WeightCache& cache) {
  for (ScheduledNest& code : std::exchange(program.nests, {})) {
    if (code.nest.is_matmul) {
      Poll();
      ASSIGN_OR_RETURN(std::optional<ScheduledNest> packer,
                       PackRhs(code, target, program.buffers, cache));
      if (packer) program.nests.push_back(*std::move(packer));
    }
    program.nests.push_back(std::move(code));
  }
  return absl::OkStatus();
}

}  // namespace planish::jit
