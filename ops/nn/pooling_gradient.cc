// The gradients of pooling that may reach many pixels of a window.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "ops/array/shape_rules.h"
#include "ops/nn/pooling_window.h"
#include "ops/nn/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"

namespace planish {
namespace {

// Unlike MaxPoolGrad, TensorFlow's MaxPool3DGrad passes the whole gradient to every element that is
// this close to the maximum.
constexpr double kTieDistance = 1e-5;

// Adds to a run of the output's pixels.
using AddRun = void(const WindowGeometry&, const TapRun&, const KernelArgs&);

template <typename T>
void AddShares(const WindowGeometry& geometry, const TapRun& run, const KernelArgs& args) {
  const int64_t channels = geometry.channels;
  for (int64_t i = 0; i < run.count; ++i) {
    const T share = 1 / static_cast<T>(CoveredPixels(geometry, run.position + i));
    const T* gradients = args.input(1).data<T>() + (run.position + i) * channels;
    T* __restrict sums =
        args.output().mutable_data<T>() + (run.pixel + i * run.pixel_step) * channels;
    for (int64_t c = 0; c < channels; ++c) sums[c] += gradients[c] * share;
  }
}

template <typename T>
void AddToMaxima(const WindowGeometry& geometry, const TapRun& run, const KernelArgs& args) {
  const int64_t channels = geometry.channels;
  for (int64_t i = 0; i < run.count; ++i) {
    const int64_t pixel = (run.pixel + i * run.pixel_step) * channels;
    const T* image = args.input(0).data<T>() + pixel;
    const T* maxima = args.input(1).data<T>() + (run.position + i) * channels;
    const T* gradients = args.input(2).data<T>() + (run.position + i) * channels;
    T* __restrict sums = args.output().mutable_data<T>() + pixel;
    for (int64_t c = 0; c < channels; ++c) {
      sums[c] += std::abs(image[c] - maxima[c]) < T(kTieDistance) ? gradients[c] : 0;
    }
  }
}

absl::StatusOr<Kernel> ScatteringKernel(const OpContext& op, const WindowGeometry& geometry,
                                        AddRun* add_run, absl::Span<const int> images) {
  const auto run = [=](const KernelArgs& args) {
    if (args.output().size() == 0) return absl::OkStatus();
    std::fill_n(args.output().mutable_raw(), args.output().byte_size(), std::byte{0});
    geometry.ScatterTapRuns(0, geometry.positions(),
                            kArithmeticCost * static_cast<double>(geometry.channels), args.pool(),
                            [&](const TapRun& taps) { add_run(geometry, taps, args); });
    return absl::OkStatus();
  };
  return geometry.format.Adapt(op, {run}, images);
}

absl::StatusOr<Kernel> GradientKernel(const OpContext& op, AddRun* of_floats, AddRun* of_doubles,
                                      absl::Span<const int> images) {
  if (!IsFloat(op.output_dtype())) return NoKernelFor(op.output_dtype());
  ASSIGN_OR_RETURN(const WindowGeometry geometry,
                   PoolingWindow::Read(op, op.num_inputs())->Place(op.attrs(), op.output_shape()));
  const int64_t terms = std::min(geometry.taps(), Product(geometry.output));
  return SummingKernel(op, kPlainSum, terms, [&](const OpContext& working) {
    const bool is_double = working.output_dtype() == DType::kFloat64;
    return ScatteringKernel(working, geometry, is_double ? of_doubles : of_floats, images);
  });
}

absl::Status AverageGradientShape(OpContext& op, int rank) {
  ASSIGN_OR_RETURN(const Shape spelled, array::ReadShape(op, 0, "orig_input_shape"));
  const std::optional<Shape> image = spelled.MergedWith(Shape::OfRank(rank));
  if (!image) return InvalidArgument("orig_input_shape must have ", rank, " elements");
  ASSIGN_OR_RETURN(const WindowGeometry geometry,
                   PoolingWindow::Read(op, op.num_inputs())->Place(op.attrs(), *image));
  RETURN_IF_ERROR(CheckPooled(op, 1, geometry));
  return array::SetOutputDims(op, image->dims());
}

absl::StatusOr<Kernel> AverageGradientKernel(const OpContext& op) {
  return GradientKernel(op, AddShares<float>, AddShares<double>, {1});
}

absl::StatusOr<Kernel> MaximumGradientKernel(const OpContext& op) {
  if (op.input_dtype(0) != op.output_dtype()) return NoKernelFor(op.input_dtype(0));
  return GradientKernel(op, AddToMaxima<float>, AddToMaxima<double>, {0, 1, 2});
}

OpSpec AverageGradientOp(absl::string_view name, absl::string_view format) {
  const int rank = static_cast<int>(format.size());
  return {.signature = absl::StrCat(name, R"((static orig_input_shape: int32, grad: T)
              -> (output: T) {ksize: list(int), strides: list(int), padding: string,
              data_format: string = ")",
                                    format, "\"}"),
          .shape = [=](OpContext& op) { return AverageGradientShape(op, rank); },
          .kernel = ViaFloat32(AverageGradientKernel)};
}

}  // namespace

void RegisterPoolingGradientOps(OpTable& ops) {
  ops.Add(AverageGradientOp("AvgPoolGrad", "NHWC"));
  ops.Add(AverageGradientOp("AvgPool3DGrad", "NDHWC"));
  ops.Add({.signature = R"(MaxPool3DGrad(orig_input: TInput, orig_output: TInput, grad: T)
               -> (output: T) {ksize: list(int), strides: list(int), padding: string,
               data_format: string = "NDHWC", T: type = float32, TInput: type = float32})",
           .shape = [](OpContext& op) { return MaxPoolGradientShape(op, /*rank=*/5); },
           .kernel = ViaFloat32(MaximumGradientKernel)});
}

}  // namespace planish
