// Reductions, along axes and over windows.

#include <algorithm>

#include "frontends/emit/windows.h"
#include "frontends/stablehlo/ops/combiner.h"
#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

Exprs Combine(const Call& call, Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  Exprs results = call.walker().Run(call.region(), first, /*maps=*/true);
  Require(results.size() == second.size(), "its combiner has ", results.size(), " results");
  return results;
}

// Halves the last axis of each operand, by combining neighbours.
Exprs CombinePairs(const Call& call, const Exprs& operands, const Exprs& initial) {
  const Size length = SizeOf(operands[0], -1);
  const Size half = Max((length + 1) / 2, 1);
  Exprs even;
  Exprs odd;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Expr padded = Pad(operands[i], -1, {0, half * 2 - length}, initial[i]);
    even.push_back(Slice(padded, -1, {0, {}, 2}));
    odd.push_back(Slice(padded, -1, {1, {}, 2}));
  }
  Exprs results = Combine(call, even, odd);
  for (Expr& result : results) result = BroadcastTo(result, SizesOf(even[0]));
  return results;
}

// For any combiner, such as that of an argmax.
Exprs ReduceInPairs(const Call& call, Exprs operands, const Exprs& initial, const Dims& axes) {
  const Dims kept = OtherAxes(operands[0].rank(), axes);
  for (Expr& x : operands)
    x = MergeAxes(Transpose(x, Concatenated(kept, axes)), static_cast<int>(kept.size()), x.rank());
  const auto halve = [&](const Exprs& now) { return CombinePairs(call, now, initial); };
  if (operands[0].dim(-1) == kUnknownDim) {
    operands = While(
        operands,
        [&](const Exprs& now) { return Not(Equal(SizeOf(now[0], -1).In(call.emitter()), 1)); },
        halve);
  } else {
    while (operands[0].known_dim(-1) != 1) operands = halve(operands);
  }
  for (Expr& x : operands) x = Squeeze(x, {-1});
  return Combine(call, initial, operands);
}

// Whether combining with it changes nothing.
bool IsNeutral(Combiner combiner, Expr initial) {
  const Expr neutral = combiner == Combiner::kMax ? Lowest(initial)
                       : combiner == Combiner::kMin
                           ? Highest(initial)
                           : Like(initial, combiner == Combiner::kProd ? 1 : 0);
  return initial.constant() != nullptr && neutral.constant() != nullptr &&
         *initial.constant() == *neutral.constant();
}

std::pair<Exprs, Exprs> OperandsAndInitial(const Call& call) {
  const size_t count = call.inputs().size() / 2;
  Require(count > 0 && call.inputs().size() == 2 * count,
          "it needs an initial value for each operand");
  Exprs operands = call.inputs(0, count);
  const Exprs initial = call.inputs(count);
  for (size_t i = 0; i < count; ++i) operands[i] = Cast(operands[i], initial[i].dtype());
  return {operands, initial};
}

Exprs ReduceAxes(const Call& call) {
  const auto [operands, initial] = OperandsAndInitial(call);
  const Dims axes = call.AxesIn("dimensions", operands[0].rank());
  const Combiner combiner = CombinerOf(call.region());
  if (combiner == Combiner::kOther || combiner == Combiner::kReplace)
    return ReduceInPairs(call, operands, initial, axes);
  const Expr total = Reduce(NameOf(combiner), operands[0], axes, /*keeps_dims=*/false);
  return IsNeutral(combiner, initial[0]) ? Exprs{total} : Combine(call, initial, {total});
}

