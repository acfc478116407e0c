#include "jit/codegen/tile_cursor.h"

#include <algorithm>

#include "jit/schedule/variable_sizes.h"

namespace planish::jit {

using llvm::Value;

TileCursor::TileCursor(const ScheduledNest& code, ScalarBuilder& ir, Value* arguments)
    : code_(code),
      ir_(ir),
      memory_(ir, code.schedule.lanes),
      starts_(code.nest.loop_count(), ir.Int(0)) {
  for (size_t i = 0; i <= nest().arguments.size(); ++i) {
    Value* slot = ir_.CreateConstGEP1_64(ir_.getPtrTy(), arguments, i);
    arguments_.push_back(ir_.CreateLoad(ir_.getPtrTy(), slot));
  }
  for (const int64_t* size : VariableSizes(code_)) {
    Value* slot = ir_.CreateConstGEP1_64(ir_.getInt64Ty(), arguments_.back(), variables_.size());
    variables_[size] = ir_.CreateLoad(ir_.getInt64Ty(), slot);
  }
}

Value* TileCursor::Size(const int64_t& field) {
  const auto variable = variables_.find(&field);
  return variable != variables_.end() ? variable->second : ir_.Int(field);
}

Value* TileCursor::Extent(int loop) {
  return schedule().wrap ? ir_.Int(schedule().Extent(nest(), loop)) : Size(nest().extents[loop]);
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
  bases_.clear();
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

Value* TileCursor::Base(const Access& access, DType dtype) {
  Value*& base = bases_[&access];
  if (base != nullptr) return base;
  base = arguments_[access.argument];
  for (int loop = 0; loop < nest().loop_count(); ++loop) {
    if (access.tile_stride != 0 && loop == schedule().vector_loop) {
      base = memory_.Advance(dtype, base, ir_.CreateNSWMul(vector_tile_, TileStride(access)));
    } else if (access.index.strides[loop] != 0) {
      base = memory_.Advance(dtype, base, ir_.CreateNSWMul(starts_[loop], Stride(access, loop)));
    }
  }
  return base;
}

Value* TileCursor::OffsetAt(const Access& access, const Point& point) {
  Value* offset = Size(access.index.offset);
  for (int loop = 0; loop < nest().loop_count(); ++loop) {
    if (point.offsets[loop] == 0) continue;
    offset =
        ir_.CreateAdd(offset, ir_.CreateMul(Stride(access, loop), ir_.Int(point.offsets[loop])));
  }
  return offset;
}

Value* TileCursor::GapsBefore(const Access& access, const Point& point) {
  if (!schedule().wrap) return ir_.Int(0);
  const auto [outer, inner] = *schedule().wrap;
  const int64_t length = nest().extents[inner];
  const int64_t gap = access.index.strides[outer] - length * access.index.strides[inner];
  if (gap == 0 || point.offsets[inner] == 0) return ir_.Int(0);
  Value* position = ir_.CreateAdd(starts_[inner], ir_.Int(point.offsets[inner]));
  return ir_.CreateMul(ir_.CreateUDiv(position, ir_.Int(length)), ir_.Int(gap));
}

VectorMemory::Lanes TileCursor::Locate(const Access& access, DType dtype, const Point& point) {
  Value* row = memory_.Advance(dtype, Base(access, dtype), GapsBefore(access, point));
  return {dtype, memory_.Advance(dtype, row, OffsetAt(access, point)),
          Stride(access, schedule().vector_loop),
          access.tile_stride != 0 ? schedule().lanes : point.lanes};
}

}  // namespace planish::jit
