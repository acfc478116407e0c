// Ops that make, reshape, cut and join tensors. The dynamic forms take sizes as operands.

#include <algorithm>

#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

Expr Broadcast(const Call& call, const Sizes& sizes) {
  const auto rank = static_cast<int>(sizes.size());
  const Dims targets = call.AxesIn("broadcast_dimensions", rank);
  Require(std::ssize(targets) == call.input().rank(), "it needs a dimension for each axis");
  Dims ascending = targets;
  std::ranges::sort(ascending);
  Expr x = Transpose(call.input(), PositionsIn(targets, ascending));
  for (const int64_t axis : OtherAxes(rank, targets)) x = x.rank() > 0 ? ExpandDims(x, axis) : x;
  return BroadcastTo(x, sizes);
}

Expr Counting(const Call& call, const Sizes& sizes) {
  const int64_t axis = call.Int("iota_dimension");
  const Expr steps = Iota(call.emitter(), Part(sizes, axis, axis + 1)[0], call.result_type().dtype);
  return BroadcastTo(Along(steps, static_cast<int>(axis), static_cast<int>(sizes.size())), sizes);
}

Expr PadAround(const Call& call, const Sizes& before, const Sizes& after, const Sizes& between) {
  Expr x = call.input();
  Require(before.size() == after.size() && before.size() == between.size(),
          "its paddings differ in length");
  Margins margins;
  for (int axis = 0; axis < std::ssize(before); ++axis) {
    x = Dilate(x, axis, between[axis], call.input(1));
    margins.push_back({before[axis], after[axis]});
  }
  return Pad(x, margins, call.input(1));
}

Expr StaticPad(const Call& call) {
  const auto list = [&](const char* name) { return AsSizes(call.Ints(name)); };
  return PadAround(call, list("edge_padding_low"), list("edge_padding_high"),
                   list("interior_padding"));
}

Expr Cut(Expr x, const Sizes& starts, const Sizes& stops, const Sizes& steps) {
  Require(starts.size() == stops.size() && starts.size() == steps.size(),
          "its bounds differ in length");
  std::vector<Span> spans(starts.size());
  for (int axis = 0; axis < std::ssize(starts); ++axis) {
    spans[axis].step = steps[axis];
    if (!starts[axis].Is(0)) spans[axis].start = starts[axis];
    if (!stops[axis].Is(x.dim(axis))) spans[axis].stop = stops[axis];
  }
  return Slice(x, spans);
}

// A gather, since the shape of a slice would depend on where it starts.
Expr Window(Expr x, const Sizes& starts, Expr sizes) {
  Emitter& emitter = *x.emitter;
  const Sizes counts = ElementsOf(sizes);
  Require(counts.size() == starts.size(), "it needs a start for each size");
  for (int axis = 0; axis < std::ssize(starts); ++axis) {
    if (emitter.IsSizeOf(sizes, axis, x, axis)) continue;
    const Size start = Max(Min(starts[axis], SizeOf(x, axis) - counts[axis]), 0);
    x = start.known() ? Slice(x, axis, {start, start + counts[axis]})
                      : Gather(x, Iota(emitter, counts[axis]) + start.In(emitter), axis);
  }
  return x;
}

Expr DynamicSlice(const Call& call) {
  const Exprs starts = call.inputs(1);
  return Window(call.input(), {starts.begin(), starts.end()},
                call.emitter().Ints(call.Ints("slice_sizes")));
}

// JAX writes a dynamic slice of symbolic sizes with `starts + sizes` as its limits.
Expr RealDynamicSlice(const Call& call) {
  const Expr starts = call.input(1);
  const Expr stops = call.input(2);
  const Sizes steps = ElementsOf(call.input(3));
  const Node& sum = *stops.value->node();
  if (sum.Is("Add") && sum.input(0) == starts.value && KnownDims(steps) == Dims(steps.size(), 1))
    return Window(call.input(), ElementsOf(starts), {stops.emitter, sum.input(1), stops.depth});
  return Cut(call.input(), ElementsOf(starts), ElementsOf(stops), steps);
}

Expr DynamicUpdateSlice(const Call& call) {
  if (call.inputs(2).empty()) return call.input(1);
  const Exprs starts = call.inputs(2);
  return Op("XlaDynamicUpdateSlice",
            {call.input(0), call.input(1), Vector(call.emitter(), {starts.begin(), starts.end()})});
}

}  // namespace

Translations ArrayOps() {
  return {
      {"broadcast_in_dim", [](const Call& call) { return Broadcast(call, call.result_sizes()); }},
      {"concatenate",
       [](const Call& call) { return Concat(call.inputs(), call.Int("dimension")); }},
      {"dynamic_broadcast_in_dim",
       [](const Call& call) { return Broadcast(call, call.result_sizes(1)); }},
      {"dynamic_iota", [](const Call& call) { return Counting(call, call.result_sizes(0)); }},
      {"dynamic_pad",
       [](const Call& call) {
         return PadAround(call, ElementsOf(call.input(2)), ElementsOf(call.input(3)),
                          ElementsOf(call.input(4)));
       }},
      {"dynamic_reshape",
       [](const Call& call) { return Reshape(call.input(), call.result_sizes(1)); }},
      {"dynamic_slice", DynamicSlice},
      {"dynamic_update_slice", DynamicUpdateSlice},
      {"get_dimension_size",
       [](const Call& call) {
         return SizeOf(call.input(), call.Int("dimension")).In(call.emitter(), DType::kInt32);
       }},
      {"iota", [](const Call& call) { return Counting(call, call.result_sizes()); }},
      {"pad", StaticPad},
      {"real_dynamic_slice", RealDynamicSlice},
      {"reshape", [](const Call& call) { return Reshape(call.input(), call.result_sizes()); }},
      {"reverse", [](const Call& call) { return Reverse(call.input(), call.Ints("dimensions")); }},
      {"slice",
       [](const Call& call) {
         return Cut(call.input(), AsSizes(call.Ints("start_indices")),
                    AsSizes(call.Ints("limit_indices")), AsSizes(call.Ints("strides")));
       }},
      {"transpose",
       [](const Call& call) { return Transpose(call.input(), call.Ints("permutation")); }},
  };
}

}  // namespace planish::stablehlo
