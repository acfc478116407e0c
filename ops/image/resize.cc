// The two resizes that networks are full of: bilinear, and to the nearest neighbour.

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "core/strided_copy.h"
#include "ops/image/geometry.h"
#include "ops/image/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/visit_count.h"

namespace planish::image {
namespace {

constexpr double kBlendCost = 0.6;

template <typename T>
void BlendColumns(const T* row, absl::Span<const Blend> columns, int64_t channel_count,
                  float* __restrict blended) {
  VisitCount<1, 3>(channel_count, [&](auto channels) {
    for (const auto [left, right, fraction] : columns) {
      for (int64_t c = 0; c < channels; ++c) {
        blended[c] = Lerp(row[left * channels + c], row[right * channels + c], fraction);
      }
      blended += channels;
    }
  });
}

// Each row of the input is stretched once, and kept while the rows of the output need it.
template <typename T>
Kernel BilinearKernelOf(const OpContext& op) {
  const Extent from = Extent::Of(op.input_shape(0));
  const Extent to = Extent::Of(op.output_shape());
  return {[from, to, rows = BlendsOf(ResizeAxis::Of(op.attrs(), from.height, to.height)),
           columns =
               BlendsOf(ResizeAxis::Of(op.attrs(), from.width, to.width))](const KernelArgs& args) {
    const T* input = args.input(0).data<T>();
    float* output = args.output().mutable_data<float>();
    if (from.height == to.height && from.width == to.width) {
      std::copy_n(input, args.output().size(), output);
      return absl::OkStatus();
    }
    const int64_t size = to.row_size();
    const double cost = kBlendCost * static_cast<double>(size);
    args.pool().ParallelFor(to.batch * to.height, cost, [&](int64_t begin, int64_t end) {
      // The two rows that one blend needs are equal or neighbours, so each parity has a place.
      const auto kept = std::make_unique_for_overwrite<float[]>(2 * size);
      int64_t kept_rows[2] = {-1, -1};
      const auto stretched = [&](int64_t row) {
        float* place = kept.get() + row % 2 * size;
        if (std::exchange(kept_rows[row % 2], row) != row) {
          BlendColumns(input + row * from.row_size(), columns, from.channels, place);
        }
        return place;
      };
      for (int64_t row = begin; row < end; ++row) {
        const auto [lower, upper, fraction] = rows[row % to.height];
        const float* top = stretched(row / to.height * from.height + lower);
        const float* bottom = stretched(row / to.height * from.height + upper);
        float* blended = output + row * size;
        for (int64_t i = 0; i < size; ++i) blended[i] = Lerp(top[i], bottom[i], fraction);
      }
    });
    return absl::OkStatus();
  }};
}

absl::StatusOr<Kernel> BilinearKernel(const KernelSetup& op) {
  // A photograph is mostly skipped over, so it is not worth converting first.
  if (op.input_dtype(0) == DType::kUInt8) return BilinearKernelOf<uint8_t>(op);
  return ComputeAs(op, [](DType) { return DType::kFloat32; }, BilinearKernelOf<float>);
}

std::vector<int64_t> NearestIndices(const OpContext& op, int axis) {
  const ResizeAxis resize =
      ResizeAxis::Of(op.attrs(), op.input_shape(0)[axis], op.output_shape()[axis]);
  std::vector<int64_t> indices(resize.resized);
  for (int64_t i = 0; i < resize.resized; ++i) indices[i] = resize.Nearest(i);
  return indices;
}

void PickColumns(const std::byte* row, DimSpan columns, int64_t pixel_bytes, std::byte* picked) {
  VisitCount<1, 3, 4, 12>(pixel_bytes, [&](auto bytes) {
    for (const int64_t column : columns) {
      std::memcpy(picked, row + column * bytes, bytes);
      picked += bytes;
    }
  });
}

absl::StatusOr<Kernel> NearestKernel(const KernelSetup& op) {
  if (!IsPlainData(op.output_dtype())) return NoKernelFor(op.output_dtype());
  const Extent from = Extent::Of(op.input_shape(0));
  const Extent to = Extent::Of(op.output_shape());
  return Kernel{[from, to, rows = NearestIndices(op, 1),
                 columns = NearestIndices(op, 2)](const KernelArgs& args) {
    const int64_t pixel_bytes = to.channels * BytesOf(args.output().dtype());
    const int64_t row_bytes = to.width * pixel_bytes;
    const double cost = 2 * kCopyNanosecondsPerByte * static_cast<double>(row_bytes);
    args.pool().ParallelFor(to.batch * to.height, cost, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin, previous = -1; row < end; ++row) {
        const int64_t source = row / to.height * from.height + rows[row % to.height];
        std::byte* picked = args.output().mutable_raw() + row * row_bytes;
        if (std::exchange(previous, source) == source) {
          std::memcpy(picked, picked - row_bytes, row_bytes);
        } else {
          PickColumns(args.input(0).raw() + source * from.width * pixel_bytes, columns, pixel_bytes,
                      picked);
        }
      }
    });
    return absl::OkStatus();
  }};
}

// Repeating each pixel equally often is a broadcast, which fuses with its neighbours.
std::vector<prim::Array> LowerNearest(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const Extent from = Extent::Of(op.input_shape(0));
  const Extent to = Extent::Of(op.output_shape());
  for (const int axis : {1, 2}) {
    const std::vector<int64_t> indices = NearestIndices(op, axis);
    const int64_t size = op.input_shape(0)[axis];
    bool repeats = std::ssize(indices) % size == 0;
    for (int64_t i = 0; repeats && i < std::ssize(indices); ++i) {
      repeats = indices[i] == i / (std::ssize(indices) / size);
    }
    if (!repeats) b.Refuse("only a resize by whole factors is compiled");
  }
  if (!b.status().ok()) return {};
  return {b.Broadcast(prim::Builder::Reshape(
                          op.input(0), {from.batch, from.height, 1, from.width, 1, from.channels}),
                      {from.batch, from.height, to.height / from.height, from.width,
                       to.width / from.width, from.channels})};
}

}  // namespace

void RegisterResizeOps(OpTable& ops) {
  ops.Add(
      {.signature = R"(ResizeBilinear(images: T, static size: int32) -> (resized_images: float32)
               {align_corners: bool = false, half_pixel_centers: bool = false})",
       .shape = ResizedShape,
       .kernel = BilinearKernel});
  ops.Add(
      {.signature = R"(ResizeNearestNeighbor(images: T, static size: int32) -> (resized_images: T)
               {align_corners: bool = false, half_pixel_centers: bool = false})",
       .shape = ResizedShape,
       .kernel = NearestKernel,
       .lower = LowerNearest});
}

}  // namespace planish::image
