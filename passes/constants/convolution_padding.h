// Reads and writes the padding of a Conv2D or DepthwiseConv2dNative.
#pragma once

#include <optional>

#include "graph/node.h"

namespace planish {

// Before and after each of the input's four axes, as `explicit_paddings` has them.
using ConvolutionPadding = Dims;

// The axis of the input that holds its rows. The next holds its columns.
inline int FirstSpatialAxis(const Node& convolution) {
  return convolution.attrs().String("data_format") == "NHWC" ? 1 : 2;
}

// The attributes that place its window.
AttrMap WindowAttrs(const Node& convolution);

// The operands must be valid. Nothing if the padding depends on sizes that are unknown.
std::optional<ConvolutionPadding> PaddingOf(const Node& convolution);

// Spells `padding` in `attrs`, as VALID or SAME where that means the same for this input.
void SetPadding(const ConvolutionPadding& padding, const Shape& input, const Shape& filter,
                AttrMap& attrs);

// Whether it is a constant of finite floats. Only such a filter makes zero of padding, however a
// kernel goes about it.
bool IsFiniteFilter(const Value* filter);

}  // namespace planish
