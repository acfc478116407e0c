// A convolution is the matmul output = patches x filter, and each gradient is a matmul of
// two of those three.

#include "ops/nn/convolution_kernel.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/nn/depthwise_kernel.h"
#include "ops/support/element_types.h"
#include "ops/support/gemm.h"
#include "ops/support/loop.h"
#include "ops/support/scalar_math.h"
#include "ops/support/scratch.h"

namespace planish {
namespace {

// Patches are made a slab at a time. One should stay in the L2 cache, yet be tall enough to repay
// packing the filter.
constexpr int64_t kSlabBytes = 1 << 19;
constexpr int64_t kMinSlabRows = 256;
constexpr int64_t kMaxSlabBytes = 1 << 24;
constexpr double kCopyCostPerByte = 0.05;
constexpr double kCopyCostPerCall = 2;

enum class Unknown { kOutput, kPatches, kFilter };

// A patch is [groups, taps, group_depth].
int64_t PatchSize(const Convolution& conv) {
  return Product({conv.geometry.taps(), conv.geometry.channels});
}

absl::StatusOr<Gemm> PlanMatMul(DType dtype, const Convolution& conv, int64_t rows,
                                Unknown unknown) {
  const int64_t groups = conv.groups();
  const int64_t k = PatchSize(conv) / groups;
  const auto by_group = [&](int64_t height, int64_t width) {
    return StridedView::Dense({height, groups, width}).Transposed({1, 0, 2});
  };
  const StridedView patches = by_group(rows, k);
  const StridedView filter = by_group(k, conv.outputs / groups);
  const StridedView output = by_group(rows, conv.outputs / groups);
  switch (unknown) {
    case Unknown::kOutput:
      return Gemm::Plan({dtype, patches, filter, output});
    case Unknown::kPatches:
      return Gemm::Plan({dtype, output, filter.Transposed({0, 2, 1}), patches});
    case Unknown::kFilter:
      return Gemm::Plan({dtype, patches.Transposed({0, 2, 1}), output, filter});
  }
}

// Each pixel is its own patch, so the image is the matrix of patches already.
bool IsPointwise(const WindowGeometry& geometry) {
  return geometry.taps() == 1 && Product(geometry.window.strides) == 1 && !geometry.has_padding();
}

absl::StatusOr<Kernel> PointwiseKernel(DType dtype, const Convolution& conv, Unknown unknown) {
  ASSIGN_OR_RETURN(Gemm gemm, PlanMatMul(dtype, conv, conv.geometry.positions(), unknown));
  const int left = unknown == Unknown::kPatches ? 2 : 0;
  return Kernel{[left, gemm = std::move(gemm)](const KernelArgs& args) {
    gemm.Run(args.input(left).raw(), args.input(1).raw(), args.output().mutable_raw(), args.pool());
    return absl::OkStatus();
  }};
}

absl::Status ClearOutput(const KernelArgs& args) {
  std::fill_n(args.output().mutable_raw(), args.output().byte_size(), std::byte{0});
  return absl::OkStatus();
}

// Adds `count` rows of `width` elements, which lie the given numbers of elements apart.
using AddRows = void(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                     int64_t count, int64_t width);

template <typename T>
void AddRowsOf(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
               int64_t count, int64_t width) {
  const T* terms = reinterpret_cast<const T*>(from);
  T* __restrict sums = reinterpret_cast<T*>(to);
  for (int64_t i = 0; i < count; ++i, terms += from_stride, sums += to_stride) {
#pragma clang loop interleave_count(2)
    for (int64_t c = 0; c < width; ++c) sums[c] = Plus{}(sums[c], terms[c]);
  }
}

// The matrix of patches, cut into slabs that take turns in scratch memory.
class Slabs {
 public:
  // Consecutive positions, and the matmul that suits their number.
  struct Slab {
    int64_t first;
    int64_t count;
    const Gemm& matmul;
    // Where the first position lies in the output or its gradient.
    int64_t output_offset;
  };

