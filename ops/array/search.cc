// Ops that find where values stand in an order.

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/order_keys.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"

namespace planish::array {
namespace {

constexpr double kNanosecondsPerSearch = 20;
constexpr double kNanosecondsPerComparison = 0.5;

absl::Status BoundShape(OpContext& op) {
  RETURN_IF_ERROR(CheckIndexType(op.output_dtype(), "out_type"));
  RETURN_IF_ERROR(CheckRank(op, 0, "sorted_inputs", 2));
  RETURN_IF_ERROR(CheckRank(op, 1, "values", 2));
  const std::optional<Shape> shape =
      op.input_shape(1).MergedWith({op.input_shape(0)[0], kUnknownDim});
  if (shape) return SetOutputDims(op, shape->dims());
  return InvalidArgument("sorted_inputs ", op.input_shape(0).ToString(), " and values ",
                         op.input_shape(1).ToString(), " must have as many rows");
}

// Where element `index` of the values belongs in its row of the sorted inputs.
template <typename T>
int64_t FindBound(const KernelArgs& args, int64_t index, bool is_upper) {
  const int64_t length = args.input(0).shape()[1];
  const T* row = args.input(0).data<T>() + index / args.input(1).shape()[1] * length;
  const T value = args.input(1).data<T>()[index];
  const auto comes_before = [&](T x) { return is_upper ? !(value < x) : x < value; };
  return std::partition_point(row, row + length, comes_before) - row;
}

absl::StatusOr<Kernel> BoundKernel(const OpContext& op, bool is_upper) {
  decltype(&FindBound<float>) find = nullptr;
  VisitType(kReals, op.input_dtype(0), [&]<typename T>(T) { find = FindBound<T>; });
  if (find == nullptr) return NoKernelFor(op.input_dtype(0));
  return Kernel{[=](const KernelArgs& args) {
    Tensor& output = args.output();
    args.pool().ParallelFor(output.size(), kNanosecondsPerSearch, [&](int64_t begin, int64_t end) {
      VisitType(kIndexTypes, output.dtype(), [&]<typename T>(T) {
        for (int64_t i = begin; i < end; ++i) {
          output.mutable_data<T>()[i] = static_cast<T>(find(args, i, is_upper));
        }
      });
    });
    return absl::OkStatus();
  }};
}

OpSpec BoundOp(const char* name, bool is_upper) {
  return {.signature = absl::StrCat(
              name, "(sorted_inputs: T, values: T) -> (output: out_type) {out_type: type = int32}"),
          .shape = BoundShape,
          .kernel = ViaFloat32([=](const OpContext& op) { return BoundKernel(op, is_upper); })};
}

absl::Status BucketizeShape(OpContext& op) {
  if (std::ranges::is_sorted(op.attrs().ListOf<float>("boundaries"))) return UnchangedShape(op);
  return InvalidArgument("the boundaries must be sorted");
}

// As in TensorFlow, an integer is rounded to float32 to be compared.
template <typename T>
void FindBuckets(absl::Span<const float> boundaries, const KernelArgs& args) {
  using Compared = std::common_type_t<T, float>;
  args.pool().ParallelFor(args.output().size(), kNanosecondsPerSearch, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const auto value = static_cast<Compared>(args.input(0).data<T>()[i]);
      args.output().mutable_data<int32_t>()[i] = static_cast<int32_t>(
          std::upper_bound(boundaries.begin(), boundaries.end(), value) - boundaries.begin());
    }
  });
}

absl::StatusOr<Kernel> BucketizeKernel(const OpContext& op) {
  decltype(&FindBuckets<float>) find = nullptr;
  VisitType(kFloats | TypeList<int32_t, int64_t>{}, op.input_dtype(0),
            [&]<typename T>(T) { find = FindBuckets<T>; });
  if (find == nullptr) return NoKernelFor(op.input_dtype(0));
  return Kernel{
      [find, boundaries = op.attrs().ListOf<float>("boundaries")](const KernelArgs& args) {
        find(boundaries, args);
        return absl::OkStatus();
      }};
}

