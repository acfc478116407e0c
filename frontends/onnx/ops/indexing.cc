// Ops that pick elements, or put them, by their positions or their values.

#include <algorithm>

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// Writers spell "to the end" with a huge number.
bool IsOpenEnd(const Size& stop, const Size& step) {
  constexpr int64_t kHuge = INT32_MAX;
  return step.known() > 0 ? stop.known() >= kHuge
                          : step.known() && stop.known() && stop.known() <= -kHuge;
}

Expr SliceAxes(const Call& call) {
  const Expr x = call.input();
  const Expr given_starts = call.IntsOrInput("starts", 10, 1);
  const Expr given_stops = call.IntsOrInput("ends", 10, 2);
  Require(given_starts && given_stops, "the starts or the ends are missing");
  const Expr axes = call.IntsOrInput("axes", 10, 3);
  const Sizes starts = WithSizesAt(Sizes(x.rank(), 0), axes, ElementsOf(given_starts));
  const Sizes stops = WithSizesAt(Sizes(x.rank(), INT64_MAX), axes, ElementsOf(given_stops));
  Sizes steps(x.rank(), 1);
  if (call.optional(4)) steps = WithSizesAt(steps, axes, ElementsOf(call.input(4)));
  std::vector<Span> spans(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    spans[axis].step = steps[axis];
    if (!starts[axis].Is(0) || !steps[axis].Is(1)) spans[axis].start = starts[axis];
    // Unlike Python's, a slice backwards from before the first element starts at that one.
    if (steps[axis].known().value_or(-1) < 0 && starts[axis].known().value_or(-2) < -1)
      spans[axis].start = Max(starts[axis], 0 - SizeOf(x, axis));
    if (!IsOpenEnd(stops[axis], steps[axis])) spans[axis].stop = stops[axis];
  }
  return Slice(x, spans);
}

Expr GatherSlices(const Call& call) {
  const Expr x = call.input();
  const int64_t axis = call.Int("axis", 0);
  return Gather(x, Wrapped(call.input(1), SizeOf(x, axis)), axis);
}

// The position of each element of `like` along one axis.
Expr PositionsAlong(Expr like, int axis) {
  return BroadcastTo(Along(Iota(*like.emitter, SizeOf(like, axis)), axis, like.rank()),
                     SizesOf(like));
}

// Gives each index the coordinates of its own position on the other axes.
Expr FullCoordinates(Expr x, Expr indices, int64_t axis) {
  indices = Wrapped(Cast(Ensure(indices, Shape::OfRank(x.rank())), DType::kInt64), SizeOf(x, axis));
  Exprs coordinates;
  for (int each = 0; each < x.rank(); ++each)
    coordinates.push_back(each == x.Axis(axis) ? indices : PositionsAlong(indices, each));
  return Stack(coordinates, x.rank());
}

Expr GatherElements(const Call& call) {
  return Op("GatherNd",
            {call.input(), FullCoordinates(call.input(), call.input(1), call.Int("axis", 0))});
}

// The last axis of `indices` has coordinates for the axes of `x` from `first` on.
Expr WrappedTuples(Expr x, Expr indices, int64_t first) {
  const Expr sizes = Vector(*x.emitter, Part(SizesOf(x), first, first + indices.known_dim(-1)));
  indices = Cast(indices, DType::kInt64);
  return Select(indices < 0, indices + sizes, indices);
}

Expr GatherNd(const Call& call) {
  const Expr x = call.input();
  const int64_t batch_axes = call.Int("batch_dims", 0);
  Require(batch_axes >= 0 && batch_axes < call.input(1).rank(), "batch_dims is out of range");
  const Expr tuples = WrappedTuples(x, call.input(1), batch_axes);
  Exprs parts;
  for (int axis = 0; axis < batch_axes; ++axis)
    parts.push_back(PositionsAlong(Slice(tuples, -1, {0, 1}), axis));
  parts.push_back(tuples);
  return Op("GatherNd", {x, Concat(parts, -1)});
}

Expr ScatterTuples(const Call& call, Expr tuples) {
  const std::string how = call.Choice("reduction", {"none", "add", "max", "mean", "min", "mul"});
  if (how == "mean") {
    const DType dtype = IsInteger(call.input().dtype()) ? DType::kInt64 : DType::kFloat64;
    const auto total = [&](Expr x, Expr updates) {
      return Scatter("Sum", Cast(x, dtype), tuples, Cast(updates, dtype));
    };
    const Expr counts = total(Op("OnesLike", {call.input()}), Op("OnesLike", {call.input(2)}));
    return Cast(Op(dtype == DType::kInt64 ? "FloorDiv" : "RealDiv",
                   {total(call.input(), call.input(2)), counts}),
                call.input().dtype());
  }
  const char* name = how == "add"   ? "Sum"
                     : how == "mul" ? "Prod"
                     : how == "max" ? "Max"
                     : how == "min" ? "Min"
                                    : "Update";
  return Scatter(name, call.input(), tuples, call.input(2));
}

Expr ScatterElements(const Call& call) {
  return ScatterTuples(call, FullCoordinates(call.input(), call.input(1), call.Int("axis", 0)));
}

Expr ScatterNd(const Call& call) {
  return ScatterTuples(call, WrappedTuples(call.input(), call.input(1), 0));
}

