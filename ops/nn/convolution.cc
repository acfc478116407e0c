// Dense, grouped and depthwise convolution.

#include <string>
#include <utility>

#include "core/status.h"
#include "ops/decomposition/decomposition.h"
#include "ops/nn/convolution_kernel.h"
#include "ops/nn/depthwise_kernel.h"
#include "ops/nn/register.h"
#include "ops/support/compute_as.h"

namespace planish {
namespace {

using prim::Array;

absl::StatusOr<Convolution> Describe(const OpContext& op, ConvolutionKind kind) {
  return Convolution::Describe(op.attrs(), kind, op.input_shape(0), op.input_shape(1));
}

absl::Status ConvolutionShape(OpContext& op, ConvolutionKind kind) {
  ASSIGN_OR_RETURN(const Convolution conv, Describe(op, kind));
  op.set_output_shape(0, conv.output_shape());
  return absl::OkStatus();
}

absl::StatusOr<Kernel> MakeKernel(const OpContext& op, ConvolutionKind kind) {
  ASSIGN_OR_RETURN(const Convolution conv, Describe(op, kind));
  // The other kernels' sums are those of a matrix product, which blocks them itself.
  const int64_t terms = SuitsDepthwiseKernels(op.output_dtype(), conv) ? conv.geometry.taps() : 0;
  return SummingKernel(
      op, kMatMulSum, terms, [&](const OpContext& working) -> absl::StatusOr<Kernel> {
        ASSIGN_OR_RETURN(Kernel kernel, ConvolutionKernel(working.output_dtype(), conv));
        return conv.geometry.format.Adapt(working, std::move(kernel));
      });
}

std::vector<Array> LowerConvolution(const LoweringContext& op, ConvolutionKind kind) {
  prim::Builder& b = op.builder();
  const auto [geometry, group_depth, outputs] = *Describe(op, kind);
  geometry.RefuseVastPadding(b);
  b.Fixed(op.input(1).dims);
  if (!b.status().ok()) return {};
  Dims filter_dims = geometry.window.sizes;
  filter_dims.insert(filter_dims.end(), {group_depth, outputs});
  const Array image = geometry.format.ToChannelsLast(b, op.input(0));
  const Array filter = prim::Builder::Reshape(op.input(1), filter_dims);
  return {geometry.format.FromChannelsLast(b, b.Conv(image, filter, geometry.window))};
}

OpSpec ConvolutionOp(std::string signature, ConvolutionKind kind) {
  return {.signature = std::move(signature),
          .traits = kLinearDims | kSuperlinear | kFreeSizes,
          .shape = [=](OpContext& op) { return ConvolutionShape(op, kind); },
          .kernel = ViaFloat32([=](const OpContext& op) { return MakeKernel(op, kind); }),
          .lower = LowerViaFloat32(
              [=](const LoweringContext& op) { return LowerConvolution(op, kind); })};
}

absl::Status CheckAnyRank(const OpContext& op) {
  const Shape& image = op.input_shape(0);
  const Shape& filter = op.input_shape(1);
  const AttrMap& attrs = op.attrs();
  const std::string& format = attrs.String("data_format");
  if (format != "CHANNELS_LAST" && format != "CHANNELS_FIRST") {
    return InvalidArgument("data_format must be CHANNELS_LAST or CHANNELS_FIRST, not '", format,
                           "'");
  }
  if (filter.rank() != 4 && filter.rank() != 5) {
    return InvalidArgument("the filter must have rank 4 or 5, but is ", filter.ToString());
  }
  const int64_t batch_dims = attrs.Int("batch_dims");
  if (batch_dims < 0 || batch_dims != image.rank() - filter.rank() + 1) {
    return InvalidArgument("the input ", image.ToString(), " must have ", batch_dims,
                           " batch axes, and the spatial axes of the filter ", filter.ToString());
  }
  const int64_t channels =
      format == "CHANNELS_LAST" ? image.dims().back() : image.dims()[batch_dims];
  const int64_t depth = filter[filter.rank() - 2];
  const int64_t groups = attrs.Int("groups");
  if (channels == kUnknownDim || depth == kUnknownDim) return absl::OkStatus();
  if (groups > 0 && Product({groups, depth}) == channels) return absl::OkStatus();
  return InvalidArgument("the input's ", channels, " channels are not ", groups, " groups of ",
                         depth);
}

// Conv2D or Conv3D, with any number of batch axes.
Terms ConvolutionOfAnyRank(Decomposer& d) {
  d.Fail(CheckAnyRank(d.op()));
  if (!d.ok()) return {};
  const bool is_planar = d.op().input_shape(1).rank() == 4;
  const std::string spatial = is_planar ? "HW" : "DHW";
  AttrMap attrs = d.Attrs({"strides", "padding", "explicit_paddings", "dilations"});
  if (attrs.Ints("dilations").empty()) attrs.Erase("dilations");
  const bool channels_last = d.op().attrs().String("data_format") == "CHANNELS_LAST";
  attrs.Set("data_format", channels_last ? "N" + spatial + "C" : "NC" + spatial);

  const DimSpan dims = d.op().input_shape(0).dims();
  const DimSpan batch = dims.first(d.op().attrs().Int("batch_dims"));
  Dims flat = {Shape(batch).num_elements()};
  flat.insert(flat.end(), dims.begin() + batch.size(), dims.end());
  const Term output = d.Apply(is_planar ? "Conv2D" : "Conv3D",
                              {d.Reshape(d.input(0), flat), d.input(1)}, std::move(attrs));
  if (batch.size() == 1 || !d.ok()) return {output};
  Dims nested(batch.begin(), batch.end());
  const Dims& output_dims = d.type(output).shape.dims();
  nested.insert(nested.end(), output_dims.begin() + 1, output_dims.end());
  return {d.Reshape(output, nested)};
}

}  // namespace

void RegisterConvolutionOps(OpTable& ops) {
  constexpr absl::string_view kPlanar = R"((input: T, filter: T) -> (output: T) {
      strides: list(int), padding: string, explicit_paddings: list(int) = [],
      data_format: string = "NHWC", dilations: list(int) = [1, 1, 1, 1])";
  ops.Add(ConvolutionOp(absl::StrCat("Conv2D", kPlanar, ", use_cudnn_on_gpu: bool = true}"),
                        {.spatial_axes = 2}));
  ops.Add(ConvolutionOp(absl::StrCat("DepthwiseConv2dNative", kPlanar, "}"),
                        {.spatial_axes = 2, .is_depthwise = true}));
  ops.Add(ConvolutionOp(R"(Conv3D(input: T, filter: T) -> (output: T) {strides: list(int),
                             padding: string, data_format: string = "NDHWC",
                             dilations: list(int) = [1, 1, 1, 1, 1]})",
                        {.spatial_axes = 3}));
  ops.Add(DecomposedOp(ops, R"(Conv(input: T, filter: T) -> (output: T) {strides: list(int),
                              padding: string, explicit_paddings: list(int) = [],
                              data_format: string = "CHANNELS_LAST", dilations: list(int) = [],
                              batch_dims: int = 1, groups: int = 1})",
                       ConvolutionOfAnyRank, /*shape=*/nullptr, kSuperlinear));
}

}  // namespace planish
