// Ops that find where values stand in an order.

#include <algorithm>
#include <array>
#include <bit>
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

constexpr double kNanosecondsPerSearch = 10;
constexpr double kNanosecondsPerSelected = 2;
constexpr double kNanosecondsPerComparison = 0.5;
constexpr auto kBucketized = kFloats | TypeList<int32_t, int64_t>{};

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

// Searches run in step, so that none waits for its own loads.
constexpr int kSearches = 8;
using Positions = std::array<uint64_t, kSearches>;

// Where std::partition_point would end in `length` elements, by `comes_before(search, position)`.
template <typename ComesBefore>
Positions SearchTogether(uint64_t length, ComesBefore comes_before) {
  Positions firsts = {};
  Positions lengths;
  lengths.fill(length);
  for (uint64_t longest = length; longest > 0; longest /= 2) {
#pragma unroll
    for (int i = 0; i < kSearches; ++i) {
      const uint64_t half = lengths[i] / 2;
      const uint64_t goes_on = uint64_t{comes_before(i, std::min(firsts[i] + half, length - 1))} &
                               uint64_t{lengths[i] != 0};
      firsts[i] += -goes_on & (half + 1);
      lengths[i] = (lengths[i] - goes_on) / 2;
    }
  }
  return firsts;
}

// Where the values from `first` on belong in their rows of sorted inputs. The last one repeats.
template <typename T, bool kIsUpper>
Positions FindBounds(const Tensor& sorted, const Tensor& all_values, int64_t first) {
  const int64_t length = sorted.shape()[1];
  const int64_t width = all_values.shape()[1];
  const T* rows[kSearches];
  T values[kSearches];
  const T* row = sorted.data<T>() + first / width * length;
  for (int64_t i = 0, column = first % width; i < kSearches; ++i) {
    rows[i] = row;
    values[i] = all_values.data<T>()[first];
    if (first + 1 == all_values.size()) continue;
    ++first;
    if (++column < width) continue;
    column = 0;
    row += length;
  }
  return SearchTogether(length, [&](int i, uint64_t position) {
    return kIsUpper ? !(values[i] < rows[i][position]) : rows[i][position] < values[i];
  });
}

