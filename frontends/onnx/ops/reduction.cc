// Reductions and running totals.

#include <algorithm>

#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// Reduces as a node asks.
struct Reducer {
  Expr operator()(absl::string_view op, Expr x) const {
    const Expr result = Reduce(op, x, axes, keeps_dims);
    return keeps_dims ? result : Ensure(result, Shape::OfRank(x.rank() - axes.known_dim(0)));
  }

  Expr axes;
  bool keeps_dims;
};

// The axes have been an input since opset `axes_since`.
Translation Reduction(absl::string_view op, Expr (*formula)(Expr, const Reducer&),
                      int axes_since = 18) {
  const auto translate = [=](const Call& call) {
    const Expr x = call.input();
    Expr axes = call.IntsOrInput("axes", axes_since, 1);
    axes = axes ? Reshape(axes, {-1}) : call.emitter().Ints({});
    if (axes.known_dim(0) == 0 && !call.Flag("noop_with_empty_axes"))
      axes = call.emitter().Ints(Axes(0, x.rank()));
    if (std::optional<Dims> known = axes.ints()) {
      for (int64_t& axis : *known) axis = x.Axis(axis);
      std::ranges::sort(*known);
      known->erase(std::ranges::unique(*known).begin(), known->end());
      axes = call.emitter().Ints(*known);
    }
    return Cast(formula(Widened(x), {axes, call.Flag("keepdims", true)}), x.dtype());
  };
  return {op, 1, "axes keepdims noop_with_empty_axes", translate};
}

Expr AsFloat(Expr x) { return IsFloat(x.dtype()) ? x : Cast(x, DType::kFloat64); }

Expr LogSumExp(Expr x, const Reducer& reduce) {
  x = AsFloat(x);
  Expr largest = Reduce("Max", x, reduce.axes, /*keeps_dims=*/true);
  largest = Select(Op("IsFinite", {largest}), largest, Like(x, 0));
  return Op("Log", {reduce("Sum", Op("Exp", {x - largest}))}) + reduce("Sum", largest);
}

auto ArgExtreme(const char* op) {
  return [op](const Call& call) {
    const Expr x = call.input();
    const int axis = x.Axis(call.Int("axis", 0));
    const bool takes_last = call.Flag("select_last_index");
    Expr index = Op(op, {takes_last ? Reverse(x, {axis}) : x, call.emitter().Int(axis)});
    if (takes_last) index = (SizeOf(x, axis) - 1).Like(index) - index;
    return call.Flag("keepdims", true) ? ExpandDims(index, axis) : index;
  };
}

auto Running(const char* op) {
  return [op](const Call& call) {
    return Op(op, {call.input(), Reshape(call.input(1), {})},
              {{"exclusive", call.Flag("exclusive")}, {"reverse", call.Flag("reverse")}});
  };
}

Expr LogCumSumExp(const Call& call) {
  const Expr x = Widened(call.input());
  const Expr axis = call.emitter().Int(x.Axis(call.Int("axis", 0)));
  const Expr is_special = Not(x < Highest(x));
  // Once a NaN or an infinity has come, it is the result.
  const Expr special = Op("Cumsum", {Select(is_special, x, Like(x, 0)), axis});
  const Expr totals = Op("CumulativeLogsumexp", {Select(is_special, Like(x, 0), x), axis});
  return Cast(Select(Equal(special, 0), totals, special), call.input().dtype());
}

}  // namespace

Translations ReductionOps() {
  return {
      {"ArgMax", 1, "axis keepdims select_last_index", ArgExtreme("ArgMax")},
      {"ArgMin", 1, "axis keepdims select_last_index", ArgExtreme("ArgMin")},
      {"CumProd", 26, "exclusive reverse", Running("Cumprod")},
      {"CumSum", 11, "exclusive reverse", Running("Cumsum")},
      {"LogCumSumExp", 29, "axis", LogCumSumExp},
      Reduction("ReduceL1",
                [](Expr x, const Reducer& reduce) {
                  return reduce("Sum", IsUnsignedInteger(x.dtype()) ? x : Op("Abs", {x}));
                }),
      Reduction("ReduceL2",
                [](Expr x, const Reducer& reduce) {
                  return Op("Sqrt", {reduce("Sum", Op("Square", {AsFloat(x)}))});
                }),
      Reduction(
          "ReduceLogSum",
          [](Expr x, const Reducer& reduce) { return Op("Log", {reduce("Sum", AsFloat(x))}); }),
      Reduction("ReduceLogSumExp", LogSumExp),
      Reduction("ReduceMax", [](Expr x, const Reducer& reduce) { return reduce("Max", x); }),
      Reduction("ReduceMean", [](Expr x, const Reducer& reduce) { return reduce("Mean", x); }),
      Reduction("ReduceMin", [](Expr x, const Reducer& reduce) { return reduce("Min", x); }),
      Reduction("ReduceProd", [](Expr x, const Reducer& reduce) { return reduce("Prod", x); }),
      Reduction(
          "ReduceSum", [](Expr x, const Reducer& reduce) { return reduce("Sum", x); },
          /*axes_since=*/13),
      Reduction("ReduceSumSquare",
                [](Expr x, const Reducer& reduce) { return reduce("Sum", x * x); }),
  };
}

}  // namespace planish::onnx
