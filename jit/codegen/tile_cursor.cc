#include "jit/codegen/tile_cursor.h"

#include <algorithm>
#include <variant>

namespace planish::jit {

using llvm::Value;

TileCursor::TileCursor(const ScheduledNest& code, ScalarBuilder& ir, Value* arguments)
    : code_(code),
      sizes_(code),
      ir_(ir),
      memory_(ir, code.schedule.lanes),
      starts_(code.nest.loop_count(), ir.Int(0)),
      bases_(sizes_.accesses.size()) {
  for (size_t i = 0; i <= nest().arguments.size(); ++i) {
    Value* slot = ir_.CreateConstGEP1_64(ir_.getPtrTy(), arguments, i);
    arguments_.push_back(ir_.CreateLoad(ir_.getPtrTy(), slot));
  }
  for (size_t i = 0; i < sizes_.table.size(); ++i) {
    Value* slot = ir_.CreateConstGEP1_64(ir_.getInt64Ty(), arguments_.back(), i);
    variables_.push_back(ir_.CreateLoad(ir_.getInt64Ty(), slot));
  }
}

Value* TileCursor::ValueOf(const Size& size) {
  const auto* variable = std::get_if<VariableSize>(&size);
  return variable != nullptr ? variables_[variable->slot] : ir_.Int(std::get<int64_t>(size));
}

Value* TileCursor::Extent(int loop) {
  return schedule().wrap ? ir_.Int(schedule().Extent(nest(), loop)) : ValueOf(sizes_.extents[loop]);
}

Value* TileCursor::TileCount(int loop) {
  return ir_.CeilOf(Extent(loop), ir_.Int(schedule().loops[loop].tile));
}

void TileCursor::EnterTile(int loop, Value* tile) {
  const std::optional<Schedule::Wrap>& wrap = schedule().wrap;
  if (wrap && loop == wrap->outer) return;
  Value* size = ir_.Int(schedule().loops[loop].tile);
  Value* start = ir_.CreateNSWMul(tile, size);
  if (!nest().IsReductionLoop(loop) && !ir_.SurelyDivides(size, Extent(loop))) {
    start = ir_.Min(start, ir_.CreateSub(Extent(loop), size));
  }
  if (loop == schedule().vector_loop) vector_tile_ = tile;
  if (wrap && loop == wrap->inner) {
    Value* length = ir_.Int(nest().extents[loop]);
    MoveTo(wrap->outer, ir_.CreateUDiv(start, length));
    start = ir_.CreateURem(start, length);
  }
  MoveTo(loop, start);
}

void TileCursor::MoveTo(int loop, Value* start) {
  starts_[loop] = start;
  std::ranges::fill(bases_, nullptr);
}

Points TileCursor::Spread(const Points& points, int loop) const {
  const bool is_vector = loop == schedule().vector_loop;
  const int64_t count = schedule().loops[loop].tile;
  Points spread;
  for (const Point& point : points) {
    for (int64_t offset = 0; offset < count; offset += is_vector ? schedule().lanes : 1) {
      spread.push_back(point);
      spread.back().offsets[loop] = offset;
      if (is_vector) spread.back().lanes = std::min(schedule().lanes, count - offset);
    }
  }
  return spread;
}

Value* TileCursor::Base(AccessId id) {
  Value*& base = bases_[id];
  if (base != nullptr) return base;
  const Access& access = nest().access(id);
  const DType dtype = nest().DTypeOf(id);
  base = arguments_[access.argument];
  for (int loop = 0; loop < nest().loop_count(); ++loop) {
    if (access.tile_stride != 0 && loop == schedule().vector_loop) {
      base = memory_.Advance(dtype, base, ir_.CreateNSWMul(vector_tile_, TileStride(id)));
    } else if (access.index.strides[loop] != 0) {
      base = memory_.Advance(dtype, base, ir_.CreateNSWMul(starts_[loop], Stride(id, loop)));
    }
  }
  return base;
}

Value* TileCursor::OffsetAt(AccessId id, const Point& point) {
  Value* offset = ValueOf(sizes_.accesses[id].offset);
  for (int loop = 0; loop < nest().loop_count(); ++loop) {
    int64_t steps = point.offsets[loop];
    if (steps == 0) continue;
    if (const int64_t stride = nest().access(id).tile_stride;
        stride != 0 && loop == schedule().vector_loop) {
      const int64_t width = schedule().loops[loop].tile / schedule().panels;
      steps = steps / width * (stride / schedule().panels) + steps % width;
    }
    offset = ir_.CreateAdd(offset, ir_.CreateMul(Stride(id, loop), ir_.Int(steps)));
  }
  return offset;
}

Value* TileCursor::GapsBefore(AccessId id, const Point& point) {
  if (!schedule().wrap) return ir_.Int(0);
  const auto [outer, inner] = *schedule().wrap;
  const int64_t length = nest().extents[inner];
  const Dims& strides = nest().access(id).index.strides;
  const int64_t gap = strides[outer] - length * strides[inner];
  if (gap == 0 || point.offsets[inner] == 0) return ir_.Int(0);
  Value* position = ir_.CreateAdd(starts_[inner], ir_.Int(point.offsets[inner]));
  return ir_.CreateMul(ir_.CreateUDiv(position, ir_.Int(length)), ir_.Int(gap));
}

VectorMemory::Lanes TileCursor::Locate(AccessId id, const Point& point) {
  const DType dtype = nest().DTypeOf(id);
  Value* row = memory_.Advance(dtype, Base(id), GapsBefore(id, point));
  return {dtype, memory_.Advance(dtype, row, OffsetAt(id, point)),
          Stride(id, schedule().vector_loop),
          nest().access(id).tile_stride != 0 ? schedule().lanes : point.lanes};
}

}  // namespace planish::jit
