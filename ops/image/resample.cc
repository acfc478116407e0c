// Resizes that are a weighted sum along each axis in turn, as the gradient of every resize is.

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/summation.h"
#include "ops/array/shape_rules.h"
#include "ops/image/filters.h"
#include "ops/image/register.h"
#include "ops/support/allocating.h"
#include "ops/support/element_types.h"
#include "ops/support/fill_as.h"
#include "ops/support/visit_count.h"

namespace planish::image {
namespace {

constexpr double kTapCost = 0.3;

// Adds up runs of `size` elements, the i-th of which starts at `runs[i * size]`.
template <typename T>
void WeighRuns(const std::vector<Tap>& taps, const T* runs, int64_t size, T* __restrict sums) {
  std::fill_n(sums, size, T{0});
  for (const auto [source, weight] : taps) {
    for (int64_t i = 0; i < size; ++i) sums[i] += weight * runs[source * size + i];
  }
}

// Pixels of up to four channels fit one vector. The line has room to read past its end.
template <typename T>
void WeighPixels(const Taps& columns, const T* line, int64_t channel_count, T* pixel) {
  using Vector [[gnu::vector_size(4 * sizeof(T))]] = T;
  VisitCount<1, 3>(channel_count, [&](auto channels) {
    for (const std::vector<Tap>& taps : columns) {
      Vector sum = {};
      for (const auto [source, weight] : taps) {
        Vector term;
        std::memcpy(&term, line + source * channels, sizeof term);
        sum += static_cast<T>(weight) * term;
      }
      for (int64_t c = 0; c < channels; ++c) *pixel++ = sum[c];
    }
  });
}

template <typename T>
void Resample(const Tensor& input, const Taps& rows, const Taps& columns, Tensor& output,
              ThreadPool& pool) {
  const Extent from = Extent::Of(input.shape());
  const Extent to = Extent::Of(output.shape());
  const double cost =
      kTapCost * static_cast<double>(from.row_size() * std::ssize(rows[to.height / 2]) +
                                     to.row_size() * (std::ssize(columns[to.width / 2]) + 1));
  pool.ParallelFor(to.batch * to.height, cost, [&](int64_t begin, int64_t end) {
    std::vector<T> line(from.row_size() + 3);
    for (int64_t row = begin; row < end; ++row) {
      const T* image = input.data<T>() + row / to.height * from.height * from.row_size();
      WeighRuns(rows[row % to.height], image, from.row_size(), line.data());
      T* pixel = output.mutable_data<T>() + row * to.row_size();
      if (to.channels <= 4) {
        WeighPixels(columns, line.data(), to.channels, pixel);
        continue;
      }
      for (const std::vector<Tap>& taps : columns) {
        WeighRuns(taps, line.data(), to.channels, pixel);
        pixel += to.channels;
      }
    }
  });
}

enum class Direction { kForward, kGradient };

// The taps of the forward op along the rows (axis 0) or the columns (axis 1).
using TapRule = std::function<absl::StatusOr<Taps>(const ResizeAxis&, int axis, const KernelArgs&)>;

// The scales and translations, if the op has any. Nothing else changes its taps from run to run.
using Placement = std::array<float, 4>;

Placement PlacementOf(const KernelArgs& args) {
  if (args.inputs().size() < 4) return {};
  const auto* scale = args.input(2).data<float>();
  const auto* translation = args.input(3).data<float>();
  return {scale[0], scale[1], translation[0], translation[1]};
}

struct PlacedTaps {
  Placement placement;
  std::array<Taps, 2> taps;
};

// Those of the last run.
class KeptTaps {
 public:
  std::shared_ptr<const PlacedTaps> load() {
    const std::scoped_lock lock(mutex_);
    return taps_;
  }
  void store(std::shared_ptr<const PlacedTaps> taps) {
    const std::scoped_lock lock(mutex_);
    taps_ = std::move(taps);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const PlacedTaps> taps_;
};

absl::StatusOr<Kernel> ResampleKernel(const OpContext& op, Direction direction, TapRule rule) {
  const DType dtype = op.output_dtype();
  if (!IsFloat(dtype) && !IsInteger(dtype)) return NoKernelFor(dtype);
  // An output sums about as many pixels along an axis as that shrinks by.
  const auto has_long_sums = [&](int axis) {
    return kPlainSum.IsLong(op.input_shape(0)[axis] /
                            std::max<int64_t>(op.output_shape()[axis], 1));
  };
  const bool is_narrow = IsFloat(dtype) && dtype != DType::kFloat64;
  const DType working =
      is_narrow && !has_long_sums(1) && !has_long_sums(2) ? DType::kFloat32 : DType::kFloat64;
  const bool is_forward = direction == Direction::kForward;
  const Shape& original = is_forward ? op.input_shape(0) : op.output_shape();
  const Shape& resized = is_forward ? op.output_shape() : op.input_shape(0);
  const std::array axes = {ResizeAxis::Of(op.attrs(), original[1], resized[1]),
                           ResizeAxis::Of(op.attrs(), original[2], resized[2])};

  return Kernel{[=, rule = std::move(rule),
                 kept = std::make_shared<KeptTaps>()](const KernelArgs& args) {
    if (args.output().size() == 0) return absl::OkStatus();
    std::shared_ptr<const PlacedTaps> placed = kept->load();
    if (const Placement placement = PlacementOf(args);
        placed == nullptr || placed->placement != placement) {
      auto fresh = std::make_shared<PlacedTaps>(placement);
      for (const int i : {0, 1}) {
        ASSIGN_OR_RETURN(fresh->taps[i], rule(axes[i], i, args));
        if (!is_forward) fresh->taps[i] = Transposed(fresh->taps[i], axes[i].original);
      }
      kept->store(placed = std::move(fresh));
    }
    const std::array<Taps, 2>& taps = placed->taps;
    ASSIGN_OR_RETURN(const Tensor input, Converted(args.input(0), working));
    return FillAs(working, args.output(), [&](Tensor& output) {
      VisitType(kFloats, working,
                [&]<typename T>(T) { Resample<T>(input, taps[0], taps[1], output, args.pool()); });
    });
  }};
}

KernelFactory FixedKernel(Taps (*taps)(const ResizeAxis&), Direction direction) {
  return [=](const KernelSetup& op) {
    return ResampleKernel(
        op, direction, [=](const ResizeAxis& axis, int, const KernelArgs&) { return taps(axis); });
  };
}

OpSpec ScalingOp(absl::string_view signature, ShapeRule shape, Direction direction) {
  const auto filter_of = [](const OpContext& op) {
    return Filter::Named(op.attrs().String("kernel_type"));
  };
  return {.signature = absl::StrCat(
              signature, R"( {kernel_type: string = "lanczos3", antialias: bool = true})"),
          .shape =
              [filter_of, shape = std::move(shape)](OpContext& op) {
                RETURN_IF_ERROR(filter_of(op).status());
                RETURN_IF_ERROR(array::CheckShape(op, 2, "scale", {2}));
                RETURN_IF_ERROR(array::CheckShape(op, 3, "translation", {2}));
                return shape(op);
              },
          .kernel =
              [=](const KernelSetup& op) {
                auto rule = [filter = *filter_of(op), antialias = op.attrs().Bool("antialias")](
                                const ResizeAxis& axis, int i,
                                const KernelArgs& args) -> absl::StatusOr<Taps> {
                  const float scale = args.input(2).data<float>()[i];
                  if (!(scale > 0))
                    return InvalidArgument("scale must be positive, but is ", scale);
                  return filter.Place(axis, scale, args.input(3).data<float>()[i], antialias);
                };
                return ResampleKernel(op, direction, rule);
              }};
}

}  // namespace

void RegisterResampleOps(OpTable& ops) {
  using enum Direction;
  const std::string alignment = " {align_corners: bool = false, half_pixel_centers: bool = false}";
  const std::string forward = "(images: T, static size: int32) -> (resized_images: float32)";
  const std::string gradient = "(grads: float32, original_image: T) -> (output: T)" + alignment;
  ops.Add({.signature = "ResizeBicubic" + forward + alignment,
           .shape = ResizedShape,
           .kernel = FixedKernel(BicubicTaps, kForward)});
  ops.Add({.signature = "ResizeArea" + forward + " {align_corners: bool = false}",
           .shape = ResizedShape,
           .kernel = FixedKernel(AreaTaps, kForward)});
  ops.Add({.signature = "ResizeBicubicGrad" + gradient,
           .shape = OriginalShape,
           .kernel = FixedKernel(BicubicTaps, kGradient)});
  ops.Add({.signature = "ResizeBilinearGrad" + gradient,
           .shape = OriginalShape,
           .kernel = FixedKernel(BilinearTaps, kGradient)});
  ops.Add({.signature =
               "ResizeNearestNeighborGrad(grads: T, static size: int32) -> (output: T)" + alignment,
           .shape = ResizedShape,
           .kernel = FixedKernel(NearestTaps, kGradient)});
  ops.Add(ScalingOp(R"(ScaleAndTranslate(images: T, static size: int32, scale: float32,
      translation: float32) -> (resized_images: float32))",
                    ResizedShape, kForward));
  ops.Add(ScalingOp(R"(ScaleAndTranslateGrad(grads: T, original_image: T, scale: float32,
      translation: float32) -> (output: T))",
                    OriginalShape, kGradient));
}

}  // namespace planish::image
