#include "frontends/emit/windows.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace planish::emit {
namespace {

constexpr int64_t kMaxTaps = 1 << 14;

Attr WithOnes(DimSpan values) { return Attr::ListOf(Concatenated(Concatenated({1}, values), {1})); }

// TensorFlow has no windows of one axis, so this is one of two, whose first has size 1.
Window AsPlane(const Window& line, int64_t first_stride = 1) {
  return {{1, line.kernel[0]},
          {first_stride, line.strides[0]},
          {1, line.dilations[0]},
          {{}, line.margins[0]}};
}

// As TensorFlow's windows of two axes take them, if those can.
std::optional<Attr> ExplicitPaddings(const Window& window) {
  if (window.rank() != 2) return std::nullopt;
  Sizes amounts = {0, 0};
  for (const auto& [before, after] : window.margins) amounts.insert(amounts.end(), {before, after});
  const std::optional<Dims> known = KnownDims(Joined(amounts, {0, 0}));
  if (!known || std::ranges::min(*known) < 0 || std::ranges::max(*known) == 0) return std::nullopt;
  return Attr::ListOf(*known);
}

AttrMap SlidingAttrs(const Window& window) {
  if (window.rank() > 3) Refuse("a window of ", window.rank(), " axes");
  return {{"strides", WithOnes(window.strides)},
          {"dilations", WithOnes(window.dilations)},
          {"padding", "VALID"}};
}

// TensorFlow's depthwise kernels have one stride for both axes, and don't dilate.
bool IsDepthwise(Expr filters, const Window& window, int64_t groups) {
  return groups > 1 && filters.dim(-2) == 1 && window.rank() == 2 &&
         window.strides[0] == window.strides[1] && !window.is_dilated();
}

Expr ByChannel(Expr filters, int64_t groups) {
  return Reshape(filters,
                 Joined(Part(SizesOf(filters), 0, 2), {groups, SizeOf(filters, -1) / groups}));
}

bool HasPoolingOp(Expr image, const Window& window) {
  return IsFloat(image.dtype()) && !window.is_dilated() && window.rank() <= 3;
}

Expr Pool(const std::string& op, Expr image, const Window& window, Expr filler) {
  if (window.rank() == 1)
    return Squeeze(Pool(op, ExpandDims(image, 1), AsPlane(window), filler), {1});
  AttrMap attrs = {{"ksize", WithOnes(window.kernel)},
                   {"strides", WithOnes(window.strides)},
                   {"padding", "VALID"}};
  const auto is_narrow = [&](const Margin& margin) {
    return Max(margin.before, margin.after).known() < std::ranges::min(window.kernel);
  };
  if (const std::optional<Attr> paddings = ExplicitPaddings(window);
      paddings && op == "MaxPool" && std::ranges::all_of(window.margins, is_narrow)) {
    attrs.Set("padding", "EXPLICIT");
    attrs.Set("explicit_paddings", *paddings);
  } else {
    image = window.Padded(image, filler);
  }
  return Op(window.rank() == 3 ? op + "3D" : op, {image}, attrs);
}

}  // namespace

Window::Window(Dims kernel, Dims strides, Dims dilations, Margins margins)
    : kernel(std::move(kernel)),
      strides(std::move(strides)),
      dilations(std::move(dilations)),
      margins(std::move(margins)) {
  Require(rank() > 0 && std::ssize(this->margins) == rank(),
          "its window has no axes, or lacks margins");
  for (const Dims* list : {&this->kernel, &this->strides, &this->dilations}) {
    Require(std::ssize(*list) == rank() && std::ranges::min(*list) > 0 &&
                std::ranges::max(*list) <= INT32_MAX,
            "its window needs a positive size, stride and dilation for each of ", rank(), " axes");
  }
}

Expr Window::Padded(Expr image, Expr filler) const {
  Margins all(1);
  all.insert(all.end(), margins.begin(), margins.end());
  all.emplace_back();
  return Pad(image, all, filler);
}

