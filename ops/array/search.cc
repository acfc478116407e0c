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

// Calls `found(i, position)` with where std::partition_point would put value i, by
// `comes_before(element, i)`. Several searches run in step, so that none waits for its own loads.
template <typename T, typename ComesBefore, typename Found>
void SearchTogether(absl::Span<const T> sorted, int64_t begin, int64_t end,
                    ComesBefore comes_before, Found found) {
  constexpr int kSearches = 8;
  for (; begin < end; begin += kSearches) {
    const int64_t count = std::min<int64_t>(kSearches, end - begin);
    uint64_t firsts[kSearches] = {};
    uint64_t lengths[kSearches];
    std::ranges::fill(lengths, sorted.size());
    for (size_t longest = sorted.size(); longest > 0; longest /= 2) {
      for (int64_t i = 0; i < count; ++i) {
        const uint64_t half = lengths[i] / 2;
        const T& middle = sorted[std::min<uint64_t>(firsts[i] + half, sorted.size() - 1)];
        const uint64_t goes_on =
            uint64_t{comes_before(middle, begin + i)} & uint64_t{lengths[i] != 0};
        firsts[i] += -goes_on & (half + 1);
        lengths[i] = (lengths[i] - goes_on) / 2;
      }
    }
    for (int64_t i = 0; i < count; ++i) found(begin + i, static_cast<int64_t>(firsts[i]));
  }
}

// Where some values of one row belong in its sorted inputs.
template <typename T>
void FindBounds(const KernelArgs& args, int64_t row, int64_t first, absl::Span<int64_t> bounds,
                bool is_upper) {
  const int64_t length = args.input(0).shape()[1];
  const T* values = args.input(1).data<T>() + first;
  SearchTogether(
      args.input(0).values<T>().subspan(row * length, length), 0, std::ssize(bounds),
      [&](T x, int64_t i) { return is_upper ? !(values[i] < x) : x < values[i]; },
      [&](int64_t i, int64_t position) { bounds[i] = position; });
}

absl::StatusOr<Kernel> BoundKernel(const OpContext& op, bool is_upper) {
  decltype(&FindBounds<float>) find = nullptr;
  VisitType(kReals, op.input_dtype(0), [&]<typename T>(T) { find = FindBounds<T>; });
  if (find == nullptr) return NoKernelFor(op.input_dtype(0));
  return Kernel{[=](const KernelArgs& args) {
    Tensor& output = args.output();
    args.pool().ParallelFor(output.size(), kNanosecondsPerSearch, [&](int64_t begin, int64_t end) {
      const int64_t width = output.shape()[1];
      int64_t block[256];
      while (begin < end) {
        const absl::Span<int64_t> bounds =
            absl::MakeSpan(block).subspan(0, std::min(end - begin, width - begin % width));
        find(args, begin / width, begin, bounds, is_upper);
        VisitType(kIndexTypes, output.dtype(), [&]<typename T>(T) {
          std::ranges::copy(bounds, output.mutable_data<T>() + begin);
        });
        begin += std::ssize(bounds);
      }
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
  const T* values = args.input(0).data<T>();
  int32_t* buckets = args.output().mutable_data<int32_t>();
  args.pool().ParallelFor(
      args.output().size(), kNanosecondsPerSearch, [&](int64_t begin, int64_t end) {
        SearchTogether(
            boundaries, begin, end,
            [&](float x, int64_t i) { return !(static_cast<Compared>(values[i]) < x); },
            [&](int64_t i, int64_t position) { buckets[i] = static_cast<int32_t>(position); });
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
  constexpr size_t kBlock = 256;
  const float own = row[target];
  int64_t better = 0;
  for (size_t first = 0; first < row.size() && better < k; first += kBlock) {
    int32_t count = 0;
    int32_t not_finite = 0;
    for (const float x : row.subspan(first, kBlock)) {
      count += x > own ? 1 : 0;
      not_finite += std::isfinite(x) ? 0 : 1;
    }
    if (not_finite > 0) return false;
    better += count;
  }
  return better < k;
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
