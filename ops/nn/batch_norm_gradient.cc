// The gradient of batch normalization.

#include <algorithm>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/decomposition/decomposition.h"
#include "ops/nn/data_format.h"
#include "ops/nn/register.h"

namespace planish {
namespace {

// The statistics are those that the normalization used, whether given or measured.
enum Input { kGradient, kX, kScale, kMean, kVariance };
enum Output { kXGradient, kScaleGradient, kOffsetGradient, kFirstUnused, kSecondUnused };

absl::Status GradientShape(OpContext& op) {
  const Shape& x = op.input_shape(kX);
  if (x.rank() != 4 && x.rank() != 5) {
    return InvalidArgument("x must have rank 4 or 5, but is ", x.ToString());
  }
  ASSIGN_OR_RETURN(const DataFormat format, DataFormat::Read(op.attrs(), x.rank()));
  const Shape vector = {x[format.channel_axis()]};
  RETURN_IF_ERROR(array::CheckShape(op, kGradient, "y_backprop", x));
  RETURN_IF_ERROR(array::CheckShape(op, kScale, "scale", vector));
  RETURN_IF_ERROR(array::CheckShape(op, kMean, "reserve_space_1", vector));
  RETURN_IF_ERROR(array::CheckShape(op, kVariance, "reserve_space_2", vector));
  op.set_output_shape(kXGradient, x);
  for (const Output output : {kScaleGradient, kOffsetGradient}) op.set_output_shape(output, vector);
  for (const Output output : {kFirstUnused, kSecondUnused}) op.set_output_shape(output, {0});
  return absl::OkStatus();
}

Terms Gradient(Decomposer& d) {
  const AttrMap& attrs = d.op().attrs();
  const Shape& shape = d.op().input_shape(kX);
  const DataFormat format = *DataFormat::Read(attrs, shape.rank());
  const int64_t channels = shape[format.channel_axis()];
  const auto vector = [&](Input input) {
    return d.Reshape(d.input(input), format.ChannelDims(channels));
  };
  const auto sum = [&](Term image) {
    return d.Apply("Sum", {image, d.Ints(format.SampleAxes())}, {{"keep_dims", true}});
  };

  const Term dy = d.input(kGradient);
  const Term centred = d.input(kX) - vector(kMean);
  const Term inverse_deviation = Map("Rsqrt", vector(kVariance) + attrs.Float("epsilon"));
  const Term d_offset = sum(dy);
  const Term d_scale = sum(dy * centred) * inverse_deviation;
  Term d_normalized = dy;
  if (attrs.Bool("is_training")) {
    // The statistics depend on x too.
    const double weight = static_cast<double>(channels) /
                          static_cast<double>(std::max<int64_t>(shape.num_elements(), 1));
    d_normalized = dy - d_offset * weight - centred * (d_scale * inverse_deviation * weight);
  }
  const Term nothing = d.Part(d_scale, 0, {0});
  return {d_normalized * (vector(kScale) * inverse_deviation), d_scale, d_offset, nothing, nothing};
}

}  // namespace

void RegisterBatchNormGradientOps(OpTable& ops) {
  ops.Needs({"Rsqrt", "Sum"});
  for (const char* declaration : {
           R"(FusedBatchNormGrad(y_backprop: T, x: T, scale: T, reserve_space_1: T,
                reserve_space_2: T) -> (x_backprop: T, scale_backprop: T, offset_backprop: T,
                reserve_space_3: T, reserve_space_4: T))",
           R"(FusedBatchNormGradV2(y_backprop: T, x: T, scale: float32, reserve_space_1: U,
                reserve_space_2: U) -> (x_backprop: T, scale_backprop: U, offset_backprop: U,
                reserve_space_3: U, reserve_space_4: U))",
           R"(FusedBatchNormGradV3(y_backprop: T, x: T, scale: float32, reserve_space_1: U,
                reserve_space_2: U, reserve_space_3: U) -> (x_backprop: T, scale_backprop: U,
                offset_backprop: U, reserve_space_4: U, reserve_space_5: U))",
       }) {
    OpSpec spec = DecomposedOp(ops, absl::StrCat(declaration, R"( {epsilon: float = 0.0001,
                                data_format: string = "NHWC", is_training: bool = true})"),
                               Gradient, GradientShape);
    // Two outputs are always empty, and empty tensors are not compiled.
    spec.lower = nullptr;
    ops.Add(std::move(spec));
  }
}

}  // namespace planish
