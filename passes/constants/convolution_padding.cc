#include "passes/constants/convolution_padding.h"

#include "core/finite.h"
#include "ops/same_padding.h"

namespace planish {
namespace {

std::optional<ConvolutionPadding> SameOnBothAxes(const AttrMap& attrs, const Shape& input,
                                                 const Shape& filter) {
  const int first = attrs.String("data_format") == "NHWC" ? 1 : 2;
  ConvolutionPadding padding(8, 0);
  for (const int axis : {first, first + 1}) {
    const int64_t stride = attrs.Ints("strides")[axis];
    const int64_t size = filter[axis - first];
    if (size == kUnknownDim || (input[axis] == kUnknownDim && stride != 1)) return std::nullopt;
    const AxisPadding same = SamePadding(input[axis], size, stride, attrs.Ints("dilations")[axis]);
    padding[2 * axis] = same.before;
    padding[2 * axis + 1] = same.after;
  }
  return padding;
}

}  // namespace

AttrMap WindowAttrs(const Node& convolution) {
  AttrMap attrs;
  for (const char* name : {"strides", "padding", "explicit_paddings", "data_format", "dilations"})
    attrs.Set(name, *convolution.attrs().Find(name));
  return attrs;
}

std::optional<ConvolutionPadding> PaddingOf(const Node& convolution) {
  const AttrMap& attrs = convolution.attrs();
  if (attrs.String("padding") == "VALID") return ConvolutionPadding(8, 0);
  if (attrs.String("padding") == "EXPLICIT") return attrs.Ints("explicit_paddings");
  return SameOnBothAxes(attrs, convolution.input(0)->shape(), convolution.input(1)->shape());
}

void SetPadding(const ConvolutionPadding& padding, const Shape& input, const Shape& filter,
                AttrMap& attrs) {
  const bool is_none = padding == ConvolutionPadding(8, 0);
  const bool is_explicit = !is_none && padding != SameOnBothAxes(attrs, input, filter);
  attrs.Set("padding", is_explicit ? "EXPLICIT" : is_none ? "VALID" : "SAME");
  attrs.Set("explicit_paddings", is_explicit ? Attr::ListOf(padding) : Attr::List());
}

bool IsFiniteFilter(const Value* filter) {
  return filter->constant() != nullptr && AreFiniteFloats(*filter->constant());
}

}  // namespace planish
