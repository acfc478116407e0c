#include "passes/constants/restore_dilations.h"

#include <algorithm>

#include "passes/constants/convolution_padding.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// The nodes behind a BatchToSpaceND.
struct AtrousPattern {
  const Node* space_to_batch = nullptr;
  const Node* convolution = nullptr;
  // Both or neither.
  const Node* expand = nullptr;
  const Node* squeeze = nullptr;
  // The axes of the convolution's input that SpaceToBatchND splits.
  Dims axes;
};

std::optional<AtrousPattern> MatchAtrous(const Node& root, Rewrite& rewrite) {
  const Value* value = root.input(0);
  const auto step = [&](absl::string_view op) -> const Node* {
    const Node* node = rewrite.Match(value, op);
    if (node == nullptr || !HasOneUse(value) || !HasValidOperands(*node)) return nullptr;
    value = node->input(0);
    return node;
  };
  AtrousPattern pattern{.squeeze = step("Squeeze"), .axes = {1, 2}};
  pattern.convolution = step(value->node()->Is("Conv2D") ? "Conv2D" : "DepthwiseConv2dNative");
  if (pattern.convolution == nullptr) return std::nullopt;
  if (pattern.squeeze != nullptr) {
    pattern.expand = step("ExpandDims");
    const auto unit = pattern.expand ? ConstantAxes(pattern.expand->input(1), 4) : std::nullopt;
    const Dims squeezed = pattern.squeeze->attrs().Ints("squeeze_dims");
    if (unit != Dims{1} && unit != Dims{2}) return std::nullopt;
    if (squeezed != *unit && squeezed != Dims{unit->front() - 4}) return std::nullopt;
    pattern.axes = {3 - unit->front()};
  }
  pattern.space_to_batch = step("SpaceToBatchND");
  return pattern.space_to_batch != nullptr ? std::optional(pattern) : std::nullopt;
}

bool IsPlain(const Node& convolution) {
  const AttrMap& attrs = convolution.attrs();
  return attrs.String("data_format") == "NHWC" && attrs.String("padding") == "VALID" &&
         attrs.Ints("strides") == Dims(4, 1) && attrs.Ints("dilations") == Dims(4, 1);
}

ValueList Dilate(Node& root, Rewrite& rewrite, bool is_for_export) {
  const std::optional<AtrousPattern> pattern = MatchAtrous(root, rewrite);
  if (!pattern || !IsPlain(*pattern->convolution) || !HasValidOperands(root)) return {};
  const auto& [space_to_batch, convolution, expand, squeeze, axes] = *pattern;
  const std::optional<Dims> block = ConstantInts(root.input(1));
  if (!block || block->size() != axes.size() || block != ConstantInts(space_to_batch->input(1))) {
    return {};
  }
  Value* input = space_to_batch->input(0);
  const std::optional<Dims> pads = ConstantInts(space_to_batch->input(2));
  const std::optional<Dims> crops = ConstantInts(root.input(2));
  Dims dilations(4, 1);
  ConvolutionPadding padding(8, 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!pads || !crops || input->shape()[i + 1] <= 0 || (*block)[i] > INT32_MAX) {
      return rewrite.Decline("its margins depend on the input's size");
    }
    dilations[axes[i]] = (*block)[i];
    for (const int side : {0, 1}) {
      padding[2 * axes[i] + side] = (*pads)[2 * i + side] - (*crops)[2 * i + side];
    }
  }
  if (std::ranges::min(padding) < 0) return rewrite.Decline("it crops more than was padded");
  if (std::ranges::max(padding) > INT32_MAX) return {};
  if (is_for_export && !convolution->Is("Conv2D")) {
    return rewrite.Decline("TensorFlow does not dilate a depthwise convolution on the CPU");
  }
  Value* filter = convolution->input(1);
  if (!IsFiniteFilter(filter)) return rewrite.Decline("its filter may not be finite");

  if (expand != nullptr) input = rewrite.Add("ExpandDims", {input, expand->input(1)});
  AttrMap attrs = convolution->attrs();
  attrs.Set("dilations", Attr::ListOf(dilations));
  SetPadding(padding, input->shape(), filter->shape(), attrs);
  Value* result = rewrite.Add(convolution->op().name(), {input, filter}, std::move(attrs));
  result->node()->AddOriginsOf(*convolution);
  return {squeeze != nullptr ? rewrite.Add("Squeeze", {result}, squeeze->attrs()) : result};
}

}  // namespace

absl::StatusOr<bool> RestoreDilations::operator()(Module& module, PassContext& context) const {
  const auto dilate = [&](Node& root, Rewrite& rewrite) {
    return Dilate(root, rewrite, is_for_export);
  };
  return ApplyRules(module, context, {{"convolutions dilated", {"BatchToSpaceND"}, dilate}});
}

}  // namespace planish