  static absl::StatusOr<Slabs> Plan(DType dtype, const Convolution& conv, Unknown unknown,
                                    ScratchLayout& scratch) {
    Slabs slabs(conv, BytesOf(dtype));
    VisitType(kFloats | TypeList<int32_t>{}, dtype,
              [&]<typename T>(T) { slabs.add_rows_ = AddRowsOf<T>; });
    if (slabs.add_rows_ == nullptr) return NoKernelFor(dtype);
    const int64_t positions = conv.geometry.positions();
    const int64_t most_rows =
        std::clamp<int64_t>(kMaxSlabBytes / slabs.patch_bytes_, 1,
                            std::max(kSlabBytes / slabs.patch_bytes_, kMinSlabRows));
    const int64_t count = (positions - 1) / most_rows + 1;
    slabs.rows_ = (positions - 1) / count + 1;
    ASSIGN_OR_RETURN(slabs.whole_, PlanMatMul(dtype, conv, slabs.rows_, unknown));
    ASSIGN_OR_RETURN(slabs.rest_, PlanMatMul(dtype, conv, positions % slabs.rows_, unknown));
    slabs.patches_ = scratch.Add(dtype, {slabs.rows_, PatchSize(conv)});
    return slabs;
  }

  std::byte* patches(const KernelArgs& args) const { return patches_.data(args); }

  void ForEach(absl::FunctionRef<void(const Slab&)> visit) const {
    const int64_t positions = conv_.geometry.positions();
    for (int64_t first = 0; first < positions; first += rows_) {
      const int64_t count = std::min(rows_, positions - first);
      visit({first, count, count == rows_ ? whole_ : rest_, first * conv_.outputs * element_size_});
    }
  }

  // Fills the patches from input 0.
  void Gather(const Slab& slab, const KernelArgs& args) const {
    const double cost = CostOfTap() * static_cast<double>(conv_.geometry.taps());
    args.pool().ParallelFor(slab.count, cost, [&](int64_t begin, int64_t end) {
      conv_.geometry.ForEachTapRun(slab.first + begin, slab.first + end, [&](const TapRun& run) {
        for (int64_t group = 0; group < conv_.groups(); ++group) {
          CopyPieces(run, args.input(0).raw() + group * piece_bytes_,
                     patches(args) + PieceOffset(slab, run, group));
        }
      });
    });
  }

  // Adds the patches to the output, each element where Gather would have read it.
  void Scatter(const Slab& slab, const KernelArgs& args) const {
    const WindowGeometry& geometry = conv_.geometry;
    const auto add_run = [&](const TapRun& run) {
      std::byte* pixel = args.output().mutable_raw() + run.pixel * pixel_bytes_;
      for (int64_t group = 0; group < conv_.groups(); ++group) {
        add_rows_(patches(args) + PieceOffset(slab, run, group), patch_bytes_ / element_size_,
                  pixel + group * piece_bytes_, run.pixel_step * geometry.channels, run.count,
                  conv_.group_depth);
      }
    };
    geometry.ScatterTapRuns(slab.first, slab.first + slab.count, CostOfTap(), args.pool(), add_run);
  }

  void Accumulate(const std::byte* terms, Tensor& sums) const {
    add_rows_(terms, 0, sums.mutable_raw(), 0, 1, sums.size());
  }

 private:
  Slabs(const Convolution& conv, int64_t element_size)
      : conv_(conv),
        element_size_(element_size),
        piece_bytes_(Product({conv.group_depth, element_size})),
        pixel_bytes_(Product({conv.geometry.channels, element_size})),
        patch_bytes_(Product({PatchSize(conv), element_size})) {}

  double CostOfTap() const {
    return kCopyCostPerByte * static_cast<double>(pixel_bytes_) +
           kCopyCostPerCall * static_cast<double>(conv_.groups());
  }

