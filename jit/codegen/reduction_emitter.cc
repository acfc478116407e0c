#include "jit/codegen/reduction_emitter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "jit/codegen/dots.h"
#include "jit/codegen/opcodes.h"
#include "jit/codegen/point_values.h"
#include "jit/codegen/vector.h"

namespace planish::jit {
namespace {

using llvm::Value;

class ReductionEmitter {
 public:
  ReductionEmitter(TileCursor& cursor, Prefetcher& prefetcher)
      : cursor_(cursor),
        prefetcher_(prefetcher),
        ir_(cursor.ir()),
        nest_(cursor.nest()),
        schedule_(cursor.schedule()),
        reduction_(*nest_.reduction()) {}

  // The vector loop is a parallel one: each lane of each point has its own total.
  std::vector<Value*> ReduceInLanes(const Points& points) {
    const std::vector<Term> terms = TermsOfStep(points);
    MakeAccumulators(points.size());
    const auto step = [&] {
      prefetcher_.Step();
      std::vector<PointValues> values;
      values.reserve(terms.size());
      for (const Term& term : terms) values.emplace_back(cursor_, term.point);
      if (nest_.SumsChains()) PointValues::InterleaveChains(absl::MakeSpan(values));
      for (size_t i = 0; i < terms.size(); ++i) {
        const size_t total = terms[i].total;
        // A matmul's tile fills the registers, so loading early for the next tap would spill it.
        if (nest_.is_matmul && total == 0) ir_.Barrier();
        ir_.CreateStore(Accumulate(ir_.Read(accumulators_[total]), std::move(values[i])),
                        accumulators_[total]);
      }
    };
    if (reduction_.has_limit() && ScalarLoops().size() == 1) {
      limit_ = LargestLimit(points);
      ir_.If(ir_.CreateICmpSGT(limit_, ir_.Int(0)), [&] { ForEachStep(ScalarLoops(), step); });
    } else {
      ForEachStep(ScalarLoops(), step);
    }
    return Totals();
  }

  // The vector loop is a reduction loop: lanes hold partial totals, which are combined at the end.
  std::vector<Value*> ReduceAcrossLanes(const Points& points) {
    const int loop = schedule_.vector_loop;
    const size_t partials = CeilDiv(schedule_.loops[loop].tile, schedule_.lanes);
    MakeAccumulators(points.size() * partials);
    // Takes in the current tile, but for its first `skipped` elements.
    const auto accumulate = [&](Value* skipped) {
      VectorMemory& memory = cursor_.memory();
      auto accumulator = accumulators_.begin();
      for (const Point& point : cursor_.Spread(points, loop)) {
        Value* counts =
            ir_.CreateAnd(memory.MaskFrom(ir_.CreateSub(skipped, ir_.Int(point.offsets[loop]))),
                          memory.Mask(point.lanes, schedule_.lanes));
        Value* before = ir_.Read(*accumulator);
        ir_.CreateStore(ir_.CreateSelect(counts, Accumulate(before, {cursor_, point}), before),
                        *accumulator++);
      }
    };
    ForEachStep(ScalarLoops(), [&] {
      ForEachStep({loop}, [&] { accumulate(ir_.Int(0)); });
      // The rest, as a last tile that is moved back to end where the loop does.
      Value* tile = ir_.Int(schedule_.loops[loop].tile);
      Value* extent = cursor_.Extent(loop);
      if (ir_.SurelyDivides(tile, extent)) return;
      cursor_.MoveTo(loop, ir_.CreateSub(extent, tile));
      accumulate(ir_.CreateSub(tile, ir_.CreateURem(extent, tile)));
      cursor_.MoveTo(loop, ir_.Int(0));
    });

    const std::vector<Value*> partial_totals = Totals();
    std::vector<Value*> totals;
    for (size_t i = 0; i < points.size(); ++i) {
      Value* total = partial_totals[i * partials];
      for (size_t j = 1; j < partials; ++j)
        total = Combine(total, partial_totals[i * partials + j]);
      totals.push_back(CombineLanes(total));
    }
    return totals;
  }

 private:
  struct Term {
    Point point;
    size_t total;
  };

  // Each total takes its terms in the order of the reduction loops.
  std::vector<Term> TermsOfStep(const Points& points) const {
    const std::vector<int> loops = ScalarLoops();
    Points taps = {cursor_.Origin()};
    for (const int loop : loops) taps = cursor_.Spread(taps, loop);
    std::vector<Term> terms;
    for (const Point& tap : taps) {
      for (size_t i = 0; i < points.size(); ++i) {
        terms.push_back({points[i], i});
        for (const int loop : loops) terms.back().point.offsets[loop] = tap.offsets[loop];
      }
    }
    if (const std::optional<Schedule::Slide> slide = schedule_.slide) {
      std::ranges::stable_sort(terms, {}, [&](const Term& term) {
        const Dims& offsets = term.point.offsets;
        Dims order(offsets.begin() + nest_.parallel_loops, offsets.end());
        order.back() += offsets[slide->loop] * slide->step;
        return order;
      });
    }
    return terms;
  }

  // Idle lanes can only raise it.
  Value* LargestLimit(const Points& points) {
    Value* largest = nullptr;
    for (const Point& point : points) {
      Value* limit = PointValues(cursor_, point).Get(reduction_.operands[1]);
      largest = largest != nullptr
                    ? ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, largest, limit)
                    : limit;
    }
    return ir_.CreateSExt(ir_.CreateIntMaxReduce(largest, /*IsSigned=*/true), ir_.getInt64Ty());
  }

