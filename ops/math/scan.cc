// Running sums and products along an axis.

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "absl/container/fixed_array.h"
#include "core/summation.h"
#include "ops/array/shape_rules.h"
#include "ops/math/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

// Each step waits for the one before.
constexpr double kNanosecondsPerStep = 1;
// A task's running totals stay in the L1 cache.
constexpr int64_t kMaxColumns = 512;
// So many chains of additions hide each other's latency.
constexpr int64_t kInterleavedLines = 4;

struct LogAddExp {
  template <typename T>
  static constexpr T kIdentity = -std::numeric_limits<T>::infinity();

  template <typename T>
  T operator()(T x, T y) const {
    const T larger = Larger{}(x, y);
    const T smaller = Smaller{}(x, y);
    return std::isinf(larger) ? larger : larger + std::log1p(std::exp(smaller - larger));
  }
};

// `length` rows of `width` elements, which start at `first` and lie `stride` apart. Along the last
// axis the elements of a row lie `pitch` apart, and there are at most kInterleavedLines.
struct Strip {
  int64_t first, length, stride, width, pitch;
  bool is_exclusive;
};

template <typename Combine, typename T, typename Total>
void ScanStrip(const Tensor& input, Tensor& output, const Strip strip) {
  const Combine combine;
  const T* terms = input.data<T>() + strip.first;
  T* results = output.mutable_data<T>() + strip.first;
  for (int64_t i = 0; i < strip.width; ++i)
    results[i * strip.pitch] =
        strip.is_exclusive ? Combine::template kIdentity<T> : terms[i * strip.pitch];
  const int64_t lag = strip.is_exclusive ? strip.stride : 0;
  const auto step = [&](Total& total, int64_t position) {
    total = combine(total, static_cast<Total>(terms[position - lag]));
    results[position] = static_cast<T>(total);
  };
  Poller poller;
  if (strip.width == 1 || strip.pitch != 1) {
    int64_t starts[kInterleavedLines];
    Total totals[kInterleavedLines];
    for (int64_t i = 0; i < kInterleavedLines; ++i) {
      starts[i] = std::min(i, strip.width - 1) * strip.pitch;
      totals[i] = results[starts[i]];
    }
    for (int64_t row = 1; row < strip.length; ++row, poller.Advance()) {
#pragma unroll
      for (int64_t i = 0; i < kInterleavedLines; ++i) {
        if (i < strip.width) step(totals[i], starts[i] + row * strip.stride);
      }
    }
    return;
  }
  absl::FixedArray<Total, kMaxColumns> totals(results, results + strip.width);
  for (int64_t row = 1; row < strip.length; ++row, poller.Advance(strip.width)) {
    for (int64_t i = 0; i < strip.width; ++i) step(totals[i], row * strip.stride + i);
  }
}

absl::Status ScanShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 1, "the axis", 0));
  RETURN_IF_ERROR(array::ReadAxis(op, 1, op.input_shape(0).rank()).status());
  return array::UnchangedShape(op);
}

using ScanFunction = void(const Tensor&, Tensor&, Strip);

Kernel ScanKernel(const OpContext& op, ScanFunction* short_scan, ScanFunction* long_scan) {
  const DimSpan dims = op.input_shape(0).dims();
  const int axis = array::WrapAxis(op.input_value(1)->IntAt(0), op.input_shape(0).rank());
  const int64_t length = dims[axis];
  ScanFunction* const scan = kPlainSum.IsLong(length) ? long_scan : short_scan;
  const int64_t inner = Product(dims) == 0 ? 0 : Product(dims.subspan(axis + 1));
  const int64_t outer = Product(dims.first(axis));
  // Along the last axis, the lines are the columns of one plane.
  const int64_t planes = inner == 1 ? 1 : outer;
  const int64_t columns = inner == 1 ? outer : inner;
  const int64_t pitch = inner == 1 ? length : 1;
  const int64_t width = inner == 1 ? kInterleavedLines : kMaxColumns;
  const int64_t strips = CeilDiv(columns, width);
  const int64_t tasks = Product({planes, strips});
  const bool is_exclusive = op.attrs().Bool("exclusive");
  const bool is_reversed = op.attrs().Bool("reverse");
  const double cost = kNanosecondsPerStep * static_cast<double>(length) *
                      std::max(1.0, kArithmeticCost * std::min<double>(inner, kMaxColumns));
  return {[=](const KernelArgs& args) {
    args.pool().ParallelFor(tasks, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % strips * width;
        const int64_t row = task / strips * length + (is_reversed ? length - 1 : 0);
        scan(args.input(0), args.output(),
             {row * inner + column * pitch, length, is_reversed ? -inner : inner,
              std::min(width, columns - column), pitch, is_exclusive});
      }
    });
    return absl::OkStatus();
  }};
}

template <typename Combine, typename Types>
OpSpec ScanOp(const char* name, Types types) {
  return {.signature = absl::StrCat(name, R"((x: T, static axis: Tidx) -> (out: T)
              {exclusive: bool = false, reverse: bool = false, Tidx: type = int32})"),
          .traits = kLinearDims,
          .shape = ScanShape,
          .kernel = ViaFloat32([types](const OpContext& op) -> absl::StatusOr<Kernel> {
            Kernel kernel;
            VisitType(types, op.output_dtype(), [&]<typename T>(T) {
              // A product's error does not depend on the size of its total.
              using LongTotal = std::conditional_t<std::is_same_v<Combine, Times>, T, WideSum<T>>;
              kernel = ScanKernel(op, ScanStrip<Combine, T, T>, ScanStrip<Combine, T, LongTotal>);
            });
            if (!kernel.run) return NoKernelFor(op.output_dtype());
            return kernel;
          })};
}

}  // namespace

void RegisterScanOps(OpTable& ops) {
  ops.Add(ScanOp<Plus>("Cumsum", kNumbers));
  ops.Add(ScanOp<Times>("Cumprod", kNumbers));
  ops.Add(ScanOp<LogAddExp>("CumulativeLogsumexp", kFloats));
}

}  // namespace planish
