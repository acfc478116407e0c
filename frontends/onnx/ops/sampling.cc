// Ops that read an image at computed places, and that pick among boxes.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"
#include "frontends/onnx/ops/window.h"

namespace planish::onnx {
namespace {

// One neighbour of each sample along an axis.
struct Tap {
  Expr index;
  // None stands for 1.
  Expr weight;
  // None stands for true.
  Expr is_inside;
};

Expr Both(Expr a, Expr b, Expr (*combine)(Expr, Expr)) {
  return a && b ? combine(a, b) : a ? a : b;
}

// `image` is [batch, ..., channels], and each axis's taps are [batch, ...].
Expr Blend(Expr image, const std::vector<std::vector<Tap>>& taps_by_axis) {
  constexpr size_t kMaxTaps = 1 << 10;
  std::vector<Tap> corners = {{image.emitter->Int(0)}};
  for (size_t axis = 0; axis < taps_by_axis.size(); ++axis) {
    if (corners.size() > kMaxTaps) Refuse("so many axes");
    const Expr size = SizeOf(image, static_cast<int>(axis) + 1).In(*image.emitter);
    for (const Tap& corner : std::exchange(corners, {})) {
      for (const Tap& tap : taps_by_axis[axis]) {
        corners.push_back(
            {corner.index * size + Clamp(Cast(tap.index, DType::kInt64), Like(size, 0), size - 1),
             Both(corner.weight, tap.weight, operator*),
             Both(corner.is_inside, tap.is_inside, operator&)});
      }
    }
  }
  const Expr pixels = MergeAxes(image, 1, image.rank() - 1);
  Expr sum;
  for (const Tap& corner : corners) {
    Expr term = Gather(pixels, corner.index, 1, 1);
    if (corner.is_inside) term = Select(ExpandDims(corner.is_inside, -1), term, Like(term, 0));
    sum = AddIfAny(
        corner.weight ? Cast(term, corner.weight.dtype()) * ExpandDims(corner.weight, -1) : term,
        sum);
  }
  return sum;
}

Expr Reflect(Expr at, Expr low, Expr high) {
  const Expr width = high - low;
  const Expr folded = high - Op("Abs", {Op("FloorMod", {at - low, width * 2}) - width});
  return Select((low <= at) & (at <= high), at, Select(0 < width, folded, low));
}

// `at` runs from -1 to 1 across an axis of that size.
std::vector<Tap> GridTaps(const Call& call, Expr at, Expr size) {
  const std::string mode =
      call.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string padding = call.Choice("padding_mode", {"zeros", "border", "reflection"});
  const bool aligns = call.Flag("align_corners");
  const Expr low = Like(at, aligns ? 0 : -0.5);
  const Expr high = size - (aligns ? 1 : 0.5);
  at = aligns ? (at + 1) / 2 * (size - 1) : ((at + 1) * size - 1) / 2;
  if (mode == "nearest") at = Op("Round", {at});
  if (padding == "reflection") at = Reflect(at, low, high);
  if (padding == "border")
    at = Select((at < low) | (high < at), Clamp(at, Like(at, 0), size - 1), at);
  const int radius = mode.ends_with("cubic") ? 2 : 1;
  std::vector<Tap> taps;
  for (int offset = 1 - radius; offset <= (mode == "nearest" ? 0 : radius); ++offset) {
    Tap& tap = taps.emplace_back(Tap{Op("Floor", {at}) + offset});
    const Expr distance = Op("Abs", {at - tap.index});
    if (mode != "nearest") tap.weight = radius == 2 ? CubicWeight(distance, -0.75) : 1 - distance;
    if (padding == "zeros") tap.is_inside = (0 <= tap.index) & (tap.index < size);
    if (padding == "reflection") tap.index = Reflect(tap.index, low, high);
  }
  return taps;
}

Expr GridSample(const Call& call) {
  const Expr image = ChannelsLast(call.input());
  const int rank = image.rank() - 2;
  const Exprs coordinates = Split(Widened(call.input(1)), -1, rank);
  std::vector<std::vector<Tap>> taps;
  for (int axis = 0; axis < rank; ++axis) {
    const Expr at = Squeeze(coordinates[rank - 1 - axis], {-1});
    taps.push_back(GridTaps(call, at, SizeOf(image, axis + 1).Like(at)));
  }
  return ChannelsSecond(Cast(Blend(image, taps), image.dtype()));
}

Expr AffineGrid(const Call& call) {
  const Expr theta = Widened(call.input());
  const Sizes sizes = Part(ElementsOf(call.input(1)), 2);
  const auto rank = static_cast<int>(sizes.size());
  Exprs coordinates = {BroadcastTo(Like(theta, 1), sizes)};
  for (int axis = 0; axis < rank; ++axis) {
    const Expr size = sizes[axis].Like(theta);
    const Expr at = Iota(call.emitter(), sizes[axis], theta.dtype()) * 2;
    const Expr share =
        call.Flag("align_corners") ? Op("DivNoNan", {at, size - 1}) : (at + 1) / size;
    coordinates.insert(coordinates.begin(), BroadcastTo(Along(share - 1, axis, rank), sizes));
  }
  const Expr points = MatMul(MergeAxes(Stack(coordinates, rank), 0, rank), theta, false, true);
  return Cast(SplitAxis(points, 1, sizes), call.input().dtype());
}

// The region's bins along one axis are sampled `count` times each. Axis 0 of the taps is the batch.
std::vector<Tap> RegionTaps(Expr start, Expr extent, const Size& bins, const Size& count, Expr size,
                            int axis) {
  const Expr samples = Iota(*start.emitter, bins * count, start.dtype()) + 0.5;
  const Expr at =
      ExpandDims(ExpandDims(start + samples * extent / (bins * count).Like(start), 1 - axis), 0);
  const Expr inside = Clamp(at, Like(at, 0), size - 1);
  const Expr below = Op("Floor", {inside});
  const Expr is_inside = (-1 <= at) & (at <= size);
  return {{below, 1 - (inside - below), is_inside}, {below + 1, inside - below, is_inside}};
}

Expr RoiAlign(const Call& call) {
  call.Choice("mode", {"avg"});
  const Expr images = ChannelsLast(Widened(call.input()));
  const bool centers =
      call.opset() >= 16 && call.Choice("coordinate_transformation_mode",
                                        {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Expr boxes = Widened(call.input(1)) * call.Float("spatial_scale", 1) - (centers ? 0.5 : 0);
  const Sizes bins = {call.Int("output_height", 1), call.Int("output_width", 1)};
  const auto pool = [&](const Exprs& region) -> Exprs {
    std::vector<std::vector<Tap>> taps;
    Sizes counts;
    for (const int axis : {0, 1}) {
      const auto side = [&](int index) {
        return Gather(region[0], call.emitter().Int(index - axis), 0);
      };
      const Expr extent = centers ? side(3) - side(1) : Max(side(3) - side(1), Like(boxes, 1));
      const int64_t ratio = call.Int("sampling_ratio", 0);
      counts.push_back(ratio > 0 ? ratio
                                 : Max(Size(Op("Ceil", {extent / bins[axis].Like(extent)})), 0));
      taps.push_back(RegionTaps(side(1), extent, bins[axis], counts[axis],
                                SizeOf(images, axis + 1).Like(boxes), axis));
    }
    const Expr samples = Reshape(Blend(Gather(images, ExpandDims(region[1], 0), 0), taps),
                                 {bins[0], counts[0], bins[1], counts[1], SizeOf(images, 3)});
    return {Reduce("Sum", samples, {1, 3}, /*keeps_dims=*/false) /
            Max(ProductOf(counts), 1).Like(boxes)};
  };
  return ChannelsSecond(Cast(Scan({}, {boxes, call.input(2)}, pool)[0], call.input().dtype()));
}

Expr NonMaxSuppression(const Call& call) {
  Emitter& emitter = call.emitter();
  Expr boxes = call.input(0);
  if (call.Flag("center_point_box")) {
    const Exprs halves = Split(boxes, 2, 2);
    boxes = Concat({halves[0] - halves[1] / 2, halves[0] + halves[1] / 2}, 2);
  }
  const Expr scores = call.input(1);
  const auto scalar = [&](int index, Expr otherwise) {
    return call.optional(index) ? Reshape(call.input(index), {}) : otherwise;
  };
  const Expr limit =
      Max(Min(Size(scalar(2, emitter.Int(0))), SizeOf(scores, 2)), 0).In(emitter, DType::kInt32);
  const Size classes = SizeOf(scores, 1);
  const auto add_class = [&](Expr trip, const Exprs& found) -> Exprs {
    const Size image = Size(trip) / classes;
    const Expr kept =
        Op("NonMaxSuppressionV3",
           {Gather(boxes, image.In(emitter), 0), Gather(MergeAxes(scores, 0, 2), trip, 0), limit,
            scalar(3, Like(scores, 0)), scalar(4, Lowest(scores))});
    const Expr labels =
        BroadcastTo(Vector(emitter, {image, Size(trip) - image * classes}), {SizeOf(kept, 0), 2});
    return {Concat({found[0], Concat({labels, ExpandDims(Cast(kept, DType::kInt64), 1)}, 1)}, 0)};
  };
  return For(SizeOf(scores, 0) * classes, {Zeros(emitter.Int(0), {0, 3})}, add_class, emitter)[0];
}

}  // namespace

Translations SamplingOps() {
  return {
      {"AffineGrid", 20, "align_corners", AffineGrid},
      {"GridSample", 16, "align_corners mode padding_mode", GridSample},
      {"NonMaxSuppression", 10, "center_point_box", NonMaxSuppression},
      {"RoiAlign", 10,
       "coordinate_transformation_mode mode output_height output_width sampling_ratio "
       "spatial_scale",
       RoiAlign},
  };
}

}  // namespace planish::onnx
