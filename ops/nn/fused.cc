// The ops that TensorFlow's own optimizers make of several others, and that saved graphs may hold.

#include <algorithm>
#include <iterator>
#include <numbers>
#include <string>
#include <utility>

#include "core/status.h"
#include "ops/decomposition/decomposition.h"
#include "ops/nn/register.h"

namespace planish {
namespace {

Term Activate(Decomposer& d, const std::string& name, Term x) {
  constexpr absl::string_view kPlain[] = {"Relu", "Relu6", "Elu", "Tanh", "Sigmoid"};
  if (std::ranges::count(kPlain, name) > 0) return Map(name, x);
  const Attr* slope = d.op().attrs().Find("leakyrelu_alpha");
  if (name == "LeakyRelu" && slope != nullptr) return d.Apply(name, {x}, {{"alpha", *slope}});
  if (name == "GeluExact") return x * 0.5 * (Map("Erf", x * (1 / std::numbers::sqrt2)) + 1);
  if (name == "GeluApproximate") {
    constexpr double kCubicCoefficient = 0.044715;
    constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return x * 0.5 * (Map("Tanh", (x + x * x * x * kCubicCoefficient) * kScale) + 1);
  }
  d.Fail(Unimplemented("a fused ", name, " is not supported"));
  return x;
}

int ArgumentsOf(const std::string& fused_op) {
  if (fused_op == "FusedBatchNorm") return 4;
  return fused_op == "BiasAdd" || fused_op == "Add" ? 1 : 0;
}

// Applies `fused_ops` in turn. They share out the inputs from the third on.
Term ApplyFusedOps(Decomposer& d, Term x) {
  const std::vector<std::string> names = d.op().attrs().ListOf<std::string>("fused_ops");
  int needed = 0;
  for (const std::string& name : names) needed += ArgumentsOf(name);
  int next = 2;
  if (next + needed != d.op().num_inputs()) {
    d.Fail(InvalidArgument("fused_ops takes ", needed, " arguments, not ",
                           d.op().num_inputs() - next));
    return x;
  }
  const auto argument = [&] { return d.input(next++); };
  for (const std::string& name : names) {
    if (name == "BiasAdd") {
      // BiasAdd has no names for formats of rank 5.
      AttrMap attrs;
      for (const auto& [key, format] : d.Attrs({"data_format"})) {
        if (format == Attr("NCHW") || format == Attr("NCDHW")) attrs.Set(key, "NCHW");
      }
      x = d.Apply(name, {x, argument()}, std::move(attrs));
    } else if (name == "Add") {
      x = x + argument();
    } else if (name == "FusedBatchNorm") {
      AttrMap attrs = d.Attrs({"data_format", "epsilon"});
      attrs.Set("is_training", false);
      x = d.Apply(name, {x, argument(), argument(), argument(), argument()}, std::move(attrs));
    } else {
      x = Activate(d, name, x);
    }
  }
  return x;
}

Definition FusedContraction(const char* contraction) {
  return [contraction](Decomposer& d) -> Terms {
    const AttrMap attrs = d.Attrs({"strides", "padding", "explicit_paddings", "data_format",
                                   "dilations", "transpose_a", "transpose_b"});
    // These hold the layout of quantized filters, and padding that oneDNN has folded in.
    const AttrMap exotic = d.Attrs({"filter_format", "padding_list"});
    for (const auto& [name, value] : exotic) {
      if (value != Attr("HWIO") && value != Attr(Attr::List{})) {
        d.Fail(Unimplemented("attribute '", name, "' is not supported"));
      }
    }
    return {ApplyFusedOps(d, d.Apply(contraction, {d.input(0), d.input(1)}, attrs))};
  };
}

Terms BatchNormWithActivation(Decomposer& d) {
  constexpr int kFirstSideInput = 5;
  const Term normalized =
      d.Apply("FusedBatchNormV3", {d.input(0), d.input(1), d.input(2), d.input(3), d.input(4)},
              d.Attrs({"epsilon", "exponential_avg_factor", "data_format", "is_training"}));
  Term y = normalized;
  for (int i = kFirstSideInput; i < d.op().num_inputs(); ++i) y = y + d.input(i);
  const std::string& activation = d.op().attrs().String("activation_mode");
  Terms outputs = {activation == "Identity" ? y : Activate(d, activation, y)};
  for (int i = 1; i < d.op().num_outputs(); ++i) outputs.push_back(d.Output(normalized, i));
  return outputs;
}

// The paddings and the filter are the last two inputs.
Terms PadAndConvolve(Decomposer& d, Term image) {
  const int paddings = d.op().num_inputs() - 2;
  const Term padded = d.Apply("MirrorPad", {image, d.input(paddings)}, d.Attrs({"mode"}));
  return {d.Apply("Conv2D", {padded, d.input(paddings + 1)}, d.Attrs({"strides", "padding"}))};
}

// TensorFlow interpolates float64 as float64, where ResizeBilinear uses float32.
Terms ResizePadAndConvolve(Decomposer& d) {
  const Term resized = d.Apply("ResizeBilinear", {d.input(0), d.input(1)},
                               {{"align_corners", d.op().attrs().Bool("resize_align_corners")}});
  return PadAndConvolve(d, d.Apply("Cast", {resized}, {{"DstT", d.op().output_dtype()}}));
}

}  // namespace

void RegisterFusedOps(OpTable& ops) {
  ops.Needs({"BiasAdd", "Conv2D", "Elu", "Erf", "FusedBatchNorm", "LeakyRelu", "MirrorPad", "Relu",
             "ResizeBilinear", "Sigmoid", "Tanh"});
  const auto add_contraction = [&](absl::string_view declaration, const char* contraction) {
    ops.Add(DecomposedOp(ops, absl::StrCat(declaration, R"(, fused_ops: list(string) = [],
                               epsilon: float = 0.0001, leakyrelu_alpha: float = 0.2})"),
                         FusedContraction(contraction), /*shape=*/nullptr, kSuperlinear));
  };
  // Newer graphs also list the arguments' types, which differ only in quantized ops for GPUs.
  add_contraction(R"(_FusedConv2D(input: T, filter: T, args: num_args * T) -> (output: T)
                 {strides: list(int), padding: string, explicit_paddings: list(int) = [],
                  data_format: string = "NHWC", dilations: list(int) = [1, 1, 1, 1])",
                  "Conv2D");
  add_contraction(R"(_FusedConv3D(input: T, filter: T, args: num_args * T) -> (output: T)
                 {strides: list(int), padding: string, data_format: string = "NDHWC",
                  dilations: list(int) = [1, 1, 1, 1, 1])",
                  "Conv3D");
  add_contraction(R"(_FusedDepthwiseConv2dNative(input: T, filter: T, args: num_args * T)
                 -> (output: T) {strides: list(int), padding: string, data_format: string = "NHWC",
                 dilations: list(int) = [1, 1, 1, 1])",
                  "DepthwiseConv2dNative");
  add_contraction(R"(_FusedMatMul(a: T, b: T, args: num_args * T) -> (product: T)
                 {transpose_a: bool = false, transpose_b: bool = false)",
                  "MatMul");
  ops.Add(DecomposedOp(ops, R"(_FusedBatchNormEx(x: T, scale: U, offset: U, mean: U, variance: U,
      side_input: num_side_inputs * T) -> (y: T, batch_mean: U, batch_variance: U,
      reserve_space_1: U, reserve_space_2: U, reserve_space_3: U) {epsilon: float = 0.0001,
      exponential_avg_factor: float = 1.0, num_side_inputs: int = 0,
      activation_mode: string = "Identity", data_format: string = "NHWC",
      is_training: bool = true})",
                       BatchNormWithActivation));
  ops.Add(DecomposedOp(
      ops, R"(FusedPadConv2D(input: T, static paddings: int32, filter: T)
      -> (output: T) {mode: string, strides: list(int), padding: string})",
      [](Decomposer& d) { return PadAndConvolve(d, d.input(0)); }, /*shape=*/nullptr,
      kSuperlinear));
  OpSpec resizing = DecomposedOp(ops, R"(FusedResizeAndPadConv2D(input: T, static size: int32,
      static paddings: int32, filter: T) -> (output: T) {resize_align_corners: bool = false,
      mode: string, strides: list(int), padding: string})",
                                 ResizePadAndConvolve, /*shape=*/nullptr, kSuperlinear);
  resizing.lower = nullptr;  // ResizeBilinear has none.
  ops.Add(std::move(resizing));
}

}  // namespace planish
