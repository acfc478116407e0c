#include "jit/codegen/nest_emitter.h"

#include <vector>

#include "jit/codegen/back_end.h"
#include "jit/codegen/point_values.h"
#include "jit/codegen/prefetcher.h"
#include "jit/codegen/reduction_emitter.h"
#include "jit/codegen/scalar_builder.h"
#include "jit/codegen/tile_cursor.h"

namespace planish::jit {
namespace {

using llvm::Value;

// The parallel loops: tasks, and the tiles of each.
class NestEmitter {
 public:
  NestEmitter(const ScheduledNest& code, const Target& target, llvm::Function& function)
      : nest_(code.nest),
        schedule_(code.schedule),
        function_(function),
        ir_(function),
        cursor_(code, target, ir_, function.getArg(0)),
        prefetcher_(cursor_) {}

  void Run() {
    if (!cursor_.has_variable_sizes() && schedule_.TaskCount(nest_) == 1) {
      EmitTask(ir_.Int(0));
    } else {
      ir_.For(function_.getArg(1), function_.getArg(2), [&](Value* task) { EmitTask(task); });
    }
    ir_.CreateRetVoid();
  }

 private:
  void EmitTask(Value* task) {
    std::vector<Value*> first_tiles(nest_.parallel_loops);
    for (auto loop = schedule_.task_order.rbegin(); loop != schedule_.task_order.rend(); ++loop) {
      Value* block_size = cursor_.TilesInBlock(*loop);
      Value* blocks = ir_.CeilOf(cursor_.TileCount(*loop), block_size);
      Value* block = ScalarBuilder::SurelyIs(blocks, 1) ? ir_.Int(0) : ir_.CreateURem(task, blocks);
      task = ir_.CreateUDiv(task, blocks);
      first_tiles[*loop] = ir_.CreateNSWMul(block, block_size);
      cursor_.EnterTile(*loop, first_tiles[*loop]);
    }
    prefetcher_.StartTask();
    EmitTiles(schedule_.tile_order, first_tiles);
  }

  void EmitTiles(absl::Span<const int> loops, const std::vector<Value*>& first_tiles) {
    if (loops.empty()) return EmitTile();
    const int loop = loops.front();
    Value* block = cursor_.TilesInBlock(loop);
    if (ScalarBuilder::SurelyIs(block, 1)) return EmitTiles(loops.subspan(1), first_tiles);
    Value* tiles = cursor_.TileCount(loop);
    Value* end = ir_.CreateNSWAdd(first_tiles[loop], block);
    if (!ir_.SurelyDivides(block, tiles)) end = ir_.Min(end, tiles);
    ir_.For(first_tiles[loop], end, [&](Value* tile) {
      cursor_.EnterTile(loop, tile);
      EmitTiles(loops.subspan(1), first_tiles);
    });
  }

  void EmitTile() {
    Points points = {cursor_.Origin()};
    for (int loop = 0; loop < nest_.parallel_loops; ++loop) points = cursor_.Spread(points, loop);
    prefetcher_.StartTile(points);

    std::vector<PointValues> values;
    values.reserve(points.size());
    for (const Point& point : points) values.emplace_back(cursor_, point);
    if (nest_.reduction() != nullptr) {
      const std::vector<Value*> totals = EmitReduction(points, cursor_, prefetcher_);
      for (size_t i = 0; i < points.size(); ++i) values[i].Set(nest_.reduction_id(), totals[i]);
    }
    const int result = static_cast<int>(nest_.exprs.size()) - 1;
    const size_t group = nest_.HasMathFunction() ? kInterleavedVectors : 1;
    for (size_t i = 0; i < points.size(); ++i) {
      if (i % group == 0) PointValues::Interleave(absl::MakeSpan(values).subspan(i, group), result);
      cursor_.memory().Store(cursor_.Locate(nest_.store_id(), points[i]), values[i].Get(result));
    }
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  llvm::Function& function_;
  ScalarBuilder ir_;
  TileCursor cursor_;
  Prefetcher prefetcher_;
};

// A math function is a long chain of dependent instructions. In the innermost loop it gains a few
// percent from scheduling, which a CPU that runs out of order does not need otherwise.
bool IsBoundByLatency(const LoopNest& nest) {
  if (nest.reduction() == nullptr) return nest.HasMathFunction();
  const std::vector<bool> in_body = nest.BodyMask();
  for (size_t i = 0; i < nest.exprs.size(); ++i) {
    if (in_body[i] && IsMathFunction(nest.exprs[i].opcode)) return true;
  }
  return false;
}

}  // namespace

void EmitNest(const ScheduledNest& code, const Target& target, const std::string& name,
              llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  auto* type = llvm::FunctionType::get(
      types.getVoidTy(), {types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty()}, false);
  llvm::Function* function =
      llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  if (IsBoundByLatency(code.nest)) function->addFnAttr(kScheduleAttribute);
  NestEmitter(code, target, *function).Run();
}

}  // namespace planish::jit
