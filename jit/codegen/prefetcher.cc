#include "jit/codegen/prefetcher.h"

#include <vector>

#include "jit/schedule/chain_schedule.h"

namespace planish::jit {
namespace {

constexpr int64_t kCacheLineBytes = 64;

}  // namespace

void Prefetcher::StartTask() {
  if (plan_.step_bytes == 0 || plan_.row_loop) return;
  const LoopNest& nest = cursor_.nest();
  if (!nest.is_matmul)
    return AimAt(WordsOf(nest), cursor_.Stride(WordsOf(nest), nest.parallel_loops - 2));
  const AccessId panel = MatMulOperands(nest).rhs;
  AimAt(panel, cursor_.TileStride(panel));
}

void Prefetcher::StartTile(const Points& points) {
  const LoopNest& nest = cursor_.nest();
  const std::vector<bool> in_body = nest.BodyMask();
  for (const AccessId id : nest.MemoryAccesses()) {
    if (id != nest.store_id() && in_body[id]) {
      if (plan_.next_window_row) FetchRows(id, Below(points));
    } else if (plan_.epilogue) {
      FetchRows(id, points);
    }
  }
  if (const std::optional<int> loop = plan_.row_loop) {
    const AccessId lhs = MatMulOperands(nest).lhs;
    AimAt(lhs,
          ir_.CreateMul(ir_.Int(cursor_.schedule().loops[*loop].tile), cursor_.Stride(lhs, *loop)));
  }
}

void Prefetcher::Step() {
  if (plan_.step_bytes == 0) return;
  llvm::Value* address = ir_.Read(next_address_);
  for (int64_t offset = 0; offset < plan_.step_bytes; offset += kCacheLineBytes) {
    Fetch(ir_.CreatePtrAdd(address, ir_.Int(offset)));
  }
  ir_.CreateStore(ir_.CreatePtrAdd(address, ir_.Int(plan_.step_bytes)), next_address_);
}

Points Prefetcher::Below(Points points) const {
  const int rows = cursor_.nest().loop_count() - 2;
  for (Point& point : points) point.offsets[rows] = cursor_.nest().extents[rows];
  return points;
}

void Prefetcher::AimAt(AccessId operand, llvm::Value* distance) {
  const DType dtype = cursor_.nest().DTypeOf(operand);
  next_address_ = ir_.Variable(cursor_.memory().Advance(dtype, cursor_.Base(operand), distance));
}

void Prefetcher::FetchRows(AccessId id, const Points& points) {
  const LoopNest& nest = cursor_.nest();
  const Schedule& schedule = cursor_.schedule();
  // What all rows share, a bias for instance, is there already.
  bool has_rows = false;
  for (int loop = 0; loop < schedule.vector_loop; ++loop) {
    has_rows |= schedule.loops[loop].tile > 1 && nest.access(id).index.strides[loop] != 0;
  }
  if (!has_rows) return;
  for (const Point& point : points) {
    const int64_t bytes = point.offsets[schedule.vector_loop] * ElementSize(nest.DTypeOf(id));
    if (bytes % kCacheLineBytes == 0) Fetch(cursor_.Locate(id, point).first);
  }
}

void Prefetcher::Fetch(llvm::Value* address) {
  // For reading, into the second-level cache, as data.
  ir_.CreateIntrinsic(llvm::Intrinsic::prefetch, {ir_.getPtrTy()},
                      {address, ir_.getInt32(0), ir_.getInt32(2), ir_.getInt32(1)});
}

}  // namespace planish::jit