Expr UpdateCache(const Call& call) {
  const int64_t axis = call.Int("axis", -2);
  const Expr cache = call.input(0);
  const Expr update = call.input(1);
  Require(cache.Axis(axis) > 0, "the axis must not be the batch");
  const Expr rows = Zeros(call.emitter().Int(0), Part(SizesOf(update), 0, cache.Axis(axis) + 1));
  Exprs coordinates;
  for (int each = 0; each < rows.rank(); ++each) coordinates.push_back(PositionsAlong(rows, each));
  Expr& at = coordinates.back();
  if (call.optional(2)) at = at + Along(call.input(2), 0, rows.rank());
  if (call.Choice("mode", {"linear", "circular"}) == "circular")
    at = Op("FloorMod", {at, SizeOf(cache, axis).Like(at)});
  return Op("TensorScatterUpdate", {cache, Stack(coordinates, rows.rank()), update});
}

Expr Compress(const Call& call) {
  const bool has_axis = call.Find<int64_t>("axis") != nullptr;
  const Expr x = has_axis ? call.input() : Reshape(call.input(), {-1});
  return Gather(x, Squeeze(Op("Where", {call.input(1)}), {1}), call.Int("axis", 0));
}

Expr NonZero(const Call& call) {
  return Transpose(Op("Where", {Op("NotEqual", {call.input(), Like(call.input(), 0)})}), {1, 0});
}

Expr OneHot(const Call& call) {
  const Size depth = call.input(1);
  const Expr given = Cast(call.input(), DType::kInt64);
  const int axis = given.Axis(call.Int("axis", -1), 1);
  const Expr indices = ExpandDims(call.opset() < 11 ? given : Wrapped(given, depth), axis);
  const Exprs values = Split(call.input(2), 0, 2);
  return Select(Equal(indices, Along(Iota(call.emitter(), depth), axis, indices.rank())), values[1],
                values[0]);
}

Results TopK(const Call& call) {
  const int64_t axis = call.Int("axis", -1);
  const Expr x = MoveAxis(call.input(), axis, -1);
  const Size count = call.opset() < 10 ? Size(call.Int("k")) : Size(call.input(1));
  const Expr indices = Ranking(x, count, call.Flag("largest", true));
  return {MoveAxis(Gather(x, indices, -1, x.rank() - 1), -1, axis),
          MoveAxis(Cast(indices, DType::kInt64), -1, axis)};
}

// The order that sorts the slices of an axis, as a dictionary does.
Expr SortingOrder(Expr x, int64_t axis) {
  Emitter& emitter = *x.emitter;
  if (x.dtype() == DType::kString) Refuse("sorted strings");
  const Expr rows = MoveAxis(x, axis, 0);
  const Expr keys = Transpose(MergeAxes(rows, 1, rows.rank()), {1, 0});
  const Size count = SizeOf(rows, 0);
  const Size columns = SizeOf(keys, 0);
  const auto sort_by_next = [&](Expr trip, const Exprs& order) -> Exprs {
    const Expr key = Gather(keys, (columns - 1 - trip).In(emitter), 0);
    return {Gather(order[0], Ranking(Gather(key, order[0], 0), count, false), 0)};
  };
  return For(columns, {Iota(emitter, count)}, sort_by_next, emitter)[0];
}

Results Unique(const Call& call) {
  Emitter& emitter = call.emitter();
  const Expr x = call.Find<int64_t>("axis") != nullptr ? call.input() : Reshape(call.input(), {-1});
  const int axis = x.Axis(call.Int("axis", 0));
  const Exprs found =
      emitter.Apply("UniqueWithCountsV2", {x, emitter.Ints({axis})}, {{"out_idx", DType::kInt64}});
  const Expr firsts = Op("UnsortedSegmentMin", {Iota(emitter, SizeOf(x, axis)), found[1],
                                                SizeOf(found[2], 0).In(emitter)});
  if (!call.Flag("sorted", true)) return {found[0], firsts, found[1], found[2]};
  const Expr order = SortingOrder(found[0], axis);
  return {Gather(found[0], order, axis), Gather(firsts, order, 0),
          Gather(Op("InvertPermutation", {order}), found[1], 0), Gather(found[2], order, 0)};
}

Expr ReverseSequence(const Call& call) {
  return Op("ReverseSequence", {call.input(0), call.input(1)},
            {{"seq_dim", call.Int("time_axis", 0)}, {"batch_dim", call.Int("batch_axis", 1)}});
}

}  // namespace

Expr Wrapped(Expr indices, const Size& size) {
  const std::optional<Dims> known = indices.ints();
  if (known && std::ranges::all_of(*known, [](int64_t index) { return index >= 0; }))
    return indices;
  return Select(indices < 0, indices + size.Like(indices), indices);
}

Translations IndexingOps() {
  return {
      {"Compress", 9, "axis", Compress},
      {"Gather", 1, "axis", GatherSlices},
      {"GatherElements", 11, "axis", GatherElements},
      {"GatherND", 11, "batch_dims", GatherNd},
      {"NonZero", 9, "", NonZero},
      {"OneHot", 9, "axis", OneHot},
      {"ReverseSequence", 10, "batch_axis time_axis", ReverseSequence},
      {"Scatter", 9, "axis", ScatterElements},
      {"ScatterElements", 11, "axis reduction", ScatterElements},
      {"ScatterND", 11, "reduction", ScatterNd},
      {"Slice", 1, "axes ends starts", SliceAxes},
      {"TensorScatter", 24, "axis mode", UpdateCache},
      // A sorted result serves for an unsorted one.
      {"TopK", 1, "axis k largest sorted", TopK},
      {"Unique", 11, "axis sorted", Unique},
  };
}

}  // namespace planish::onnx
