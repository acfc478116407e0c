// Evenly spaced numbers.

#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/float_mode.h"
#include "core/status.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/element_types.h"
#include "primitives/narrow_floats.h"

namespace planish::array {
namespace {

constexpr auto kRangeTypes = kFloats | kNarrowFloats | TypeList<int32_t, int64_t>{};

// A lowered Range is a constant, which lives as long as the compiled code.
constexpr int64_t kMaxLoweredSize = int64_t{1} << 20;

// 16-bit floats are held as float32, and rounded after every step.
template <typename Element>
auto Held(Element x) {
  if constexpr (kIs16BitFloat<Element>) {
    return x.Widened();
  } else {
    return x;
  }
}

template <typename Element, typename T>
T Rounded(T x) {
  return Held(static_cast<Element>(x));
}

template <typename Element, typename T>
absl::StatusOr<int64_t> RangeSize(T start, T limit, T delta) {
  if (delta == 0) return InvalidArgument("delta must not be 0");
  if (delta > 0 ? start > limit : start < limit) {
    return InvalidArgument("a delta of ", delta, " leads from ", start, " away from ", limit);
  }
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  if constexpr (std::is_integral_v<T>) {
    // Unsigned, since neither the distance nor the step need fit in T.
    const uint64_t forward = static_cast<uint64_t>(limit) - static_cast<uint64_t>(start);
    const uint64_t distance = delta > 0 ? forward : -forward;
    const uint64_t step = delta > 0 ? delta : -static_cast<uint64_t>(delta);
    const uint64_t size = distance / step + (distance % step == 0 ? 0 : 1);
    if (size < kMax) return static_cast<int64_t>(size);
  } else {
    const T size = std::ceil(std::abs(Rounded<Element>(Rounded<Element>(limit - start) / delta)));
    if (size < static_cast<T>(kMax)) return static_cast<int64_t>(size);
  }
  return InvalidArgument("the range from ", start, " to ", limit, " by ", delta,
                         " has no size that fits in int64");
}

absl::Status RangeShape(OpContext& op) {
  RETURN_IF_ERROR(CheckOneElement(op, 0, "start"));
  RETURN_IF_ERROR(CheckOneElement(op, 1, "limit"));
  RETURN_IF_ERROR(CheckOneElement(op, 2, "delta"));
  const Tensor* start = op.input_value(0);
  const Tensor* limit = op.input_value(1);
  const Tensor* delta = op.input_value(2);
  absl::StatusOr<int64_t> size = kUnknownDim;
  if (start != nullptr && limit != nullptr && delta != nullptr) {
    // A denormal bound must give the same size in a pass as in a run.
    const ScopedKernelFloatMode float_mode;
    VisitType(kRangeTypes, op.output_dtype(), [&]<typename T>(T) {
      size =
          RangeSize<T>(Held(*start->data<T>()), Held(*limit->data<T>()), Held(*delta->data<T>()));
    });
  }
  return size.ok() ? SetOutputDims(op, {*size}) : size.status();
}

void WriteRange(const Tensor& start, const Tensor& delta, Tensor& output) {
  VisitType(kRangeTypes, output.dtype(), [&]<typename T>(T) {
    // A product may overflow though the sum does not, so integers wrap.
    using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, decltype(Held(T{}))>;
    const Number first = Held(*start.data<T>());
    const Number step = Held(*delta.data<T>());
    T* values = output.mutable_data<T>();
    for (int64_t i = 0, size = output.size(); i < size; ++i) {
      values[i] = static_cast<T>(first + Rounded<T>(Rounded<T>(static_cast<Number>(i)) * step));
    }
  });
}

absl::StatusOr<Kernel> RangeKernel(const KernelSetup& op) {
  if (!op.output_shape().is_static()) {
    return Unimplemented("a range of ", DTypeName(op.output_dtype()), " is not supported");
  }
  return Kernel{[](const KernelArgs& args) {
    WriteRange(args.input(0), args.input(2), args.output());
    return absl::OkStatus();
  }};
}

std::vector<prim::Array> LowerRange(const LoweringContext& op) {
  if (IsIndexType(op.output_dtype())) {
    const SymInt start = op.SizesIn(0)[0];
    const SymInt limit = op.SizesIn(1)[0];
    const SymInt delta = op.SizesIn(2)[0];
    if (!SymDims{start, limit, delta}.is_constant()) {
      if (delta != 1) op.builder().Refuse("a range of free sizes must count up by 1");
      return {op.builder().Convert(op.builder().Iota(start, limit - start), op.output_dtype())};
    }
  }
  if (op.output_shape()[0] <= kMaxLoweredSize) {
    if (auto values = Tensor::Allocate(op.output_dtype(), op.output_shape()); values.ok()) {
      WriteRange(*op.input_value(0), *op.input_value(2), *values);
      return {op.builder().Constant(*values)};
    }
  }
  op.builder().Refuse("so long a range is not compiled");
  return {};
}

absl::Status LinSpaceShape(OpContext& op) {
  RETURN_IF_ERROR(CheckRank(op, 0, "start", 0));
  RETURN_IF_ERROR(CheckRank(op, 1, "stop", 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> count, ReadInt(op, 2, "num"));
  if (count && *count <= 0) return InvalidArgument("num must be positive, but is ", *count);
  return SetOutputDims(op, {count.value_or(kUnknownDim)});
}

template <typename T>
absl::Status RunLinSpace(const KernelArgs& args) {
  const T start = *args.input(0).data<T>();
  const T stop = *args.input(1).data<T>();
  const int64_t last = args.output().size() - 1;
  const T step = (stop - start) / static_cast<T>(last);
  T* values = args.output().mutable_data<T>();
  for (int64_t i = 1; i < last; ++i) values[i] = start + step * static_cast<T>(i);
  values[last] = stop;
  values[0] = start;
  return absl::OkStatus();
}

absl::StatusOr<Kernel> LinSpaceKernel(const KernelSetup& op) {
  if (op.output_dtype() == DType::kFloat32) return Kernel{RunLinSpace<float>};
  if (op.output_dtype() == DType::kFloat64) return Kernel{RunLinSpace<double>};
  return NoKernelFor(op.output_dtype());
}

}  // namespace

void RegisterRangeOps(OpTable& ops) {
  ops.Add({.signature = R"(Range(static start: Tidx, static limit: Tidx, static delta: Tidx)
               -> (output: Tidx) {Tidx: type = int32})",
           .traits = kAcceptsUnranked | kFreeOperands,
           .shape = RangeShape,
           .kernel = RangeKernel,
           .lower = LowerRange});
  ops.Add({.signature =
               "LinSpace(start: T, stop: T, static num: Tidx) -> (output: T) {Tidx: type = int32}",
           .shape = LinSpaceShape,
           .kernel = LinSpaceKernel});
}

}  // namespace planish::array
