#include "passes/constants/fold_input_scales.h"

#include <algorithm>

#include "passes/constants/scaled_weights.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// Where a matmul or convolution meets its input's channels.
struct Contraction {
  int64_t channels;
  // How many of the input's axes follow the channels.
  int axes_after;
  int64_t weight_run;
};

std::optional<Contraction> ContractionOf(const Node& node, const Shape& weights) {
  if (node.Is("Conv2D") || node.Is("DepthwiseConv2dNative")) {
    const bool is_channels_last = node.attrs().String("data_format") == "NHWC";
    return Contraction{weights[2], is_channels_last ? 0 : 2, weights[3]};
  }
  if (weights.rank() != 2) return std::nullopt;
  const int axes_after = node.attrs().Bool(TransposeFlag(node, 0)) ? 1 : 0;
  return node.attrs().Bool(TransposeFlag(node, 1))
             ? Contraction{weights[1], axes_after, 1}
             : Contraction{weights[0], axes_after, weights[1]};
}

// One for all, or one for each channel. Nothing if the constant would broadcast `input`.
std::optional<std::vector<double>> FactorsOf(const Tensor& constant, const Shape& input,
                                             const Contraction& contraction) {
  const Shape& shape = constant.shape();
  if (!input.has_rank() || shape.rank() > input.rank()) return std::nullopt;
  if (constant.size() != 1) {
    const int axis = shape.rank() - 1 - contraction.axes_after;
    const int64_t channels = input[input.rank() - 1 - contraction.axes_after];
    if (axis < 0 || shape[axis] != channels || channels != contraction.channels ||
        constant.size() != channels) {
      return std::nullopt;
    }
  }
  std::vector<double> factors;
  VisitType(TypeList<float, double>{}, constant.dtype(), [&]<typename T>(T) {
    factors.assign(constant.values<T>().begin(), constant.values<T>().end());
  });
  return factors;
}

ValueList AbsorbScale(Node& root, Rewrite& rewrite, int64_t max_bytes) {
  const Node& scaling = *rewrite.LookThrough(root.input(0));
  const bool divides = scaling.Is("RealDiv");
  if ((!divides && !scaling.Is("Mul")) || !HasOneUse(root.input(0))) return {};
  const Tensor* weights = root.input(1)->constant();
  const int side = divides || scaling.input(1)->constant() != nullptr ? 1 : 0;
  const Tensor* constant = scaling.input(side)->constant();
  if (weights == nullptr || constant == nullptr || weights->size() == 0) return {};
  if (!IsWideFloat(weights->dtype()) || weights->dtype() != constant->dtype()) return {};
  if (!HasValidOperands(root)) return {};
  Value* input = scaling.input(1 - side);
  const std::optional<Contraction> contraction = ContractionOf(root, weights->shape());
  auto factors = contraction ? FactorsOf(*constant, input->shape(), *contraction) : std::nullopt;
  if (!factors) return {};
  for (double& factor : *factors) {
    if (!IsModestScale(factor)) {
      return rewrite.Decline("the scale before it is too far from 1");
    }
    if (divides) factor = 1 / factor;
  }
  const int64_t run = factors->size() == 1 ? weights->size() : contraction->weight_run;
  const absl::StatusOr<Tensor> scaled =
      ScaleWeights(*root.input(1), {*factors, run}, max_bytes, rewrite.context().options());
  if (!scaled.ok()) return rewrite.Decline(scaled.status().message());
  return {rewrite.AddLike(root, {input, rewrite.Constant(*scaled)})};
}

}  // namespace

absl::StatusOr<bool> FoldInputScales::operator()(Module& module, PassContext& context) const {
  const auto absorb = [&](Node& root, Rewrite& rewrite) {
    return AbsorbScale(root, rewrite, max_bytes);
  };
  return ApplyRules(
      module, context,
      {{"scales folded", {"Conv2D", "DepthwiseConv2dNative", "MatMul", "BatchMatMul"}, absorb}});
}

}  // namespace planish
