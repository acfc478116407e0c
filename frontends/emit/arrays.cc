#include "frontends/emit/arrays.h"

#include <algorithm>

#include "core/limits.h"

namespace planish::emit {
namespace {

Expr AxisOperand(Expr x, int axis) { return x.emitter->Constant(Tensor::Scalar<int32_t>(axis)); }

// Shapes from the sizes that a node is given are only as good as those are known.
Expr WithSizes(Expr x, const Sizes& sizes) {
  Dims dims;
  for (const Size& size : sizes) dims.push_back(std::max(size.known().value_or(-1), kUnknownDim));
  if (const std::optional<Shape> merged = x.shape().MergedWith(Shape(dims)))
    x.value->set_type({x.dtype(), *merged});
  return x;
}

bool HasSizes(Expr x, const Sizes& sizes) {
  return x.shape().is_static() && KnownDims(sizes) == x.shape().dims();
}

}  // namespace

Expr Ensure(Expr x, const Shape& shape) {
  return x.shape().MergedWith(shape) == x.shape() ? x : Op("EnsureShape", {x}, {{"shape", shape}});
}

Expr Reshape(Expr x, const Sizes& sizes) {
  return HasSizes(x, sizes) ? x : WithSizes(Op("Reshape", {x, Vector(*x.emitter, sizes)}), sizes);
}

Expr ExpandDims(Expr x, int64_t axis) {
  return Op("ExpandDims", {x, AxisOperand(x, x.Axis(axis, 1))});
}

Expr Squeeze(Expr x, DimSpan axes) {
  return axes.empty() ? x : Op("Squeeze", {x}, {{"squeeze_dims", Attr::ListOf(axes)}});
}

Expr Along(Expr vector, int axis, int rank) {
  if (vector.rank() == 0) return vector;
  Require(axis >= 0 && axis < rank, "there is no axis ", axis, " among ", rank);
  Sizes sizes(rank - axis, 1);
  sizes[0] = ProductOf(SizesOf(vector));
  return Reshape(vector, sizes);
}

Expr SplitAxis(Expr x, int64_t axis, const Sizes& parts) {
  const Sizes sizes = SizesOf(x);
  return Reshape(
      x, Joined(Joined(Part(sizes, 0, x.Axis(axis)), parts), Part(sizes, x.Axis(axis) + 1)));
}

Expr MergeAxes(Expr x, int first, int end) {
  if (end == first + 1) return x;
  const Sizes sizes = SizesOf(x);
  const Size merged = ProductOf(Part(sizes, first, end));
  return Reshape(x, Joined(Joined(Part(sizes, 0, first), {merged}), Part(sizes, end)));
}

Expr Transpose(Expr x, DimSpan permutation) {
  if (x.shape().has_rank() && permutation == Axes(0, x.rank())) return x;
  return Op("Transpose", {x, Cast(x.emitter->Ints(permutation), DType::kInt32)});
}

Expr MoveAxis(Expr x, int64_t from, int64_t to) {
  Dims order = Axes(0, x.rank());
  order.erase(order.begin() + x.Axis(from));
  order.insert(order.begin() + x.Axis(to), x.Axis(from));
  return Transpose(x, order);
}

Expr Reverse(Expr x, DimSpan axes) {
  return axes.empty() ? x : Op("ReverseV2", {x, x.emitter->Ints(axes)});
}

Expr BroadcastTo(Expr x, const Sizes& sizes) {
  if (HasSizes(x, sizes)) return x;
  return WithSizes(Op("BroadcastTo", {x, Vector(*x.emitter, sizes)}), sizes);
}

Expr Iota(Emitter& emitter, const Size& count, DType dtype) {
  return Cast(Op("Range", {emitter.Int(0), count.In(emitter), emitter.Int(1)}), dtype);
}

Expr Concat(const Exprs& parts, int64_t axis) {
  Require(!parts.empty() && parts[0], "there is nothing to join");
  if (parts.size() == 1) return parts[0];
  Exprs inputs = parts;
  inputs.push_back(AxisOperand(parts[0], parts[0].Axis(axis)));
  return Op("ConcatV2", inputs);
}

Expr Stack(const Exprs& parts, int64_t axis) { return Op("Pack", parts, {{"axis", axis}}); }

Exprs Split(Expr x, int64_t axis, int64_t count) {
  Require(count > 0 && count <= kMaxNodeOutputs, "can't split into ", count, " parts");
  if (count == 1) return {x};
  return x.emitter->Apply("Split", {AxisOperand(x, x.Axis(axis)), x}, {{"num_split", count}});
}

Exprs Split(Expr x, int64_t axis, const Sizes& sizes) {
  return x.emitter->Apply("SplitV", {x, Vector(*x.emitter, sizes), AxisOperand(x, x.Axis(axis))},
                          {{"num_split", static_cast<int64_t>(sizes.size())}});
}

Expr Slice(Expr x, const std::vector<Span>& spans) {
  constexpr int kMaxMaskedAxes = 31;
  if (std::ssize(spans) > kMaxMaskedAxes) Refuse("a slice of over ", kMaxMaskedAxes, " axes");
  Sizes starts;
  Sizes stops;
  Sizes steps;
  int64_t open_starts = 0;
  int64_t open_stops = 0;
  bool keeps_all = true;
  for (const Span& span : spans) {
    if (!span.start) open_starts |= int64_t{1} << starts.size();
    if (!span.stop) open_stops |= int64_t{1} << starts.size();
    starts.push_back(span.start.value_or(0));
    stops.push_back(span.stop.value_or(0));
    steps.push_back(span.step);
    keeps_all &= starts.back().Is(0) && !span.stop && span.step.Is(1);
  }
  if (keeps_all) return x;
  Emitter& emitter = *x.emitter;
  Expr result = Op("StridedSlice",
                   {x, Vector(emitter, starts), Vector(emitter, stops), Vector(emitter, steps)},
                   {{"begin_mask", open_starts}, {"end_mask", open_stops}});
  Sizes kept(x.rank(), kUnknownDim);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis >= std::ssize(spans) || (!spans[axis].start && !spans[axis].stop && steps[axis].Is(1)))
      kept[axis] = x.dim(axis);
  }
  return WithSizes(result, kept);
}

