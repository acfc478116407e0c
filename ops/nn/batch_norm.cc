// Batch normalization, by given statistics or by those of the batch itself.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "ops/array/shape_rules.h"
#include "ops/decomposition/decomposition.h"
#include "ops/nn/data_format.h"
#include "ops/nn/register.h"
#include "ops/support/broadcast.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/reduction.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

enum Input { kX, kScale, kOffset, kMean, kVariance };
// TensorFlow's gradient reads the last three. When training, two are the batch's own statistics;
// otherwise they are unspecified, and here are the given ones. The third is a scalar 0.
enum Output { kY, kNewMean, kNewVariance, kUsedMean, kUsedVariance, kUnused };

struct BatchNorm {
  static absl::StatusOr<BatchNorm> Read(const OpContext& op) {
    const Shape& x = op.input_shape(kX);
    if (x.rank() != 4 && x.rank() != 5) {
      return InvalidArgument("x must have rank 4 or 5, but is ", x.ToString());
    }
    const AttrMap& attrs = op.attrs();
    ASSIGN_OR_RETURN(const DataFormat format, DataFormat::Read(attrs, x.rank()));
    BatchNorm norm{format, x[format.channel_axis()], attrs.Float("epsilon"),
                   attrs.Float("exponential_avg_factor"), attrs.Bool("is_training")};
    Dims others = x.dims();
    others[format.channel_axis()] = 1;
    norm.samples = Shape(others).num_elements();
    return norm;
  }

  bool ReadsGivenStatistics() const { return !is_training || update_weight != 1; }
  // Bessel's, which makes the variance that is carried forward unbiased.
  float VarianceCorrection() const {
    return static_cast<float>(samples) / static_cast<float>(std::max<int64_t>(samples - 1, 1));
  }

  DataFormat format;
  int64_t channels;
  float epsilon;
  // The share of this batch in the new statistics.
  float update_weight;
  bool is_training;
  int64_t samples;
};

absl::Status BatchNormShape(OpContext& op) {
  ASSIGN_OR_RETURN(const BatchNorm norm, BatchNorm::Read(op));
  constexpr const char* kNames[] = {"x", "scale", "offset", "mean", "variance"};
  Shape vector = {norm.channels};
  for (int i = kScale; i <= (norm.ReadsGivenStatistics() ? kVariance : kOffset); ++i) {
    const std::optional<Shape> merged = vector.MergedWith(op.input_shape(i));
    if (!merged) {
      return InvalidArgument(kNames[i], " must have one element a channel, ", vector.ToString(),
                             ", but is ", op.input_shape(i).ToString());
    }
    vector = *merged;
  }
  op.set_output_shape(kY, op.input_shape(kX));
  for (int i = kNewMean; i < op.num_outputs(); ++i) {
    op.set_output_shape(i, i == kUnused ? Shape() : vector);
  }
  return absl::OkStatus();
}

constexpr auto kSquaredDeviation = [](float x, float mean) { return (x - mean) * (x - mean); };
constexpr auto kNormalize = [](float x, float mean, float factor, float offset) {
  return (x - mean) * factor + offset;
};

struct BatchNormRun {
  absl::Status operator()(const KernelArgs& args) const {
    if (std::ssize(args.outputs()) > kUnused) *args.output(kUnused).mutable_data<float>() = 0;
    if (args.input(kX).size() == 0) {
      for (const Output output : {kNewMean, kNewVariance, kUsedMean, kUsedVariance}) {
        std::fill_n(args.output(output).mutable_data<float>(), norm.channels,
                    std::numeric_limits<float>::quiet_NaN());
      }
      return absl::OkStatus();
    }
    if (norm.is_training) {
      MeasureBatch(args);
    } else {
      for (const Output output : {kNewMean, kUsedMean})
        args.output(output).CopyFrom(args.input(kMean));
      for (const Output output : {kNewVariance, kUsedVariance}) {
        args.output(output).CopyFrom(args.input(kVariance));
      }
    }
    auto* factor = reinterpret_cast<float*>(factors.data(args));
    for (int64_t c = 0; c < norm.channels; ++c) {
      factor[c] = args.input(kScale).data<float>()[c] /
                  std::sqrt(args.output(kUsedVariance).data<float>()[c] + norm.epsilon);
    }
    normalize.Run(
        {args.input(kX).raw(), args.output(kUsedMean).raw(), factor, args.input(kOffset).raw()},
        args.output(kY).mutable_raw(), args.pool());
    return absl::OkStatus();
  }

  void MeasureBatch(const KernelArgs& args) const {
    // y is free until the statistics are known.
    std::byte* squares = args.output(kY).mutable_raw();
    Average(args.input(kX).raw(), args.output(kUsedMean), args);
    square_deviations.Run({args.input(kX).raw(), args.output(kUsedMean).raw()}, squares,
                          args.pool());
    Average(squares, args.output(kUsedVariance), args);
    Update(args.input(kMean), args.output(kUsedMean), 1, args.output(kNewMean));
    Update(args.input(kVariance), args.output(kUsedVariance), norm.VarianceCorrection(),
           args.output(kNewVariance));
  }

  void Average(const void* image, Tensor& averages, const KernelArgs& args) const {
    auto* sums = averages.mutable_data<float>();
    sum.Run(image, sums, args);
    for (int64_t c = 0; c < norm.channels; ++c) sums[c] /= static_cast<float>(norm.samples);
  }

  void Update(const Tensor& old, const Tensor& measured, float correction, Tensor& updated) const {
    for (int64_t c = 0; c < norm.channels; ++c) {
      float value = norm.update_weight * correction * measured.data<float>()[c];
      if (norm.ReadsGivenStatistics()) value += (1 - norm.update_weight) * old.data<float>()[c];
      updated.mutable_data<float>()[c] = value;
    }
  }

