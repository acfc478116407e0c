// The gradients of convolution. That of the image is also the transposed convolution of decoders.

#include <string>
#include <utility>

#include "core/finite.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/nn/convolution_kernel.h"
#include "ops/nn/register.h"
#include "ops/nn/transposed_lowering.h"
#include "ops/support/compute_as.h"

namespace planish {
namespace {

enum Input { kImage, kFilter, kOutputGradient };

struct GradientKind {
  ConvolutionKind convolution;
  // The input whose gradient is wanted. Only its shape matters.
  Input wanted;
  // Whether that input spells the shape, rather than have it.
  bool takes_sizes;
};

absl::StatusOr<Shape> WantedShape(const OpContext& op, GradientKind kind) {
  if (!kind.takes_sizes) return op.input_shape(kind.wanted);
  const int rank = kind.convolution.spatial_axes + 2;
  const char* name = kind.wanted == kImage ? "input_sizes" : "filter_sizes";
  ASSIGN_OR_RETURN(Shape sizes, array::ReadShape(op, kind.wanted, name));
  if (!sizes.has_rank()) return Shape::OfRank(rank);
  if (kind.wanted != kImage || sizes.rank() != 2 || rank != 4) return sizes;

  // The height and the width alone.
  RETURN_IF_ERROR(array::CheckRank(op, kFilter, "the filter", rank));
  ASSIGN_OR_RETURN(const DataFormat format, DataFormat::Read(op.attrs(), rank));
  return Shape(
      format.Arrange(op.input_shape(kOutputGradient)[0], sizes.dims(), op.input_shape(kFilter)[2]));
}

absl::StatusOr<Convolution> Describe(const OpContext& op, GradientKind kind, const Shape& wanted) {
  return Convolution::Describe(op.attrs(), kind.convolution,
                               kind.wanted == kImage ? wanted : op.input_shape(kImage),
                               kind.wanted == kFilter ? wanted : op.input_shape(kFilter));
}

absl::Status GradientShape(OpContext& op, GradientKind kind) {
  RETURN_IF_ERROR(
      array::CheckRank(op, kOutputGradient, "out_backprop", kind.convolution.spatial_axes + 2));
  ASSIGN_OR_RETURN(const Shape wanted, WantedShape(op, kind));
  ASSIGN_OR_RETURN(const Convolution conv, Describe(op, kind, wanted));
  const Shape& gradient = op.input_shape(kOutputGradient);
  if (!gradient.IsCompatibleWith(conv.output_shape())) {
    return InvalidArgument("out_backprop must have the shape of the convolution's output, ",
                           conv.output_shape().ToString(), ", not ", gradient.ToString());
  }
  return array::SetOutputDims(op, wanted.dims());
}

absl::StatusOr<Kernel> KernelFor(const OpContext& op, GradientKind kind, const Convolution& conv) {
  const DataFormat& format = conv.geometry.format;
  if (kind.wanted == kImage) {
    ASSIGN_OR_RETURN(Kernel kernel, TransposedConvolutionKernel(op.output_dtype(), conv));
    return format.Adapt(op, std::move(kernel), {kOutputGradient});
  }
  ASSIGN_OR_RETURN(Kernel kernel, FilterGradientKernel(op.output_dtype(), conv));
  return format.Adapt(op, std::move(kernel), {kImage, kOutputGradient}, /*output_is_image=*/false);
}

absl::StatusOr<Kernel> GradientKernel(const OpContext& op, GradientKind kind) {
  ASSIGN_OR_RETURN(const Convolution conv, Describe(op, kind, op.output_shape()));
  // A pixel takes a term from each tap, and a weight one from each slab of some hundred positions.
  const int64_t terms =
      kind.wanted == kImage ? conv.geometry.taps() : conv.geometry.positions() / kPlainSum.block;
  return SummingKernel(op, kPlainSum, terms,
                       [&](const OpContext& working) { return KernelFor(working, kind, conv); });
}

std::vector<prim::Array> LowerImageGradient(const LoweringContext& op, GradientKind kind) {
  prim::Builder& b = op.builder();
  const Convolution conv = *Describe(op, kind, op.output_shape());
  const DataFormat& format = conv.geometry.format;
  // The lowering pads the gradient with zeros, which only a finite weight leaves zero.
  if (const Tensor* filter = op.input_value(kFilter); filter == nullptr) {
    b.Guard(
        b.Binary(prim::Opcode::kEqual, b.Binary(prim::Opcode::kMul, op.input(kFilter), 0.0), 0.0));
  } else if (!AreFiniteFloats(*filter)) {
    b.Refuse("a transposed convolution with a weight that is not finite is not compiled");
  }
  const std::optional<prim::Array> image = LowerTransposedConvolution(
      b, conv, format.ToChannelsLast(b, op.input(kOutputGradient)), op.input(kFilter));
  if (!image) return {};
  return {format.FromChannelsLast(b, *image)};
}

OpSpec GradientOp(std::string signature, GradientKind kind) {
  OpSpec spec{.signature = std::move(signature),
              .traits = kSuperlinear,
              .shape = [=](OpContext& op) { return GradientShape(op, kind); },
              .kernel = ViaFloat32([=](const OpContext& op) { return GradientKernel(op, kind); })};
  if (kind.wanted == kImage) {
    spec.lower =
        LowerViaFloat32([=](const LoweringContext& op) { return LowerImageGradient(op, kind); });
  }
  return spec;
}

}  // namespace

void RegisterConvolutionGradientOps(OpTable& ops) {
  const auto add = [&](absl::string_view head, absl::string_view attrs, GradientKind kind) {
    ops.Add(GradientOp(absl::StrCat(head, ", out_backprop: T) -> (output: T) ",
                                    "{strides: list(int), padding: string, ", attrs, "}"),
                       kind));
  };
  const std::string planar = R"(explicit_paddings: list(int) = [], data_format: string = "NHWC",
                                dilations: list(int) = [1, 1, 1, 1])";
  const std::string dense = planar + ", use_cudnn_on_gpu: bool = true";
  add("Conv2DBackpropInput(static input_sizes: int32, filter: T", dense, {{2}, kImage, true});
  add("Conv2DBackpropInputV2(input: T, filter: T", dense, {{2}, kImage, false});
  add("Conv2DBackpropFilter(input: T, static filter_sizes: int32", dense, {{2}, kFilter, true});
  add("Conv2DBackpropFilterV2(input: T, filter: T", dense, {{2}, kFilter, false});

  constexpr ConvolutionKind kDepthwise = {.spatial_axes = 2, .is_depthwise = true};
  add("DepthwiseConv2dNativeBackpropInput(static input_sizes: int32, filter: T", planar,
      {kDepthwise, kImage, true});
  add("DepthwiseConv2dNativeBackpropFilter(input: T, static filter_sizes: int32", planar,
      {kDepthwise, kFilter, true});

  const std::string first_3d = "dilations: list(int) = [1, 1, 1, 1, 1]";
  const std::string second_3d = first_3d + R"(, data_format: string = "NDHWC")";
  add("Conv3DBackpropInput(input: T, filter: T", first_3d, {{3}, kImage, false});
  add("Conv3DBackpropInputV2(static input_sizes: Tshape, filter: T",
      second_3d + ", Tshape: type = int32", {{3}, kImage, true});
  add("Conv3DBackpropFilter(input: T, filter: T", first_3d, {{3}, kFilter, false});
  add("Conv3DBackpropFilterV2(input: T, static filter_sizes: int32", second_3d,
      {{3}, kFilter, true});
}

}  // namespace planish
