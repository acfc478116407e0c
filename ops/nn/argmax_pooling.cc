// The ops that need to know where in its window each maximum lies.

#include <algorithm>
#include <limits>
#include <utility>

#include "core/summation.h"
#include "ops/array/shape_rules.h"
#include "ops/nn/pooling_window.h"
#include "ops/nn/register.h"
#include "ops/support/allocating.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"
#include "ops/support/row_update.h"
#include "ops/support/scalar_math.h"
#include "ops/support/scratch.h"

namespace planish {
namespace {

// The winner of a window that lies wholly in the padding.
constexpr int64_t kNoWinner = kNoRow;
constexpr double kCostOfContest = 4 * kArithmeticCost;

// Enters one tap's pixels. A winner is an index into the image, and the first of equals.
template <typename T>
void Contest(const TapRun& run, int64_t channels, const void* image, void* all_maxima,
             int64_t* winners) {
  T* __restrict maxima = static_cast<T*>(all_maxima) + run.position * channels;
  winners += run.position * channels;
  if (run.tap == 0) {
    std::fill_n(maxima, run.count * channels, LargerNumber::kIdentity<T>);
    std::fill_n(winners, run.count * channels, kNoWinner);
  }
  if (run.pixel == TapRun::kPadding) return;
  for (int64_t i = 0; i < run.count; ++i, maxima += channels, winners += channels) {
    const int64_t first = (run.pixel + i * run.pixel_step) * channels;
#pragma clang loop vectorize_width(4) interleave_count(1)
    for (int64_t c = 0; c < channels; ++c) {
      const T x = static_cast<const T*>(image)[first + c];
      const bool wins = maxima[c] < x || winners[c] == kNoWinner;
      maxima[c] = wins ? x : maxima[c];
      winners[c] = wins ? first + c : winners[c];
    }
  }
}

struct ArgmaxPooling {
  static absl::StatusOr<ArgmaxPooling> Plan(const OpContext& op, int images,
                                            ScratchLayout& scratch) {
    ArgmaxPooling pooling;
    const bool has_kernel =
        VisitType(kReals, op.input_dtype(0), [&]<typename T>(T) { pooling.contest = Contest<T>; });
    if (!has_kernel) return NoKernelFor(op.input_dtype(0));
    ASSIGN_OR_RETURN(pooling.sum, RowUpdate::Of(Update::kAdd, op.input_dtype(0), /*width=*/1));
    ASSIGN_OR_RETURN(pooling.geometry,
                     PoolingWindow::Read(op, images)->Place(op.attrs(), op.input_shape(0)));
    const Shape pooled = PooledShape(pooling.geometry);
    pooling.size = pooled.num_elements();
    pooling.winner_array = scratch.Add(DType::kInt64, pooled.dims());
    return pooling;
  }

  int64_t* winners(const KernelArgs& args) const {
    return reinterpret_cast<int64_t*>(winner_array.data(args));
  }

  // Calls `visit(index, start)` for each pooled element. An argmax that does not count the batch is
  // relative to `start`, where the element's image begins. Stops at the first error.
  template <typename Visit>
  absl::Status ForEachArgmax(bool counts_batch, Visit visit) const {
    if (size == 0) return absl::OkStatus();
    const int64_t per_image = size / geometry.batch;
    const int64_t step = counts_batch ? 0 : Product(geometry.input) * geometry.channels;
    for (int64_t image = 0; image < geometry.batch; ++image) {
      for (int64_t i = image * per_image; i < (image + 1) * per_image; ++i) {
        RETURN_IF_ERROR(visit(i, image * step));
      }
    }
    return absl::OkStatus();
  }

  void FindWinners(const KernelArgs& args, void* maxima) const {
    if (size == 0) return;
    const double cost =
        kCostOfContest * static_cast<double>(Product({geometry.taps(), geometry.channels}));
    args.pool().ParallelFor(geometry.positions(), cost, [&](int64_t begin, int64_t end) {
      geometry.ForEachTapRun(begin, end, [&](const TapRun& run) {
        contest(run, geometry.channels, args.input(0).raw(), maxima, winners(args));
      });
    });
  }

  void RouteToWinners(const Tensor& gradients, const KernelArgs& args) const {
    Tensor& image = args.output();
    std::fill_n(image.mutable_raw(), image.byte_size(), std::byte{0});
    sum.Scatter(image, gradients, DimSpan(winners(args), size), args.pool());
  }

  WindowGeometry geometry;
  decltype(&Contest<float>) contest;
  // Slower than `routines.route`, but keeps the digits of many terms.
  RowUpdate sum;
  // The number of elements in the pooled image.
  int64_t size;
  Temporary winner_array;
};

absl::Status WithArgmaxShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "the input", 4));
  ASSIGN_OR_RETURN(const WindowGeometry geometry,
                   PoolingWindow::Read(op, /*images=*/1)->Place(op.attrs(), op.input_shape(0)));
  for (const int output : {0, 1}) op.set_output_shape(output, PooledShape(geometry));
  return absl::OkStatus();
}