  BatchNorm norm;
  Reduction sum;
  BroadcastLoop square_deviations;
  BroadcastLoop normalize;
  Temporary factors;
};

absl::Status CheckFloat32(const OpContext& op) {
  for (const Input input : {kX, kScale}) {
    if (op.input_dtype(input) != DType::kFloat32) return NoKernelFor(op.input_dtype(input));
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> BatchNormKernel(const OpContext& op) {
  RETURN_IF_ERROR(CheckFloat32(op));
  ASSIGN_OR_RETURN(const BatchNorm norm, BatchNorm::Read(op));
  const TensorType image{DType::kFloat32, op.input_shape(kX)};
  const TensorType vector{DType::kFloat32, Shape(norm.format.ChannelDims(norm.channels))};
  ScratchLayout scratch;
  Reduction sum;
  if (norm.is_training) {
    ASSIGN_OR_RETURN(sum, Reduction::Plan(kAdd, image.dtype, image.shape.dims(),
                                          norm.format.SampleAxes(), scratch));
  }
  BatchNormRun run{
      norm, std::move(sum),
      BroadcastLoop({MapLoop<decltype(kSquaredDeviation), float, float>}, {image, vector}, image),
      BroadcastLoop({MapLoop<decltype(kNormalize), float, float, float, float>},
                    {image, vector, vector, vector}, image),
      scratch.Add(vector.dtype, {norm.channels})};
  return Kernel{std::move(run), scratch.bytes()};
}

std::vector<Array> LowerBatchNorm(const LoweringContext& op) {
  Builder& b = op.builder();
  if (const absl::Status status = CheckFloat32(op); !status.ok()) {
    b.Refuse(status.message());
    return {};
  }
  const BatchNorm norm = *BatchNorm::Read(op);
  if (norm.is_training) b.Fixed(op.input(kX).dims);
  const auto vector = [&](Input input) {
    b.Fixed(op.input(input).dims);
    return Builder::Reshape(op.input(input), norm.format.ChannelDims(norm.channels));
  };
  const auto average = [&](const Array& image) {
    return b.Binary(kDiv, b.Reduce(kAdd, image, norm.format.SampleAxes()),
                    static_cast<double>(norm.samples));
  };
  const auto update = [&](Input old, const Array& measured, float correction) {
    if (!norm.is_training) return measured;
    Array share = b.Binary(kMul, norm.update_weight * correction, measured);
    if (!norm.ReadsGivenStatistics()) return share;
    return b.Binary(kAdd, share, b.Binary(kMul, 1 - norm.update_weight, vector(old)));
  };

  const Array mean = norm.is_training ? average(op.input(kX)) : vector(kMean);
  const Array centred = b.Binary(kSub, op.input(kX), mean);
  const Array variance =
      norm.is_training ? average(b.Binary(kMul, centred, centred)) : vector(kVariance);
  const Array factor =
      b.Binary(kDiv, vector(kScale), b.Unary(kSqrt, b.Binary(kAdd, variance, norm.epsilon)));
  std::vector<Array> outputs = {
      b.Binary(kAdd, b.Binary(kMul, centred, factor), vector(kOffset)), update(kMean, mean, 1),
      update(kVariance, variance, norm.VarianceCorrection()), mean, variance};
  if (op.num_outputs() > kUnused) outputs.push_back(b.Scalar(DType::kFloat32, 0));
  return outputs;
}

// The op of TensorFlow 0.x, which takes its vectors in another order.
absl::Status GlobalNormalizationShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "t", 4));
  int input = 1;
  for (const char* name : {"m", "v", "beta", "gamma"}) {
    RETURN_IF_ERROR(array::CheckShape(op, input++, name, {op.input_shape(0)[3]}));
  }
  return array::UnchangedShape(op);
}

Terms GlobalNormalization(Decomposer& d) {
  const AttrMap& attrs = d.op().attrs();
  Term factor = Map("Rsqrt", d.input(2) + attrs.Float("variance_epsilon"));
  if (attrs.Bool("scale_after_normalization")) factor = factor * d.input(4);
  return {(d.input(0) - d.input(1)) * factor + d.input(3)};
}

}  // namespace

void RegisterBatchNormOps(OpTable& ops) {
  ops.Needs({"Rsqrt"});
  const auto add = [&](const char* declaration, const char* alias_of = "") {
    ops.Add({.signature = absl::StrCat(declaration, R"( {epsilon: float = 0.0001,
                 exponential_avg_factor: float = 1.0, data_format: string = "NHWC",
                 is_training: bool = true})"),
             .traits = kLinearDims | kFreeSizes,
             .shape = BatchNormShape,
             .kernel = ViaFloat32(BatchNormKernel),
             .lower = LowerViaFloat32(LowerBatchNorm),
             .alias_of = alias_of});
  };
  add(R"(FusedBatchNorm(x: T, scale: T, offset: T, mean: T, variance: T) -> (y: T,
           batch_mean: T, batch_variance: T, reserve_space_1: T, reserve_space_2: T))");
  add(R"(FusedBatchNormV2(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T,
           batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U))",
      "FusedBatchNorm");
  add(R"(FusedBatchNormV3(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T,
           batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U,
           reserve_space_3: U))",
      "FusedBatchNorm");
  ops.Add(DecomposedOp(ops, R"(BatchNormWithGlobalNormalization(t: T, m: T, v: T, beta: T, gamma: T)
      -> (result: T) {variance_epsilon: float, scale_after_normalization: bool})",
                       GlobalNormalization, GlobalNormalizationShape));
}

}  // namespace planish
