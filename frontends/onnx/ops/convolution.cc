// Convolutions, and what undoes them.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"
#include "frontends/onnx/ops/window.h"

namespace planish::onnx {
namespace {

constexpr absl::string_view kAttributes = "auto_pad dilations group kernel_shape pads strides";

Dims KernelOf(const Call& call, Expr filters) {
  Dims kernel;
  for (int axis = 2; axis < filters.rank(); ++axis) kernel.push_back(filters.dim(axis));
  const std::optional<Shape> merged =
      Shape(kernel).MergedWith(Shape(call.Ints("kernel_shape", kernel)));
  Require(merged.has_value(), "kernel_shape is not that of the filters");
  if (!merged->is_static()) Refuse("filters of unknown size");
  return merged->dims();
}

// From [a, b, ...] to [..., b, a].
Expr TapsFirst(Expr filters) {
  return Transpose(filters, Concatenated(Axes(2, filters.rank()), {1, 0}));
}

Expr ImageFor(Expr x, Expr filters) {
  return ChannelsLast(Ensure(x, Shape::OfRank(filters.rank())));
}

Expr Finish(Expr sums, Expr bias) {
  return ChannelsSecond(bias ? Op("BiasAdd", {sums, bias}) : sums);
}

Expr ConvTranspose(const Call& call) {
  const Expr filters = call.input(1);
  const Expr x = ImageFor(call.input(), filters);
  Window window = WindowOf(call, KernelOf(call, filters));
  const Dims extra = call.Ints("output_padding", Dims(window.rank(), 0));
  const Dims* shape = call.Find<Dims>("output_shape");
  Require(std::ssize(extra) == window.rank() &&
              (shape == nullptr || std::ssize(*shape) >= window.rank()),
          "output_padding and output_shape need a size for each axis");
  const std::string mode =
      call.Choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  for (int axis = 0; axis < window.rank(); ++axis) {
    Margin& margin = window.margins[axis];
    if (mode == "VALID") margin = {};
    if (shape != nullptr || mode.starts_with("SAME")) {
      const Size spread = SizeOf(x, axis + 1) * window.strides[axis];
      const Size surplus =
          shape != nullptr ? spread - (*shape)[shape->size() - window.rank() + axis] : 0;
      const Size total = surplus - window.strides[axis] + window.Extent(axis) + extra[axis];
      const Size cut = Max(total, 0);
      margin.before = mode == "SAME_UPPER" ? cut / 2 : cut - cut / 2;
      margin.after = total - margin.before;
    }
    margin.after = margin.after - extra[axis];
  }
  return Finish(ConvolveTransposed(x, TapsFirst(filters), window, call.Int("group", 1)),
                call.optional(2));
}

Expr ConvInteger(const Call& call) {
  // Float32 holds the sum of so many products of differences of bytes.
  constexpr int64_t kMaxExactTerms = (1 << 24) / (255 * 255);
  const Expr filters = call.input(1);
  const Dims kernel = KernelOf(call, filters);
  const Expr x_zero = call.optional(2) ? Reshape(call.input(2), {}) : Expr();
  const Expr filters_zero = call.optional(3);
  if (Product(Concatenated(kernel, {filters.known_dim(1)})) <= kMaxExactTerms) {
    const Expr one = call.emitter().Scalar(DType::kFloat32, 1);
    const Expr weights =
        Dequantize(filters, one, filters_zero ? Along(filters_zero, 0, filters.rank()) : Expr());
    return Cast(Convolve(call, Dequantize(call.input(), one, x_zero), weights, {}), DType::kInt32);
  }
  const Expr x = ImageFor(call.input(), filters);
  const int64_t groups = call.Int("group", 1);
  const Exprs images = Split(x, -1, groups);
  const Exprs weights = Split(MergeAxes(TapsFirst(filters), 0, filters.rank() - 1), 1, groups);
  const bool has_many_zeros = filters_zero && filters_zero.shape().num_elements() != 1;
  const Exprs zeros = has_many_zeros ? Split(filters_zero, 0, groups) : Exprs(groups, filters_zero);
  Exprs sums;
  for (int64_t group = 0; group < groups; ++group) {
    const Expr patches = Concat(Taps(images[group], WindowOver(call, kernel, x), x_zero), -1);
    sums.push_back(MultiplyCodes(patches, x_zero, weights[group], zeros[group]));
  }
  return ChannelsSecond(Concat(sums, -1));
}

Results CausalConvWithState(const Call& call) {
  const Expr x = call.input();
  const Expr filters = call.input(1);
  const Window window({filters.known_dim(2)}, {1}, {call.Int("dilation", 1)}, {{}});
  const Expr history =
      call.optional(3) ? Concat({call.input(3), x}, 2) : Pad(x, 2, {window.Extent(0) - 1, 0});
  Expr y = Finish(Convolve(ChannelsLast(Widened(history)), TapsFirst(Widened(filters)), window,
                           filters.known_dim(0)),
                  Widened(call.optional(2)));
  if (call.Choice("activation", {"none", "silu", "swish"}) != "none") y = y * Op("Sigmoid", {y});
  return {Cast(y, x.dtype()), Slice(history, 2, {SizeOf(x, 2)})};
}

// Adds each element of the patches to the place that it was taken from.
Expr Col2Im(const Call& call) {
  Emitter& emitter = call.emitter();
  const Sizes image = ElementsOf(call.input(1));
  const Sizes block = ElementsOf(call.input(2));
  Require(image.size() == block.size(), "the image and the block differ in rank");
  const Window window = WindowOf(call, Dims(image.size(), 1));
  const int rank = window.rank();
  Expr places = emitter.Int(0);
  Expr is_inside = Equal(places, 0);
  for (int axis = 0; axis < rank; ++axis) {
    const auto& [before, after] = window.margins[axis];
    const Size count =
        (image[axis] + before + after - (block[axis] - 1) * window.dilations[axis] - 1) /
            window.strides[axis] +
        1;
    const Expr at =
        Along(Iota(emitter, block[axis]) * emitter.Int(window.dilations[axis]), axis, 2 * rank) +
        Along(Iota(emitter, count) * emitter.Int(window.strides[axis]), rank + axis, 2 * rank) -
        before.In(emitter);
    is_inside = is_inside & (0 <= at) & (at < image[axis].In(emitter));
    places = places * image[axis].In(emitter) + at;
  }
  places = Reshape(Select(is_inside, places, emitter.Int(-1)), {-1});
  const Size batch = SizeOf(call.input(), 0);
  const Size channels = SizeOf(call.input(), 1) / ProductOf(block);
  const Expr columns = MoveAxis(Reshape(call.input(), {batch, channels, -1}), 2, 0);
  const Expr sums = Op("UnsortedSegmentSum", {columns, places, ProductOf(image).In(emitter)});
  return Reshape(MoveAxis(sums, 0, 2), Joined({batch, channels}, image));
}

}  // namespace

Expr Convolve(const Call& call, Expr x, Expr filters, Expr bias) {
  x = ImageFor(x, filters);
  const Window window = WindowOver(call, KernelOf(call, filters), x);
  return Finish(Convolve(x, TapsFirst(filters), window, call.Int("group", 1)), bias);
}

Translations ConvolutionOps() {
  return {
      {"CausalConvWithState", 27, "activation dilation", CausalConvWithState},
      {"Col2Im", 18, "dilations pads strides", Col2Im},
      {"Conv", 1, kAttributes,
       [](const Call& call) {
         return Convolve(call, call.input(0), call.input(1), call.optional(2));
       }},
      {"ConvInteger", 10, kAttributes, ConvInteger},
      {"ConvTranspose", 1,
       "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
       ConvTranspose},
  };
}

}  // namespace planish::onnx