absl::StatusOr<Kernel> WithArgmaxKernel(const OpContext& op) {
  const bool is_wide = op.output_dtype(1) == DType::kInt64;
  if (!is_wide && op.output_dtype(1) != DType::kInt32) return NoKernelFor(op.output_dtype(1));
  if (!is_wide && op.input_shape(0).num_elements() > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("the input has too many elements for an argmax of int32");
  }
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(const ArgmaxPooling pooling, ArgmaxPooling::Plan(op, /*images=*/1, scratch));
  const bool counts_batch = op.attrs().Bool("include_batch_in_index");
  const auto run = [=](const KernelArgs& args) {
    pooling.FindWinners(args, args.output(0).mutable_raw());
    const int64_t* winners = pooling.winners(args);
    Tensor& argmax = args.output(1);
    return pooling.ForEachArgmax(counts_batch, [&](int64_t i, int64_t start) {
      if (is_wide) {
        argmax.mutable_data<int64_t>()[i] = winners[i] - start;
      } else {
        argmax.mutable_data<int32_t>()[i] = static_cast<int32_t>(winners[i] - start);
      }
      return absl::OkStatus();
    });
  };
  return Kernel{run, scratch.bytes()};
}

// The inputs are the image, the pooled image, which is computed anew, and the gradient of that.
absl::StatusOr<Kernel> GradientKernel(const OpContext& op) {
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(const ArgmaxPooling pooling, ArgmaxPooling::Plan(op, /*images=*/3, scratch));
  const Temporary maxima = scratch.Add(op.input_dtype(0), {pooling.size});
  const auto run = [=](const KernelArgs& args) {
    pooling.FindWinners(args, maxima.data(args));
    pooling.RouteToWinners(args.input(2), args);
    return absl::OkStatus();
  };
  return pooling.geometry.format.Adapt(op, {run, scratch.bytes()}, {0, 2});
}

// The inputs are the image, the pooled image's gradient, and the winners.
absl::StatusOr<Kernel> GradientWithArgmaxKernel(const OpContext& op) {
  if (!IsInteger(op.input_dtype(2))) return NoKernelFor(op.input_dtype(2));
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(const ArgmaxPooling pooling, ArgmaxPooling::Plan(op, /*images=*/3, scratch));
  const bool counts_batch = op.attrs().Bool("include_batch_in_index");
  const auto run = [=](const KernelArgs& args) -> absl::Status {
    int64_t* winners = pooling.winners(args);
    ASSIGN_OR_RETURN(const Tensor argmax, Converted(args.input(2), DType::kInt64));
    RETURN_IF_ERROR(pooling.ForEachArgmax(counts_batch, [&](int64_t i, int64_t start) {
      const int64_t given = argmax.data<int64_t>()[i];
      if (given < 0 || given >= args.output().size() - start) {
        return InvalidArgument("argmax ", given, " lies outside the input");
      }
      winners[i] = start + given;
      return absl::OkStatus();
    }));
    pooling.RouteToWinners(args.input(1), args);
    return absl::OkStatus();
  };
  return Kernel{run, scratch.bytes()};
}

}  // namespace

void RegisterArgmaxPoolingOps(OpTable& ops) {
  const auto gradient_shape = [](OpContext& op) { return MaxPoolGradientShape(op, /*rank=*/4); };
  ops.Add({.signature = R"(MaxPoolWithArgmax(input: T) -> (output: T, argmax: Targmax)
               {ksize: list(int), strides: list(int), padding: string, Targmax: type = int64,
                include_batch_in_index: bool = false})",
           .shape = WithArgmaxShape,
           .kernel = ViaFloat32(WithArgmaxKernel)});
  ops.Add({.signature = R"(MaxPoolGrad(orig_input: T, orig_output: T, grad: T) -> (output: T)
               {ksize: list(int), strides: list(int), padding: string, T: type = float32,
                explicit_paddings: list(int) = [], data_format: string = "NHWC"})",
           .shape = gradient_shape,
           .kernel = ViaFloat32(GradientKernel)});
  ops.Add({.signature = R"(MaxPoolGradV2(orig_input: T, orig_output: T, grad: T,
                static ksize: int32, static strides: int32) -> (output: T)
               {padding: string, data_format: string = "NHWC", T: type = float32})",
           .shape = gradient_shape,
           .kernel = ViaFloat32(GradientKernel)});
  ops.Add({.signature = R"(MaxPoolGradWithArgmax(input: T, grad: T, argmax: Targmax) -> (output: T)
               {ksize: list(int), strides: list(int), padding: string,
                include_batch_in_index: bool = false})",
           .shape = gradient_shape,
           .kernel = ViaFloat32(GradientWithArgmaxKernel)});
}

}  // namespace planish