// The axes that a window moves along, between a batch and channels that stand for the others.
class WindowedAxes {
 public:
  WindowedAxes(const Call& call, int rank) {
    const Dims sizes = call.Ints("window_dimensions", rank, 1);
    const Dims steps = call.Ints("window_strides", rank, 1);
    const Dims gaps = call.Ints("window_dilations", rank, 1);
    const Dims paddings = call.Ints("padding", size_t{2} * rank, 0);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const bool is_last_chance = moving.empty() && axis + 1 == rank;
      if (sizes[axis] == 1 && steps[axis] == 1 && paddings[2 * axis] == 0 &&
          paddings[2 * axis + 1] == 0 && !is_last_chance)
        continue;
      moving.push_back(axis);
      kernel_.push_back(sizes[axis]);
      strides_.push_back(steps[axis]);
      dilations_.push_back(gaps[axis]);
      margins_.push_back({paddings[2 * axis], paddings[2 * axis + 1]});
    }
    batch_ = OtherAxes(rank, moving);
    if (!batch_.empty()) channels_ = {batch_.back()};
    batch_.resize(batch_.size() - channels_.size());
  }

  Window window() const { return {kernel_, strides_, dilations_, margins_}; }

  Expr AsImage(Expr x) const {
    x = MergeAxes(Transpose(x, order()), 0, static_cast<int>(batch_.size()));
    return channels_.empty() ? ExpandDims(x, -1) : x;
  }

  Expr FromImage(Expr image, Expr like) const {
    if (channels_.empty()) image = Squeeze(image, {-1});
    if (batch_.size() != 1)
      image = SplitAxis(image, 0, Part(SizesOf(Transpose(like, order())), 0, batch_.size()));
    return Transpose(image, PositionsIn(order(), Axes(0, like.rank())));
  }

  Dims moving;

 private:
  Dims order() const { return Concatenated(Concatenated(batch_, moving), channels_); }

  Dims kernel_;
  Dims strides_;
  Dims dilations_;
  Margins margins_;
  Dims batch_;
  Dims channels_;
};

// JAX writes a running total as a window that spans its whole axis.
Expr AsRunningTotal(Expr x, Combiner combiner, const WindowedAxes& axes) {
  const Window window = axes.window();
  const int64_t size = x.dim(axes.moving[0]);
  if (window.kernel != Dims{size} || window.strides[0] != 1 || window.is_dilated()) return {};
  const auto& [before, after] = window.margins[0];
  const bool is_reversed = before.Is(0) && after.Is(size - 1);
  if (!is_reversed && !(before.Is(size - 1) && after.Is(0))) return {};
  return Op(combiner == Combiner::kSum ? "Cumsum" : "Cumprod", {x, x.emitter->Int(axes.moving[0])},
            {{"reverse", is_reversed}});
}

Exprs ReduceWindows(const Call& call) {
  auto [operands, initial] = OperandsAndInitial(call);
  const int rank = operands[0].rank();
  if (rank == 0) return Combine(call, initial, operands);
  const Dims spread = call.Ints("base_dilations", rank, 1);
  for (size_t i = 0; i < operands.size(); ++i) {
    for (int axis = 0; axis < rank; ++axis)
      operands[i] = Dilate(operands[i], axis, Size(spread[axis]) - 1, initial[i]);
  }
  const WindowedAxes axes(call, rank);
  const Expr x = operands[0];
  const Combiner combiner = CombinerOf(call.region());
  if (IsNeutral(combiner, initial[0])) {
    const bool may_run = combiner == Combiner::kSum || combiner == Combiner::kProd;
    if (const Expr totals = may_run ? AsRunningTotal(x, combiner, axes) : Expr()) return {totals};
    if (combiner == Combiner::kMax)
      return {axes.FromImage(MaxPool(axes.AsImage(x), axes.window()), x)};
    if (combiner == Combiner::kSum)
      return {axes.FromImage(SumPool(axes.AsImage(x), axes.window()), x)};
  }
  std::vector<Exprs> taps;
  taps.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    taps.push_back(Taps(axes.AsImage(operands[i]), axes.window(), initial[i]));
  Exprs totals = initial;
  for (size_t tap = 0; tap < taps[0].size(); ++tap) {
    Exprs seen;
    for (const Exprs& each : taps) seen.push_back(each[tap]);
    totals = Combine(call, totals, seen);
  }
  for (Expr& total : totals) total = axes.FromImage(BroadcastTo(total, SizesOf(taps[0][0])), x);
  return totals;
}

}  // namespace

Translations ReductionOps() {
  return {
      {"reduce", ReduceAxes},
      {"reduce_window", ReduceWindows},
  };
}

}  // namespace planish::stablehlo
