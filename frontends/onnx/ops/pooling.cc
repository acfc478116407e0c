// Poolings, over windows and over whole images.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"
#include "frontends/onnx/ops/window.h"

namespace planish::onnx {
namespace {

struct Pooling {
  explicit Pooling(const Call& call)
      : image(ChannelsLast(
            Ensure(call.input(), Shape::OfRank(call.Ints("kernel_shape").size() + 2)))),
        window(WindowOver(call, call.Ints("kernel_shape"), image)),
        pads(window.margins) {
    if (!call.Flag("ceil_mode")) return;
    // A last window may overhang, if it starts before the margin at the end.
    for (int axis = 0; axis < window.rank(); ++axis) {
      const int64_t stride = window.strides[axis];
      auto& [before, after] = window.margins[axis];
      const Size start = before + SizeOf(image, axis + 1);
      const Size steps =
          Min((start + after - window.Extent(axis) + (stride - 1)) / stride, (start - 1) / stride);
      after = steps * stride + window.Extent(axis) - start;
    }
  }

  Expr image;
  Window window;
  // The margins without any overhang.
  Margins pads;
};

// The position of each element in the flattened input.
Expr FlatPositions(const Call& call) {
  const Expr x = call.input();
  Dims order = Axes(0, x.rank());
  if (call.Flag("storage_order")) std::reverse(order.begin() + 2, order.end());
  const Expr stored = Transpose(x, order);
  return Transpose(Reshape(Iota(call.emitter(), ProductOf(SizesOf(x))), SizesOf(stored)), order);
}

Results MaxOverWindows(const Call& call) {
  const auto [image, window, pads] = Pooling(call);
  const Expr largest = MaxPool(image, window);
  if (!call.wants(1)) return ChannelsSecond(largest);
  const Exprs values = Taps(image, window, Lowest(image));
  const Exprs places = Taps(ChannelsLast(FlatPositions(call)), window, call.emitter().Int(-1));
  Expr first = places.back();
  for (size_t tap = values.size(); tap-- > 0;)
    first = Select((0 <= places[tap]) & Not(values[tap] < largest), places[tap], first);
  return {ChannelsSecond(largest), ChannelsSecond(first)};
}

// How many elements each window averages. What overhangs the padding counts only in a dilated one:
// ONNX's tests want it there, and PyTorch, which has no such windows, never counts it.
Expr WindowCounts(const Call& call, const Pooling& pooling, Expr like) {
  Window window = pooling.window;
  const Expr whole = Like(like, static_cast<double>(Product(window.kernel)));
  Sizes plane = SizesOf(like);
  plane.front() = plane.back() = 1;
  if (call.Flag("count_include_pad")) {
    if (!call.Flag("ceil_mode") || window.is_dilated()) return whole;
    for (int axis = 0; axis < window.rank(); ++axis) {
      const auto& [before, after] = pooling.pads[axis];
      plane[axis + 1] = before + plane[axis + 1] + after;
      window.margins[axis] = {0, window.margins[axis].after - after};
    }
  }
  const auto is_empty = [](const Margin& margin) {
    return margin.before.Is(0) && margin.after.Is(0);
  };
  return std::ranges::all_of(window.margins, is_empty)
             ? whole
             : SumPool(BroadcastTo(Like(like, 1), plane), window);
}

Expr AveragePool(const Call& call) {
  const Pooling pooling(call);
  const Expr x = Widened(pooling.image);
  const Expr means = SumPool(x, pooling.window) / WindowCounts(call, pooling, x);
  return ChannelsSecond(Cast(means, pooling.image.dtype()));
}

Expr Norm(const Call& call, Expr x, absl::FunctionRef<Expr(Expr)> sum) {
  const auto p = static_cast<double>(call.Int("p", 2));
  const Expr total = sum(Op("Pow", {Op("Abs", {Widened(x)}), Like(Widened(x), p)}));
  return Cast(Op("Pow", {total, Like(total, 1 / p)}), x.dtype());
}

Expr LpPool(const Call& call) {
  const Pooling pooling(call);
  return ChannelsSecond(
      Norm(call, pooling.image, [&](Expr x) { return SumPool(x, pooling.window); }));
}

Expr OverImage(absl::string_view op, Expr x) { return Reduce(op, x, Axes(2, x.rank())); }

Expr MaxUnpool(const Call& call) {
  const Expr x = call.input();
  const Window window = WindowOf(call, call.Ints("kernel_shape"));
  Sizes sizes = Part(SizesOf(x), 0, 2);
  for (int axis = 0; axis < window.rank(); ++axis) {
    const auto& [before, after] = window.margins[axis];
    sizes.push_back((SizeOf(x, axis + 2) - 1) * window.strides[axis] + window.kernel[axis] -
                    before - after);
  }
  if (call.optional(2)) sizes = ElementsOf(call.input(2));
  const Expr flat = Op("TensorScatterUpdate", {Zeros(x, {ProductOf(sizes)}),
                                               Reshape(call.input(1), {-1, 1}), Reshape(x, {-1})});
  return Reshape(flat, sizes);
}

}  // namespace

Translations PoolingOps() {
  return {
      {"AveragePool", 7, "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
       AveragePool},
      {"GlobalAveragePool", 1, "",
       [](const Call& call) { return OverImage("Mean", call.input()); }},
      {"GlobalLpPool", 2, "p",
       [](const Call& call) {
         return Norm(call, call.input(), [](Expr x) { return OverImage("Sum", x); });
       }},
      {"GlobalMaxPool", 1, "", [](const Call& call) { return OverImage("Max", call.input()); }},
      {"LpPool", 2, "auto_pad ceil_mode dilations kernel_shape p pads strides", LpPool},
      {"MaxPool", 1, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
       MaxOverWindows},
      {"MaxUnpool", 9, "kernel_shape pads strides", MaxUnpool},
  };
}

}  // namespace planish::onnx
