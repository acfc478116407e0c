#include "jit/codegen/reduction_emitter.h"

#include <algorithm>
#include <numeric>
#include <optional>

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
    const std::vector<llvm::AllocaInst*> accumulators = MakeAccumulators(points.size());
    ForEachStep(ScalarLoops(), [&] {
      prefetcher_.Step();
      for (const auto& [point, total] : terms) {
        // A product's tile fills the registers, so loading early for the next tap would spill it.
        if (nest_.is_matrix_product && total == 0) ir_.Barrier();
        ir_.CreateStore(Accumulate(ir_.Read(accumulators[total]), point), accumulators[total]);
      }
    });
    std::vector<Value*> totals;
    totals.reserve(points.size());
    for (llvm::AllocaInst* accumulator : accumulators) totals.push_back(ir_.Read(accumulator));
    return totals;
  }

  // The vector loop is a reduction loop: lanes hold partial totals, which are combined at the end.
  std::vector<Value*> ReduceAcrossLanes(const Points& points) {
    const int loop = schedule_.vector_loop;
    const size_t partials = CeilDiv(schedule_.loops[loop].tile, schedule_.lanes);
    const std::vector<llvm::AllocaInst*> accumulators = MakeAccumulators(points.size() * partials);
    // Takes in the current tile, but for its first `skipped` elements.
    const auto accumulate = [&](Value* skipped) {
      VectorMemory& memory = cursor_.memory();
      auto accumulator = accumulators.begin();
      for (const Point& point : cursor_.Spread(points, loop)) {
        Value* counts =
            ir_.CreateAnd(memory.MaskFrom(ir_.CreateSub(skipped, ir_.Int(point.offsets[loop]))),
                          memory.Mask(point.lanes, schedule_.lanes));
        Value* before = ir_.Read(*accumulator);
        ir_.CreateStore(ir_.CreateSelect(counts, Accumulate(before, point), before),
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

    std::vector<Value*> totals;
    for (size_t i = 0; i < points.size(); ++i) {
      Value* total = ir_.Read(accumulators[i * partials]);
      for (size_t j = 1; j < partials; ++j)
        total = Combine(total, ir_.Read(accumulators[i * partials + j]));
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

  std::vector<int> ScalarLoops() const {
    std::vector<int> loops(nest_.loop_count() - nest_.parallel_loops);
    std::iota(loops.begin(), loops.end(), nest_.parallel_loops);
    std::erase(loops, schedule_.vector_loop);
    return loops;
  }

  std::vector<llvm::AllocaInst*> MakeAccumulators(size_t count) {
    Value* neutral = NeutralElement(reduction_.opcode, reduction_.dtype,
                                    cursor_.memory().RegisterType(reduction_.dtype));
    std::vector<llvm::AllocaInst*> accumulators(count);
    for (llvm::AllocaInst*& accumulator : accumulators) accumulator = ir_.Variable(neutral);
    return accumulators;
  }

  // Runs `body` for each whole tile of the given loops.
  void ForEachStep(absl::Span<const int> loops, absl::FunctionRef<void()> body) {
    if (loops.empty()) return body();
    const int loop = loops.front();
    const auto step = [&](Value* tile) {
      cursor_.EnterTile(loop, tile);
      ForEachStep(loops.subspan(1), body);
    };
    Value* steps = ir_.CreateUDiv(cursor_.Extent(loop), ir_.Int(schedule_.loops[loop].tile));
    ScalarBuilder::SurelyIs(steps, 1) ? step(ir_.Int(0)) : ir_.For(ir_.Int(0), steps, step);
    cursor_.MoveTo(loop, ir_.Int(0));
  }

  Value* Accumulate(Value* total, const Point& point) {
    const Expr& term = nest_.exprs[reduction_.operands[0]];
    PointValues values(cursor_, point);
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