Expr Slice(Expr x, int64_t axis, const Span& span) {
  std::vector<Span> spans(x.Axis(axis) + 1);
  spans.back() = span;
  return Slice(x, spans);
}

Expr Pad(Expr x, const Margins& margins, Expr filler) {
  Require(std::ssize(margins) == x.rank(), margins.size(), " margins can't pad ",
          x.shape().ToString());
  Sizes added;
  std::vector<Span> kept;
  Sizes padded_dims;
  for (const auto& [before, after] : margins) {
    const int axis = static_cast<int>(kept.size());
    added.insert(added.end(), {Max(before, 0), Max(after, 0)});
    Span& span = kept.emplace_back();
    if (const Size cut = Max(0 - before, 0); !cut.Is(0)) span.start = cut;
    if (!Min(after, 0).Is(0)) span.stop = Max(SizeOf(x, axis) + Max(before, 0) + after, 0);
    padded_dims.emplace_back(before.Is(0) && after.Is(0) ? x.dim(axis) : kUnknownDim);
  }
  if (!std::ranges::all_of(added, [](const Size& size) { return size.Is(0); })) {
    const Expr paddings = Reshape(Vector(*x.emitter, added), {x.rank(), 2});
    x = WithSizes(filler ? Op("PadV2", {x, paddings, filler}) : Op("Pad", {x, paddings}),
                  padded_dims);
  }
  return Slice(x, kept);
}

Expr Pad(Expr x, int64_t axis, const Margin& margin, Expr filler) {
  Margins margins(x.rank());
  margins[x.Axis(axis)] = margin;
  return Pad(x, margins, filler);
}

Expr Dilate(Expr x, int axis, const Size& gap, Expr filler) {
  if (gap.Is(0)) return x;
  const Expr spaced =
      MergeAxes(Pad(ExpandDims(x, axis + 1), axis + 1, {0, gap}, filler), axis, axis + 2);
  return Pad(spaced, axis, {0, 0 - gap});
}

Expr Gather(Expr x, Expr indices, int64_t axis, int64_t batch_axes) {
  if (!IsIndexType(indices.dtype())) indices = Cast(indices, DType::kInt64);
  return Op("GatherV2", {x, indices, AxisOperand(x, x.Axis(axis))}, {{"batch_dims", batch_axes}});
}

Expr Scatter(absl::string_view how, Expr x, Expr places, Expr updates) {
  if (x.dtype() == DType::kBool && how != "Update")
    return Cast(Scatter(how, Cast(x, DType::kInt32), places, Cast(updates, DType::kInt32)),
                DType::kBool);
  if (how != "Prod")
    return Op(absl::StrCat("TensorScatter", how == "Sum" ? "Add" : how), {x, places, updates});
  // TensorFlow has no scatter that multiplies.
  const Sizes sizes = Part(SizesOf(x), 0, places.known_dim(-1));
  const Expr rows = Reshape(Iota(*x.emitter, ProductOf(sizes)), sizes);
  const Expr factors = Op("UnsortedSegmentProd",
                          {updates, Op("GatherNd", {rows, places}), ProductOf(sizes).Like(rows)});
  return x * Reshape(factors, SizesOf(x));
}

Expr Ranking(Expr x, const Size& count, bool largest_first) {
  if (x.dtype() == DType::kBool) x = Cast(x, DType::kInt32);
  if (!largest_first) x = IsFloat(x.dtype()) ? -x : Not(x);
  return x.emitter->Apply("TopKV2", {x, count.In(*x.emitter, DType::kInt32)})[1];
}

}  // namespace planish::emit
