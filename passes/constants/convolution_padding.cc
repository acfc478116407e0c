#include "passes/constants/convolution_padding.h"

#include <algorithm>

#include "core/finite.h"

namespace planish {
namespace {

std::optional<ConvolutionPadding> SamePadding(const AttrMap& attrs, const Shape& input,
                                              const Shape& filter) {
  const int first = attrs.String("data_format") == "NHWC" ? 1 : 2;
  ConvolutionPadding padding(8, 0);
  for (const int axis : {first, first + 1}) {
    const int64_t stride = attrs.Ints("strides")[axis];
    const int64_t size = filter[axis - first];
    if (size == kUnknownDim || (input[axis] == kUnknownDim && stride != 1)) return std::nullopt;
    const int64_t span = (size - 1) * attrs.Ints("dilations")[axis] + 1;
    const int64_t total = std::max<int64_t>(span - 1 - (input[axis] + stride - 1) % stride, 0);
    padding[2 * axis] = total / 2;
    padding[2 * axis + 1] = total - total / 2;
  }
  return padding;
}

}  // namespace

std::optional<ConvolutionPadding> PaddingOf(const Node& convolution) {
  const AttrMap& attrs = convolution.attrs();
  if (attrs.String("padding") == "VALID") return ConvolutionPadding(8, 0);
  if (attrs.String("padding") == "EXPLICIT") return attrs.Ints("explicit_paddings");
  return SamePadding(attrs, convolution.input(0)->shape(), convolution.input(1)->shape());
}

void SetPadding(const ConvolutionPadding& padding, const Shape& input, const Shape& filter,
                AttrMap& attrs) {
  const bool is_none = padding == ConvolutionPadding(8, 0);
  const bool is_explicit = !is_none && padding != SamePadding(attrs, input, filter);
  attrs.Set("padding", is_explicit ? "EXPLICIT" : is_none ? "VALID" : "SAME");
  attrs.Set("explicit_paddings", is_explicit ? Attr::ListOf(padding) : Attr::List());
}

bool IsFiniteFilter(const Value* filter) {
  return filter->constant() != nullptr && AreFiniteFloats(*filter->constant());
}

}  // namespace planish
