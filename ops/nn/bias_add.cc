// Adds one value to each channel, and the gradient of that.

#include <utility>

#include "ops/decomposition/decomposition.h"
#include "ops/nn/data_format.h"
#include "ops/nn/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/infallible.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

// Here NHWC and NCHW serve every rank.
absl::StatusOr<DataFormat> ReadFormat(const OpContext& op) {
  const Shape& value = op.input_shape(0);
  if (value.rank() < 2) {
    return InvalidArgument("the value must have at least rank 2, but is ", value.ToString());
  }
  ASSIGN_OR_RETURN(const DataFormat planar, DataFormat::Read(op.attrs(), /*rank=*/4));
  return DataFormat{value.rank(), planar.channels_first};
}

absl::Status BiasAddShape(OpContext& op) {
  const Shape& value = op.input_shape(0);
  const Shape& bias = op.input_shape(1);
  ASSIGN_OR_RETURN(const DataFormat format, ReadFormat(op));
  const std::optional<Shape> channels = bias.MergedWith({value[format.channel_axis()]});
  if (!channels) {
    return InvalidArgument("the bias must be a vector with one element for each channel of ",
                           value.ToString(), ", not ", bias.ToString());
  }
  Dims dims = value.dims();
  dims[format.channel_axis()] = (*channels)[0];
  op.set_output_shape(0, Shape(dims));
  return absl::OkStatus();
}

Dims BiasDims(const OpContext& op) { return ReadFormat(op)->ChannelDims(op.input_shape(1)[0]); }

absl::StatusOr<Kernel> BiasAddKernel(const OpContext& op) {
  ASSIGN_OR_RETURN(Loop loop, BinaryLoops(kNumbers, Plus{}).Find(op.output_dtype()));
  return LoopKernel(op, std::move(loop), {op.input_shape(0).dims(), BiasDims(op)});
}

std::vector<prim::Array> LowerBiasAdd(const LoweringContext& op) {
  const prim::Array bias = prim::Builder::Reshape(op.input(1), BiasDims(op));
  op.builder().Fixed(op.input(1).size());
  return {op.builder().Binary(prim::Opcode::kAdd, op.input(0), bias)};
}

Terms BiasGradient(Decomposer& d) {
  const absl::StatusOr<DataFormat> format = ReadFormat(d.op());
  d.Fail(format.status());
  if (!d.ok()) return {};
  return {d.Apply("Sum", {d.input(0), d.Ints(format->SampleAxes())})};
}

}  // namespace

void RegisterBiasAddOps(OpTable& ops) {
  ops.Needs({"Sum"});
  for (const char* signature : {
           R"(BiasAdd(value: T, bias: T) -> (output: T) {data_format: string = "NHWC"})",
           "BiasAddV1(value: T, bias: T) -> (output: T)",
       }) {
    ops.Add({.signature = signature,
             .traits = kLinearDims | kFreeSizes,
             .shape = BiasAddShape,
             .kernel = ViaFloat32(BiasAddKernel),
             .lower = LowerViaFloat32(LowerBiasAdd),
             .trait_rule = InfallibleFor(kReals)});
  }
  ops.Add(DecomposedOp(
      ops, R"(BiasAddGrad(out_backprop: T) -> (output: T) {data_format: string = "NHWC"})",
      BiasGradient));
}

}  // namespace planish