absl::StatusOr<Kernel> BoundKernel(const OpContext& op, bool is_upper) {
  decltype(&FindBounds<float, true>) find = nullptr;
  VisitType(kReals, op.input_dtype(0),
            [&]<typename T>(T) { find = is_upper ? FindBounds<T, true> : FindBounds<T, false>; });
  if (find == nullptr) return NoKernelFor(op.input_dtype(0));
  return Kernel{[=](const KernelArgs& args) {
    Tensor& output = args.output();
    args.pool().ParallelFor(output.size(), kNanosecondsPerSearch, [&](int64_t begin, int64_t end) {
      VisitType(kIndexTypes, output.dtype(), [&]<typename T>(T) {
        for (; begin < end; begin += kSearches) {
          std::copy_n(find(args.input(0), args.input(1), begin).begin(),
                      std::min<int64_t>(kSearches, end - begin), output.mutable_data<T>() + begin);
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
  const T* values = args.input(0).data<T>();
  int32_t* buckets = args.output().mutable_data<int32_t>();
  const auto search = [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kSearches) {
      const Positions found = SearchTogether(boundaries.size(), [&](int i, uint64_t position) {
        return !(static_cast<Compared>(values[std::min(begin + i, end - 1)]) <
                 boundaries[position]);
      });
      std::copy_n(found.begin(), std::min<int64_t>(kSearches, end - begin), buckets + begin);
    }
  };
  args.pool().ParallelFor(args.output().size(), kNanosecondsPerSearch, search);
}

// A bucket's number is that of the boundaries that the value has reached.
std::vector<prim::Array> LowerBucketize(const LoweringContext& op) {
  constexpr size_t kMaxBoundaries = 64;
  prim::Builder& b = op.builder();
  const auto& boundaries = op.attrs().ListOf<float>("boundaries");
  if (boundaries.empty() || boundaries.size() > kMaxBoundaries ||
      std::ranges::any_of(boundaries, [](float x) { return std::isnan(x); })) {
    b.Refuse("these boundaries need a search");
    return {};
  }
  if (!VisitType(kBucketized, op.input_dtype(0), [](auto) {})) b.Refuse("it has no kernel");
  const DType dtype = op.input_dtype(0) == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const prim::Array x = b.Convert(op.input(0), dtype);
  prim::Array bucket = b.Scalar(DType::kInt32, static_cast<double>(boundaries.size()));
  for (const float boundary : boundaries) {
    const prim::Array is_below = b.Binary(prim::Opcode::kLess, x, boundary);
    bucket = b.Binary(prim::Opcode::kSub, bucket, b.Convert(is_below, DType::kInt32));
  }
  return {bucket};
}

absl::StatusOr<Kernel> BucketizeKernel(const OpContext& op) {
  decltype(&FindBuckets<float>) find = nullptr;
  VisitType(kBucketized, op.input_dtype(0), [&]<typename T>(T) { find = FindBuckets<T>; });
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

// The key that has `rank` others before it. Partitions without branches, while the pivots are fair.
template <typename Key>
Key SelectKey(absl::Span<Key> keys, int64_t rank) {
  for (int rounds = 2 * std::bit_width(keys.size()); rounds > 0; --rounds, Poll()) {
    const auto [low, high] = std::minmax(keys.front(), keys.back());
    const Key pivot = std::clamp(keys[keys.size() / 2], low, high);
    const int64_t below = std::ranges::count_if(keys, [&](Key key) { return key < pivot; });
    const int64_t up_to = below + std::ranges::count(keys, pivot);
    if (rank >= below && rank < up_to) return pivot;
    // Turning the bits over turns the order over.
    const Key flip = rank < below ? 0 : -1;
    size_t kept = 0;
    for (const Key key : keys) {
      keys[kept] = key;
      kept += (key ^ flip) < (pivot ^ flip) ? 1 : 0;
    }
    keys = keys.first(kept);
    if (rank >= below) rank -= up_to;
  }
  Poller poller;
  std::nth_element(keys.begin(), keys.begin() + rank, keys.end(), Polling(poller, std::less()));
  return keys[rank];
}

template <typename Key>
TensorsOr NthElementBy(const AttrMap& attrs, const KernelArgs& args) {
  const Tensor& input = args.input(0);
  const KeyWriter<Key> write = KeyWriterFor<Key>(input.dtype());
  if (write == nullptr) return NoKernelFor(input.dtype());
  const int64_t length = input.shape().dims().back();
  const int64_t n = args.input(1).IntAt(0);
  const int64_t rank = attrs.Bool("reverse") ? length - 1 - n : n;
  Dims picks(input.size() / length);
  const double cost = kNanosecondsPerSelected * static_cast<double>(length);
  args.pool().ParallelFor(std::ssize(picks), cost, [&](int64_t begin, int64_t end) {
    std::vector<Key> keys(length);
    std::vector<Key> candidates;
    for (int64_t row = begin; row < end; ++row) {
      write(input, row * length, absl::MakeSpan(keys));
      candidates = keys;
      const Key key = SelectKey(absl::MakeSpan(candidates), rank);
      picks[row] = row * length + (std::ranges::find(keys, key) - keys.begin());
    }
  });
  ASSIGN_OR_RETURN(const Tensor values, Take(input.Reshaped({input.size()}), picks));
  return std::vector{values.Reshaped(args.output().shape())};
}

TensorsOr NthElement(const AttrMap& attrs, const KernelArgs& args) {
  return ElementSize(args.input(0).dtype()) <= sizeof(int32_t) ? NthElementBy<int32_t>(attrs, args)
                                                               : NthElementBy<int64_t>(attrs, args);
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
           .kernel = BucketizeKernel,
           .lower = LowerBucketize});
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