Exprs Taps(Expr image, const Window& window, Expr filler) {
  if (Product(window.kernel) > kMaxTaps) Refuse("a window of over ", kMaxTaps, " taps");
  Exprs taps = {window.Padded(image, filler)};
  for (int axis = 0; axis < window.rank(); ++axis) {
    const Size places = Max(SizeOf(taps[0], axis + 1) - (window.Extent(axis) - 1), 0);
    for (const Expr& whole : std::exchange(taps, {})) {
      for (int64_t first = 0; first < window.Extent(axis); first += window.dilations[axis])
        taps.push_back(Slice(whole, axis + 1, {first, places + first, window.strides[axis]}));
    }
  }
  return taps;
}

Expr Convolve(Expr image, Expr filters, const Window& window, int64_t groups) {
  const int64_t outputs = filters.dim(-1);
  Require(groups > 0 && (outputs == kUnknownDim || outputs % groups == 0), groups,
          " groups don't divide its filters");
  if (window.rank() == 1) {
    const Window plane = AsPlane(window, groups > 1 ? window.strides[0] : 1);
    return Squeeze(Convolve(ExpandDims(image, 1), ExpandDims(filters, 0), plane, groups), {1});
  }
  if (filters.dim(-2) != kUnknownDim) {
    Dims dims(window.rank() + 2, kUnknownDim);
    dims.back() = Product({filters.dim(-2), groups});
    Require(image.shape().IsCompatibleWith(Shape(dims)), "its filters take ", dims.back(),
            " channels");
  }
  AttrMap attrs = SlidingAttrs(window);
  if (const std::optional<Attr> paddings = ExplicitPaddings(window)) {
    attrs.Set("padding", "EXPLICIT");
    attrs.Set("explicit_paddings", *paddings);
  } else {
    image = window.Padded(image);
  }
  if (IsDepthwise(filters, window, groups))
    return Op("DepthwiseConv2dNative", {image, ByChannel(filters, groups)}, attrs);
  return Op(window.rank() == 3 ? "Conv3D" : "Conv2D", {image, filters}, attrs);
}

Expr ConvolveTransposed(Expr x, Expr filters, const Window& window, int64_t groups) {
  if (window.rank() == 1) {
    const Window plane = AsPlane(window, groups > 1 ? window.strides[0] : 1);
    return Squeeze(ConvolveTransposed(ExpandDims(x, 1), ExpandDims(filters, 0), plane, groups),
                   {1});
  }
  const bool is_depthwise = IsDepthwise(filters, window, groups);
  // TensorFlow has no other groups here.
  if (groups != 1 && !is_depthwise) {
    Exprs parts = Split(x, -1, groups);
    const Exprs own_filters = Split(filters, -1, groups);
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = ConvolveTransposed(parts[i], own_filters[i], window, 1);
    return Concat(parts, -1);
  }
  Sizes sizes = {SizeOf(x, 0)};
  Margins cropped(1);
  for (int axis = 0; axis < window.rank(); ++axis) {
    sizes.push_back((SizeOf(x, axis + 1) - 1) * window.strides[axis] + window.Extent(axis));
    cropped.push_back({0 - window.margins[axis].before, 0 - window.margins[axis].after});
  }
  sizes.push_back(SizeOf(filters, -2) * groups);
  cropped.emplace_back();
  if (is_depthwise) filters = ByChannel(filters, groups);
  const Expr whole =
      Op(is_depthwise         ? "DepthwiseConv2dNativeBackpropInput"
         : window.rank() == 3 ? "Conv3DBackpropInputV2"
                              : "Conv2DBackpropInput",
         {Cast(Vector(*x.emitter, sizes), DType::kInt32), filters, x}, SlidingAttrs(window));
  Dims dims(sizes.size(), kUnknownDim);
  dims.back() = sizes.back().known().value_or(kUnknownDim);
  return Pad(Ensure(whole, Shape(dims)), cropped);
}

Expr MaxPool(Expr image, const Window& window) {
  if (HasPoolingOp(image, window)) return Pool("MaxPool", image, window, Lowest(image));
  const Exprs taps = Taps(image, window, Lowest(image));
  return std::accumulate(taps.begin() + 1, taps.end(), taps[0],
                         [](Expr a, Expr b) { return Max(a, b); });
}

Expr SumPool(Expr image, const Window& window) {
  if (!HasPoolingOp(image, window)) return Op("AddN", Taps(image, window));
  return Pool("AvgPool", image, window, {}) * static_cast<double>(Product(window.kernel));
}

}  // namespace planish::emit