absl::Status NthElementShape(OpContext& op) {
  RETURN_IF_ERROR(CheckMinRank(op, 0, "the input", 1));
  RETURN_IF_ERROR(CheckRank(op, 1, "n", 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> n, ReadInt(op, 1, "n"));
  const DimSpan dims = op.input_shape(0).dims();
  if (n && (*n < 0 || (dims.back() != kUnknownDim && *n >= dims.back()))) {
    return InvalidArgument("the last axis of ", op.input_shape(0).ToString(), " has no element ",
                           *n);
  }
  return SetOutputDims(op, dims.first(dims.size() - 1));
}

TensorsOr NthElement(const AttrMap& attrs, const KernelArgs& args) {
  const Tensor& input = args.input(0);
  const int64_t length = input.shape().dims().back();
  const int64_t n = args.input(1).IntAt(0);
  const int64_t rank = attrs.Bool("reverse") ? length - 1 - n : n;
  ASSIGN_OR_RETURN(const std::vector<int64_t> keys, OrderKeys(input));
  std::vector<int64_t> shuffled = keys;
  Dims picks;
  Poller poller;
  for (int64_t first = 0; first < input.size(); first += length) {
    const auto row = shuffled.begin() + first;
    std::nth_element(row, row + rank, row + length, Polling(poller, std::less()));
    picks.push_back(std::find(keys.begin() + first, keys.end(), row[rank]) - keys.begin());
  }
  ASSIGN_OR_RETURN(const Tensor values, Take(input.Reshaped({input.size()}), picks));
  return std::vector{values.Reshaped(args.output().shape())};
}

absl::Status InTopKShape(OpContext& op) {
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(1), "targets"));
  RETURN_IF_ERROR(CheckRank(op, 0, "predictions", 2));
  if (op.num_inputs() == 3) RETURN_IF_ERROR(CheckRank(op, 2, "k", 0));
  const std::optional<Shape> shape = op.input_shape(1).MergedWith({op.input_shape(0)[0]});
  if (shape) return SetOutputDims(op, shape->dims());
  return InvalidArgument("there must be one target for each row of ", op.input_shape(0).ToString(),
                         ", not ", op.input_shape(1).ToString());
}

// Ties count in the target's favour. Nothing is in the top of a row that is not all finite.
bool IsInTop(absl::Span<const float> row, int64_t target, int64_t k) {
  if (target < 0 || target >= std::ssize(row)) return false;
  return std::ranges::all_of(row, [](float x) { return std::isfinite(x); }) &&
         std::ranges::count_if(row, [&](float x) { return x > row[target]; }) < k;
}

absl::StatusOr<Kernel> InTopKKernel(const KernelSetup& op) {
  const int64_t classes = op.input_shape(0)[1];
  std::optional<int64_t> fixed_k;
  if (op.num_inputs() == 2) fixed_k = op.attrs().Int("k");
  return Kernel{[=](const KernelArgs& args) {
    const int64_t k = fixed_k ? *fixed_k : args.input(2).IntAt(0);
    const Indices targets(args.input(1));
    const double cost = kNanosecondsPerComparison * static_cast<double>(classes);
    args.pool().ParallelFor(targets.size(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        args.output().mutable_data<bool>()[i] =
            IsInTop(args.input(0).values<float>().subspan(i * classes, classes), targets[i], k);
      }
    });
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterSearchOps(OpTable& ops) {
  ops.Add(BoundOp("LowerBound", /*is_upper=*/false));
  ops.Add(BoundOp("UpperBound", /*is_upper=*/true));
  ops.Add({.signature = "Bucketize(input: T) -> (output: int32) {boundaries: list(float)}",
           .shape = BucketizeShape,
           .kernel = BucketizeKernel});
  ops.Add(
      {.signature = "NthElement(input: T, static n: int32) -> (values: T) {reverse: bool = false}",
       .shape = NthElementShape,
       .kernel = AllocatingKernel(NthElement)});
  for (
      const char* signature : {
          "InTopK(predictions: float32, targets: T) -> (precision: bool) {k: int, T: type = int32}",
          "InTopKV2(predictions: float32, targets: T, k: T) -> (precision: bool) {T: type = int32}",
      }) {
    ops.Add({.signature = signature, .shape = InTopKShape, .kernel = InTopKKernel});
  }
}

}  // namespace planish::array
