#include "frontends/onnx/ops/window.h"

namespace planish::onnx {

Window WindowOf(const Call& call, const Dims& kernel) {
  const size_t rank = kernel.size();
  const Dims pads = call.Ints("pads", Dims(2 * rank, 0));
  Require(pads.size() == 2 * rank, "it has ", pads.size(), " pads for ", rank, " axes");
  Margins margins;
  for (size_t axis = 0; axis < rank; ++axis) margins.push_back({pads[axis], pads[rank + axis]});
  return {kernel, call.Ints("strides", Dims(rank, 1)), call.Ints("dilations", Dims(rank, 1)),
          margins};
}

Window WindowOver(const Call& call, const Dims& kernel, Expr image) {
  Window window = WindowOf(call, kernel);
  Require(image.rank() == window.rank() + 2, "a window of ", window.rank(), " axes does not fit ",
          image.shape().ToString());
  const std::string mode =
      call.Choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  for (int axis = 0; axis < window.rank(); ++axis) {
    if (mode == "VALID") window.margins[axis] = {};
    if (!mode.starts_with("SAME")) continue;
    const int64_t stride = window.strides[axis];
    const Size size = stride == 1 ? 1 : SizeOf(image, axis + 1);
    const Size total = Max((size - 1) / stride * stride + window.Extent(axis) - size, 0);
    const Size before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.margins[axis] = {before, total - before};
  }
  return window;
}

}  // namespace planish::onnx
