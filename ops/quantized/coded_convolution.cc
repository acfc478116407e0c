#include "ops/quantized/coded_convolution.h"

#include "ops/nn/convolution_geometry.h"

namespace planish::quantized {

prim::Array ConvolveCodes(const LoweringContext& op, const prim::Coded& image,
                          const prim::Coded& filter) {
  const WindowGeometry geometry = GeometryOf(op);
  geometry.RefuseVastPadding(op.builder());
  if (geometry.format.channels_first) op.builder().Refuse("codes are convolved in NHWC only");
  return IntegerConv(op.builder(), image, filter, geometry.window);
}

WindowGeometry GeometryOf(const OpContext& op) {
  return Convolution::Describe(op.attrs(), {.spatial_axes = 2}, op.input_shape(0),
                               op.input_shape(1))
      ->geometry;
}

}  // namespace planish::quantized
