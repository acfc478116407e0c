// The maximum or the average of each channel over a sliding window.

#include <algorithm>
#include <limits>
#include <utility>

#include "ops/array/shape_rules.h"
#include "ops/nn/pooling_window.h"
#include "ops/nn/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

enum class Statistic {
  // By LargerNumber.
  kLargestNumber,
  // NaN if any element is. What TensorFlow's MaxPool3D makes of NaN depends on the channel count.
  kMaximum,
  kAverage,
};

struct PoolingKind {
  Statistic statistic;
  int spatial_axes;
};

struct Pooling {
  WindowGeometry geometry;
  Shape output;
};

// A maximum over runs of channels: each run is an image of its own, with one axis and one channel.
absl::StatusOr<Pooling> DescribeChannelPooling(const Shape& image, DimSpan sizes, DimSpan strides) {
  const int64_t size = sizes.back();
  Dims expected(image.rank(), 1);
  expected.back() = size;
  if (sizes != DimSpan(expected) || strides != sizes) {
    return InvalidArgument("pooling over channels needs strides equal to ksize, and 1 elsewhere");
  }
  Dims output = image.dims();
  if (output.back() != kUnknownDim) {
    if (output.back() % size != 0) {
      return InvalidArgument(output.back(), " channels do not divide into windows of ", size);
    }
    output.back() /= size;
  }
  return Pooling{{.format = {.rank = 3},
                  .window = {{size}, {size}, {1}, {0}, {0}},
                  .batch = Shape(output).num_elements(),
                  .channels = 1,
                  .input = {size},
                  .output = {1}},
                 Shape(output)};
}

absl::StatusOr<Pooling> Describe(const OpContext& op, PoolingKind kind) {
  const Shape& image = op.input_shape(0);
  ASSIGN_OR_RETURN(const DataFormat format, DataFormat::Read(op.attrs(), image.rank()));
  const PoolingWindow window = *PoolingWindow::Read(op, /*images=*/1);
  if (kind.statistic == Statistic::kLargestNumber && !format.channels_first &&
      std::ssize(window.sizes) == format.rank && window.sizes.back() > 1) {
    return DescribeChannelPooling(image, window.sizes, window.strides);
  }
  ASSIGN_OR_RETURN(WindowGeometry geometry, window.Place(op.attrs(), image));
  Shape output = PooledShape(geometry);
  return Pooling{std::move(geometry), std::move(output)};
}

