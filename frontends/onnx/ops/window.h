// How a convolution or a pooling slides over an image whose channels come last.
#pragma once

#include "frontends/emit/windows.h"
#include "frontends/onnx/ops/call.h"

namespace planish::onnx {

// ONNX has the channels second. The pass propagate-layouts cancels these two.
inline Expr ChannelsLast(Expr x) { return MoveAxis(x, 1, -1); }
inline Expr ChannelsSecond(Expr x) { return MoveAxis(x, -1, 1); }

// From the call's attributes, but for the margins of `auto_pad`.
Window WindowOf(const Call& call, const Dims& kernel);
// With all margins, for that image.
Window WindowOver(const Call& call, const Dims& kernel, Expr image);

}  // namespace planish::onnx
