#include "jit/codegen/tile_cursor.h"

#include <variant>

namespace planish::jit {

using llvm::Value;

TileCursor::TileCursor(const ScheduledNest& code, const Target& target, ScalarBuilder& ir,
                       Value* arguments)
    : code_(code),
      target_(target),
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
  const std::optional<Schedule::Wrap>& wrap = schedule().wrap;
  return wrap && (loop == wrap->outer || loop == wrap->inner)
             ? ir_.Int(schedule().Extent(nest(), loop))
             : ValueOf(sizes_.extents[loop]);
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

void TileCursor::WalkTiles(int loop, Value* begin, Value* end, absl::FunctionRef<void()> body) {
  struct Walker {
    AccessId id;
    llvm::AllocaInst* pointer;
    Value* step;
  };
  EnterTile(loop, begin);
  std::vector<Walker> walkers;
  for (const AccessId id : nest().MemoryAccesses()) {
    if (sizes_.accesses[id].leader != id) continue;
    Value* step = IsPackedAlong(id, loop)
                      ? TileStride(id)
                      : ir_.CreateNSWMul(Stride(id, loop), ir_.Int(schedule().loops[loop].tile));
    if (!ScalarBuilder::SurelyIs(step, 0)) walkers.push_back({id, ir_.Variable(Base(id)), step});
  }
  ir_.For(begin, end, [&](Value* tile) {
    EnterTile(loop, tile);
    for (const Walker& walker : walkers) bases_[walker.id] = ir_.Read(walker.pointer);
    body();
    for (const auto& [id, pointer, step] : walkers) {
      ir_.CreateStore(memory_.Advance(nest().DTypeOf(id), ir_.Read(pointer), step), pointer);
    }
  });
}

void TileCursor::MoveTo(int loop, Value* start) {
  if (starts_[loop] == start) return;
  starts_[loop] = start;
  for (AccessId id = 0; id <= nest().store_id(); ++id) {
    if (bases_[id] == nullptr) continue;
    if (IsPackedAlong(id, loop) || nest().access(id).index.strides[loop] != 0) bases_[id] = nullptr;
  }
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

bool TileCursor::IsPackedAlong(AccessId id, int loop) const {
  return nest().access(id).tile_stride != 0 && loop == schedule().vector_loop;
}

Value* TileCursor::Base(AccessId id) {
  id = sizes_.accesses[id].leader;
  Value*& base = bases_[id];
  if (base != nullptr) return base;
  const Access& access = nest().access(id);
  const DType dtype = nest().DTypeOf(id);
  base = arguments_[access.argument];
  for (int loop = 0; loop < nest().loop_count(); ++loop) {
    if (IsPackedAlong(id, loop)) {
      base = memory_.Advance(dtype, base, ir_.CreateNSWMul(vector_tile_, TileStride(id)));
    } else if (access.index.strides[loop] != 0) {
      base = memory_.Advance(dtype, base, ir_.CreateNSWMul(starts_[loop], Stride(id, loop)));
    }
  }
  return base;
}

Offset TileCursor::OffsetAt(AccessId id, const Point& point) {
  Offset offset{GapsBefore(id, point), 0};
  const auto add = [&](const Size& size, int64_t times) {
    if (const auto* constant = std::get_if<int64_t>(&size)) {
      offset.constant += *constant * times;
    } else if (times != 0) {
      offset.variable =
          ir_.CreateAdd(offset.variable, ir_.CreateMul(ValueOf(size), ir_.Int(times)));
    }
  };
  const AccessSizes& sizes = sizes_.accesses[id];
  add(sizes.offset, 1);
  for (int loop = 0; loop < nest().loop_count(); ++loop) {
    int64_t steps = point.offsets[loop];
    if (IsPackedAlong(id, loop)) {
      const int64_t width = schedule().loops[loop].tile / schedule().panels;
      steps = steps / width * (nest().access(id).tile_stride / schedule().panels) + steps % width;
    }
    add(sizes.strides[loop], steps);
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
  const Offset offset = OffsetAt(id, point);
  Value* row = memory_.Advance(dtype, Base(id), offset.variable);
  return {dtype, memory_.Advance(dtype, row, ir_.Int(offset.constant)),
          Stride(id, schedule().vector_loop),
          nest().access(id).tile_stride != 0 ? schedule().lanes : point.lanes};
}

}  // namespace planish::jit