absl::Status PoolingShape(OpContext& op, PoolingKind kind) {
  const int rank = kind.spatial_axes + 2;
  RETURN_IF_ERROR(array::CheckRank(op, 0, "the input", rank));
  if (!PoolingWindow::Read(op, /*images=*/1)) {
    op.set_output_shape(0, Shape::OfRank(rank));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(Pooling pooling, Describe(op, kind));
  op.set_output_shape(0, std::move(pooling.output));
  return absl::OkStatus();
}

template <typename Combine, typename T>
void CombineTap(const TapRun& run, int64_t channels, const T* image, T* __restrict totals) {
  if (run.tap == 0) std::fill_n(totals, run.count * channels, Combine::template kIdentity<T>);
  if (run.pixel == TapRun::kPadding) return;
  for (int64_t i = 0; i < run.count; ++i, totals += channels) {
    const T* pixel = image + (run.pixel + i * run.pixel_step) * channels;
    for (int64_t c = 0; c < channels; ++c) totals[c] = Combine{}(totals[c], pixel[c]);
  }
}

using PoolRange = void(const WindowGeometry&, const KernelArgs&, int64_t begin, int64_t end);

template <typename Combine, typename T>
void CombineRange(const WindowGeometry& geometry, const KernelArgs& args, int64_t begin,
                  int64_t end) {
  geometry.ForEachTapRun(begin, end, [&](const TapRun& run) {
    CombineTap<Combine>(run, geometry.channels, args.input(0).data<T>(),
                        args.output().mutable_data<T>() + run.position * geometry.channels);
  });
}

template <typename T>
void AverageRange(const WindowGeometry& geometry, const KernelArgs& args, int64_t begin,
                  int64_t end) {
  CombineRange<Plus, T>(geometry, args, begin, end);
  for (int64_t position = begin; position < end; ++position) {
    const auto pixels = static_cast<T>(CoveredPixels(geometry, position));
    T* sums = args.output().mutable_data<T>() + position * geometry.channels;
    for (T& sum : absl::MakeSpan(sums, geometry.channels)) sum /= pixels;
  }
}

absl::StatusOr<Kernel> TapByTapKernel(const OpContext& op, PoolingKind kind) {
  PoolRange* pool_range = nullptr;
  if (kind.statistic == Statistic::kMaximum) {
    VisitType(kFloats, op.output_dtype(),
              [&]<typename T>(T) { pool_range = CombineRange<Larger, T>; });
  } else if (kind.statistic == Statistic::kLargestNumber) {
    VisitType(kReals, op.output_dtype(),
              [&]<typename T>(T) { pool_range = CombineRange<LargerNumber, T>; });
  } else {
    VisitType(kFloats, op.output_dtype(), [&]<typename T>(T) { pool_range = AverageRange<T>; });
  }
  if (pool_range == nullptr) return NoKernelFor(op.output_dtype());
  ASSIGN_OR_RETURN(const Pooling pooling, Describe(op, kind));
  const WindowGeometry& geometry = pooling.geometry;
  const int64_t positions = geometry.channels == 0 ? 0 : geometry.positions();
  const double cost =
      kArithmeticCost * static_cast<double>(Product({geometry.taps(), geometry.channels}));
  const auto run = [=](const KernelArgs& args) {
    args.pool().ParallelFor(positions, cost, [&](int64_t begin, int64_t end) {
      pool_range(geometry, args, begin, end);
    });
    return absl::OkStatus();
  };
  return geometry.format.Adapt(op, {run});
}

absl::StatusOr<Kernel> PoolingKernel(const OpContext& op, PoolingKind kind) {
  ASSIGN_OR_RETURN(const Pooling pooling, Describe(op, kind));
  const int64_t terms = kind.statistic == Statistic::kAverage ? pooling.geometry.taps() : 0;
  return SummingKernel(op, kPlainSum, terms,
                       [=](const OpContext& working) { return TapByTapKernel(working, kind); });
}

Array LowerMaximum(Builder& b, const Array& image, const WindowGeometry& geometry) {
  return b.Pool(kMax, image, geometry.window,
                b.Scalar(image.dtype, -std::numeric_limits<double>::infinity()));
}

Array LowerLargestNumber(Builder& b, const Array& image, const WindowGeometry& geometry) {
  if (!IsFloat(image.dtype)) return LowerMaximum(b, image, geometry);
  const Array lowest =
      b.Scalar(image.dtype, image.dtype == DType::kFloat32 ? LargerNumber::kIdentity<float>
                                                           : LargerNumber::kIdentity<double>);
  const Array numbers = b.Select(b.Binary(kLess, lowest, image), image, lowest);
  return b.Pool(kMax, numbers, geometry.window, lowest);
}

Array LowerAverage(Builder& b, const Array& image, const WindowGeometry& geometry) {
  Array sums = b.Pool(kAdd, image, geometry.window, b.Scalar(image.dtype, 0));
  if (!geometry.has_padding()) return b.Binary(kDiv, sums, static_cast<double>(geometry.taps()));

  absl::StatusOr<Tensor> counts =
      Tensor::Allocate(image.dtype, Shape(DataFormat{image.rank()}.Arrange(1, geometry.output, 1)));
  if (!counts.ok()) b.Refuse(counts.status().message());
  if (!b.status().ok()) return sums;
  VisitType(kFloats, image.dtype, [&]<typename T>(T) {
    for (int64_t position = 0; position < counts->size(); ++position) {
      counts->mutable_data<T>()[position] = static_cast<T>(CoveredPixels(geometry, position));
    }
  });
  return b.Binary(kDiv, sums, b.Constant(*counts));
}

std::vector<Array> LowerPooling(const LoweringContext& op, PoolingKind kind) {
  Builder& b = op.builder();
  const WindowGeometry geometry = Describe(op, kind)->geometry;
  const DataFormat& format = geometry.format;
  geometry.RefuseVastPadding(b);
  if (kind.statistic != Statistic::kLargestNumber && !IsFloat(op.output_dtype())) {
    b.Refuse(NoKernelFor(op.output_dtype()).message());
  }
  if (!b.status().ok()) return {};
  SymDims dims = format.Arrange(geometry.batch, geometry.input, geometry.channels);
  // Pooling over channels takes its images from all the other axes.
  const SymInt image_size = b.Fixed(op.input(0).dims.from(1).product());
  dims[0] = DivMod(op.input(0).dims[0] * image_size, dims.from(1).product()).first;
  const Array image = format.ToChannelsLast(b, Builder::Reshape(op.input(0), dims));
  const auto lower = kind.statistic == Statistic::kLargestNumber ? LowerLargestNumber
                     : kind.statistic == Statistic::kMaximum     ? LowerMaximum
                                                                 : LowerAverage;
  return {format.FromChannelsLast(b, lower(b, image, geometry))};
}

OpSpec PoolingOp(std::string signature, PoolingKind kind) {
  return {
      .signature = std::move(signature),
      .traits = kLinearDims | kFreeSizes,
      .shape = [=](OpContext& op) { return PoolingShape(op, kind); },
      .kernel = ViaFloat32([=](const OpContext& op) { return PoolingKernel(op, kind); }),
      .lower = LowerViaFloat32([=](const LoweringContext& op) { return LowerPooling(op, kind); })};
}

}  // namespace

void RegisterPoolingOps(OpTable& ops) {
  ops.Add(PoolingOp(R"(MaxPool(input: T) -> (output: T) {T: type = float32, ksize: list(int),
                         strides: list(int), padding: string, explicit_paddings: list(int) = [],
                         data_format: string = "NHWC"})",
                    {Statistic::kLargestNumber, 2}));
  ops.Add(PoolingOp(R"(MaxPoolV2(input: T, static ksize: int32, static strides: int32)
                         -> (output: T)
                         {T: type = float32, padding: string, data_format: string = "NHWC"})",
                    {Statistic::kLargestNumber, 2}));
  ops.Add(PoolingOp(R"(AvgPool(value: T) -> (output: T) {ksize: list(int), strides: list(int),
                         padding: string, data_format: string = "NHWC"})",
                    {Statistic::kAverage, 2}));
  constexpr absl::string_view kSolid = R"((input: T) -> (output: T) {ksize: list(int),
      strides: list(int), padding: string, data_format: string = "NDHWC"})";
  ops.Add(PoolingOp(absl::StrCat("MaxPool3D", kSolid), {Statistic::kMaximum, 3}));
  ops.Add(PoolingOp(absl::StrCat("AvgPool3D", kSolid), {Statistic::kAverage, 3}));
}

}  // namespace planish