  int64_t PieceOffset(const Slab& slab, const TapRun& run, int64_t group) const {
    return (run.position - slab.first) * patch_bytes_ + group * (patch_bytes_ / conv_.groups()) +
           run.tap * piece_bytes_;
  }

  void CopyPieces(const TapRun& run, const std::byte* image, std::byte* to) const {
    for (int64_t i = 0; i < run.count; ++i, to += patch_bytes_) {
      if (run.pixel == TapRun::kPadding) {
        std::memset(to, 0, piece_bytes_);
      } else {
        std::memcpy(to, image + (run.pixel + i * run.pixel_step) * pixel_bytes_, piece_bytes_);
      }
    }
  }

  Convolution conv_;
  int64_t element_size_;
  // A piece is what one group has of a pixel.
  int64_t piece_bytes_;
  int64_t pixel_bytes_;
  int64_t patch_bytes_;
  AddRows* add_rows_ = nullptr;
  int64_t rows_ = 0;
  Gemm whole_;
  Gemm rest_;
  Temporary patches_;
};

}  // namespace

absl::StatusOr<Kernel> ConvolutionKernel(DType dtype, const Convolution& conv) {
  if (conv.geometry.positions() == 0) return Kernel{ClearOutput};
  if (SuitsDepthwiseKernels(dtype, conv)) return DepthwiseKernel(dtype, conv);
  if (IsPointwise(conv.geometry)) return PointwiseKernel(dtype, conv, Unknown::kOutput);
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(const Slabs slabs, Slabs::Plan(dtype, conv, Unknown::kOutput, scratch));
  const auto run = [slabs](const KernelArgs& args) {
    slabs.ForEach([&](const Slabs::Slab& slab) {
      slabs.Gather(slab, args);
      slab.matmul.Run(slabs.patches(args), args.input(1).raw(),
                      args.output().mutable_raw() + slab.output_offset, args.pool());
    });
    return absl::OkStatus();
  };
  return Kernel{run, scratch.bytes()};
}

absl::StatusOr<Kernel> TransposedConvolutionKernel(DType dtype, const Convolution& conv) {
  if (conv.geometry.positions() == 0) return Kernel{ClearOutput};
  if (SuitsDepthwiseKernels(dtype, conv)) return TransposedDepthwiseKernel(dtype, conv);
  if (IsPointwise(conv.geometry)) return PointwiseKernel(dtype, conv, Unknown::kPatches);
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(const Slabs slabs, Slabs::Plan(dtype, conv, Unknown::kPatches, scratch));
  const auto run = [slabs](const KernelArgs& args) -> absl::Status {
    RETURN_IF_ERROR(ClearOutput(args));
    slabs.ForEach([&](const Slabs::Slab& slab) {
      slab.matmul.Run(args.input(2).raw() + slab.output_offset, args.input(1).raw(),
                      slabs.patches(args), args.pool());
      slabs.Scatter(slab, args);
    });
    return absl::OkStatus();
  };
  return Kernel{run, scratch.bytes()};
}

absl::StatusOr<Kernel> FilterGradientKernel(DType dtype, const Convolution& conv) {
  if (conv.geometry.positions() == 0) return Kernel{ClearOutput};
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(const Slabs slabs, Slabs::Plan(dtype, conv, Unknown::kFilter, scratch));
  const Temporary share =
      scratch.Add(dtype, {conv.geometry.taps(), conv.group_depth, conv.outputs});
  const auto run = [slabs, share](const KernelArgs& args) -> absl::Status {
    RETURN_IF_ERROR(ClearOutput(args));
    slabs.ForEach([&](const Slabs::Slab& slab) {
      slabs.Gather(slab, args);
      slab.matmul.Run(slabs.patches(args), args.input(2).raw() + slab.output_offset,
                      share.data(args), args.pool());
      slabs.Accumulate(share.data(args), args.output());
    });
    return absl::OkStatus();
  };
  return Kernel{run, scratch.bytes()};
}

}  // namespace planish