  std::vector<int> ScalarLoops() const {
    std::vector<int> loops = schedule_.ReductionOrder(nest_);
    std::erase(loops, schedule_.vector_loop);
    return loops;
  }

  void MakeAccumulators(size_t count) {
    llvm::VectorType* type = cursor_.memory().RegisterType(reduction_.dtype);
    Value* neutral = NeutralElement(reduction_.opcode, reduction_.dtype, type);
    for (size_t i = 0; i < count; ++i) accumulators_.push_back(ir_.Variable(neutral));
    if (!schedule_.sum_block) return;
    Value* zero = llvm::Constant::getNullValue(cursor_.memory().RegisterType(DType::kFloat64));
    for (size_t i = 0; i < count; ++i) block_sums_.push_back(ir_.Variable(zero));
  }

  // The access is volatile, so that these sums stay in memory and leave the registers to the tile.
  Value* WithEarlierBlocks(size_t i) {
    llvm::Type* wide = block_sums_[i]->getAllocatedType();
    return ir_.CreateFAdd(ir_.CreateLoad(wide, block_sums_[i], /*isVolatile=*/true),
                          ir_.CreateFPCast(ir_.Read(accumulators_[i]), wide));
  }

  void EndBlock() {
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      ir_.CreateStore(WithEarlierBlocks(i), block_sums_[i], /*isVolatile=*/true);
      ir_.CreateStore(llvm::Constant::getNullValue(accumulators_[i]->getAllocatedType()),
                      accumulators_[i]);
    }
  }

  // One for each accumulator.
  std::vector<Value*> Totals() {
    std::vector<Value*> totals;
    totals.reserve(accumulators_.size());
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      totals.push_back(schedule_.sum_block ? ir_.CreateFPCast(WithEarlierBlocks(i),
                                                              accumulators_[i]->getAllocatedType())
                                           : ir_.Read(accumulators_[i]));
    }
    return totals;
  }

  // Runs `body` for each whole tile of the given loops.
  void ForEachStep(absl::Span<const int> loops, absl::FunctionRef<void()> body) {
    if (loops.empty()) return body();
    const int loop = loops.front();
    const auto step = [&] { ForEachStep(loops.subspan(1), body); };
    Value* tile = ir_.Int(schedule_.loops[loop].tile);
    Value* steps = ir_.CreateUDiv(cursor_.Extent(loop), tile);
    if (limit_ != nullptr) steps = ir_.Min(steps, ir_.CeilOf(limit_, tile));
    if (schedule_.sum_block && schedule_.sum_block->loop == loop) {
      Value* size = ir_.Int(schedule_.sum_block->tiles);
      ir_.For(ir_.Int(0), ir_.CeilOf(steps, size), [&](Value* block) {
        Value* first = ir_.CreateNSWMul(block, size);
        cursor_.WalkTiles(loop, first, ir_.Min(ir_.CreateNSWAdd(first, size), steps), step);
        EndBlock();
      });
    } else if (ScalarBuilder::SurelyIs(steps, 1)) {
      cursor_.EnterTile(loop, ir_.Int(0));
      step();
    } else {
      cursor_.WalkTiles(loop, ir_.Int(0), steps, step);
    }
    cursor_.MoveTo(loop, ir_.Int(0));
  }

  Value* Accumulate(Value* total, PointValues values) {
    const Expr& term = nest_.exprs[reduction_.operands[0]];
    if (nest_.is_matmul && IsDot(term.opcode)) {
      Value* a = values.Get(term.operands[0]);
      Value* b = values.Get(term.operands[1]);
      return EmitAddedDot(ir_, cursor_.target(), term.opcode, total, a, b);
    }
    if (reduction_.opcode != prim::Opcode::kAdd || !IsFloat(term.dtype) ||
        term.kind != Expr::Kind::kApply || term.opcode != prim::Opcode::kMul) {
      return Combine(total, values.Get(reduction_.operands[0]));
    }
    const Vector a(ir_, values.Get(term.operands[0]));
    const Vector b(ir_, values.Get(term.operands[1]));
    return MulAdd(a, b, Vector(ir_, total)).value();
  }

  Value* Combine(Value* a, Value* b) {
    return EmitOpcode(ir_, reduction_.opcode, {a, b}, reduction_.dtype, reduction_.dtype);
  }

  // Leaves the total in every lane.
  Value* CombineLanes(Value* vector) {
    for (int distance = static_cast<int>(schedule_.lanes) / 2; distance > 0; distance /= 2) {
      llvm::SmallVector<int, 16> partners;
      for (int lane = 0; lane < schedule_.lanes; ++lane) partners.push_back(lane ^ distance);
      vector = Combine(vector, ir_.CreateShuffleVector(vector, partners));
    }
    return vector;
  }

  TileCursor& cursor_;
  Prefetcher& prefetcher_;
  ScalarBuilder& ir_;
  const LoopNest& nest_;
  const Schedule& schedule_;
  const Expr& reduction_;
  // The terms that the tile needs, if it may need fewer than all.
  Value* limit_ = nullptr;
  std::vector<llvm::AllocaInst*> accumulators_;
  // For each accumulator of a long sum, the float64 sum of the blocks that have ended.
  std::vector<llvm::AllocaInst*> block_sums_;
};

}  // namespace

std::vector<Value*> EmitReduction(const Points& points, TileCursor& cursor,
                                  Prefetcher& prefetcher) {
  ReductionEmitter emitter(cursor, prefetcher);
  return cursor.nest().IsReductionLoop(cursor.schedule().vector_loop)
             ? emitter.ReduceAcrossLanes(points)
             : emitter.ReduceInLanes(points);
}

}  // namespace planish::jit
