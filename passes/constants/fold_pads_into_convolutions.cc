#include "passes/constants/fold_pads_into_convolutions.h"

#include "passes/constants/convolution_padding.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

ValueList AbsorbPad(Node& root, Rewrite& rewrite, bool is_for_export) {
  const Node& pad = *rewrite.LookThrough(root.input(0));
  if (!pad.Is("Pad") && !pad.Is("PadV2")) return {};
  const std::optional<Dims> amounts = ConstantInts(pad.input(1));
  if (!amounts || !HasValidOperands(pad) || !HasValidOperands(root)) return {};
  if (pad.Is("PadV2") && (pad.input(2)->constant() == nullptr || UniformValue(pad.input(2)) != 0)) {
    return rewrite.Decline("the padding before it is not zero");
  }
  if (!HasOneUse(pad.output())) return rewrite.Decline("its padded input has other readers");
  std::optional<ConvolutionPadding> padding = PaddingOf(root);
  if (!padding) return rewrite.Decline("its own padding depends on unknown sizes");
  for (int i = 0; i < std::ssize(*amounts); ++i) {
    if ((*amounts)[i] == 0) continue;
    if (i / 2 != FirstSpatialAxis(root) && i / 2 != FirstSpatialAxis(root) + 1) {
      return rewrite.Decline("the batch or the channels are padded too");
    }
    if ((*amounts)[i] > INT32_MAX - (*padding)[i]) return {};
    (*padding)[i] += (*amounts)[i];
  }
  // TensorFlow's kernels make nothing of an empty input, however they are told to pad it.
  if (std::ranges::count(pad.input(0)->shape().dims(), 0) > 0) return {};
  if (!IsFiniteFilter(root.input(1))) return rewrite.Decline("its filter may not be finite");
  AttrMap attrs = root.attrs();
  SetPadding(*padding, pad.input(0)->shape(), root.input(1)->shape(), attrs);
  if (is_for_export && !root.Is("Conv2D") && attrs.String("padding") == "EXPLICIT") {
    return rewrite.Decline("TensorFlow 1.15 can't pad a depthwise convolution explicitly");
  }
  return {rewrite.Add(root.op().name(), {pad.input(0), root.input(1)}, std::move(attrs))};
}

}  // namespace

absl::StatusOr<bool> FoldPadsIntoConvolutions::operator()(Module& module,
                                                          PassContext& context) const {
  const auto absorb = [&](Node& root, Rewrite& rewrite) {
    return AbsorbPad(root, rewrite, is_for_export);
  };
  return ApplyRules(module, context,
                    {{"pads folded", {"Conv2D", "DepthwiseConv2dNative"}, absorb}});
}

}  // namespace planish
