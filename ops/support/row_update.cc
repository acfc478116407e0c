#include "ops/support/row_update.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/strided_copy.h"
#include "core/summation.h"
#include "ops/support/element_types.h"
#include "ops/support/long_row_sum.h"
#include "ops/support/scalar_math.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

using RowFunction = void (*)(const RowUpdate::Batch&);

constexpr int64_t kBatchRows = 256;

// A row lies anywhere, so touching it starts with a cache miss.
constexpr double kNanosecondsPerRow = 4;
// Each thread reads every index, which pays only if the rows are most of the work.
constexpr int64_t kMinRowBytesForThreads = 128;

struct Over {
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      if (y == 0) return x;
      if (std::is_signed_v<T> && y == T(-1)) return Negate{}(x);
    }
    return x / y;
  }
};

struct Replace {
  template <typename T>
  T operator()(const T& /*x*/, const T& y) const {
    return y;
  }
};

template <typename Combine, typename T>
void CombineRows(const RowUpdate::Batch& given) {
  const auto [target, source, width, count, target_rows, source_rows] = given;
  const auto combine = [](T& x, const T& y) {
    if constexpr (kIs16BitFloat<T>) {
      x = T(Combine{}(x.Widened(), y.Widened()));
    } else {
      x = Combine{}(x, y);
    }
  };
  for (int64_t i = 0; width == 1 && i < count; ++i)
    combine(static_cast<T*>(target)[target_rows[i]], static_cast<const T*>(source)[source_rows[i]]);
  for (int64_t i = 0; width > 1 && i < count; ++i) {
    T* __restrict to = static_cast<T*>(target) + target_rows[i] * width;
    const T* from = static_cast<const T*>(source) + source_rows[i] * width;
    for (int64_t column = 0; column < width; ++column) combine(to[column], from[column]);
  }
}

template <typename Combine, typename... Types>
RowFunction FindCombineRows(TypeList<Types...> types, DType dtype) {
  RowFunction found = nullptr;
  VisitType(types, dtype, [&]<typename T>(const T&) { found = CombineRows<Combine, T>; });
  return found;
}

RowFunction FindRowFunction(Update update, DType dtype) {
  constexpr auto kArithmetic = kNumbers | kNarrowFloats;
  constexpr auto kOrdered = kReals | kNarrowFloats | kBools;
  switch (update) {
    case Update::kAssign:
      if (ElementSize(dtype) == 0) return nullptr;
      return VisitStorageType(
          dtype, []<typename T>(const T&) -> RowFunction { return CombineRows<Replace, T>; });
    case Update::kAdd:
      if (dtype == DType::kBool) return CombineRows<Larger, bool>;
      if (dtype == DType::kString) return CombineRows<std::plus<>, std::string>;
      return FindCombineRows<Plus>(kArithmetic, dtype);
    case Update::kSub:
      return FindCombineRows<Minus>(kArithmetic, dtype);
    case Update::kMul:
      return FindCombineRows<Times>(kArithmetic, dtype);
    case Update::kDiv:
      return FindCombineRows<Over>(kArithmetic, dtype);
    case Update::kMin:
      return FindCombineRows<Smaller>(kOrdered, dtype);
    case Update::kMax:
      return FindCombineRows<Larger>(kOrdered, dtype);
  }
  return nullptr;
}

// Tells which rows may get a long sum. Rows share counters, since there may be far more of them
// than of terms.
class TermCounts {
 public:
  explicit TermCounts(DimSpan rows) {
    if (!kPlainSum.IsLong(std::ssize(rows))) return;
    const auto counters = std::bit_ceil(rows.size() / kPlainSum.block);
    shift_ = std::countl_zero(counters) + 1;
    counts_.resize(counters);
    int64_t* const counts = counts_.data();
    for (const int64_t row : rows) counts[CounterOf(row)] += row >= 0 ? 1 : 0;
    if (!kPlainSum.IsLong(std::ranges::max(counts_))) counts_.clear();
  }

  bool has_long() const { return !counts_.empty(); }
  bool MayBeLong(int64_t row) const { return kPlainSum.IsLong(counts_[CounterOf(row)]); }

 private:
  // Fibonacci hashing.
  size_t CounterOf(int64_t row) const {
    return static_cast<uint64_t>(row) * 0x9e3779b97f4a7c15 >> shift_;
  }

  absl::InlinedVector<int64_t, 256> counts_;
  int shift_ = 0;
};

// Gives every element of a small target a float64 total, which spares finding the long sums.
void ScatterInFloat64(Tensor& target, const float* terms, int64_t step, DimSpan places,
                      double sign) {
  const absl::Span<const float> start = target.values<float>();
  std::vector<double> totals(start.begin(), start.end());
  ForEachSlice(0, std::ssize(places), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (static_cast<uint64_t>(places[i]) < totals.size())
        totals[places[i]] += sign * terms[i * step];
    }
  });
  std::ranges::copy(totals, target.mutable_data<float>());
}

}  // namespace

absl::StatusOr<RowUpdate> RowUpdate::Of(Update update, DType dtype, int64_t width) {
  RowUpdate result;
  result.function_ = FindRowFunction(update, dtype);
  if (result.function_ == nullptr) return NoKernelFor(dtype);
  result.width_ = width;
  result.row_bytes_ = Product({width, BytesOf(dtype)});
  if (LongRowSum::Helps(dtype) && (update == Update::kAdd || update == Update::kSub)) {
    result.sign_ = update == Update::kAdd ? 1 : -1;
  }
  return result;
}

void RowUpdate::Merge(Tensor& target, int64_t target_row, const Tensor& source,
                      DimSpan source_rows) const {
  Poller poller;
  const int64_t total = std::ssize(source_rows);
  if (sign_ == 0 || !kPlainSum.IsLong(total)) {
    int64_t target_rows[kBatchRows];
    std::fill_n(target_rows, std::min(kBatchRows, total), target_row);
    for (int64_t first = 0; first < total;
         first += kBatchRows, poller.Advance(kBatchRows * width_)) {
      function_({target.mutable_raw(), source.raw(), width_, std::min(kBatchRows, total - first),
                 target_rows, &source_rows[first]});
    }
    return;
  }
  LongRowSum sum(target.dtype(), target.mutable_raw() + target_row * row_bytes_, width_);
  for (const int64_t row : source_rows) {
    poller.Advance(width_);
    sum.Add(source.raw() + row * row_bytes_, sign_);
  }
  sum.Store();
}

void RowUpdate::Scatter(Tensor& target, const Tensor& source, DimSpan target_rows,
                        ThreadPool& pool) const {
  if (target.size() == 0) return;
  const int64_t total = std::ssize(target_rows);
  const int64_t source_step = source.size() == width_ ? 0 : 1;
  const int64_t shares = row_bytes_ < kMinRowBytesForThreads ? 1 : pool.threads();
  const int64_t share_rows = CeilDiv(target.size() / width_, shares);
  const double share_cost = cost() * static_cast<double>(total) / static_cast<double>(shares);
  const TermCounts terms(sign_ != 0 ? target_rows : DimSpan());
  if (terms.has_long() && width_ == 1 && target.dtype() == DType::kFloat32 &&
      target.size() <= 4 * total)
    return ScatterInFloat64(target, source.data<float>(), source_step, target_rows, sign_);
  pool.ParallelFor(shares, share_cost, [&](int64_t begin, int64_t end) {
    const auto is_own = [lowest = static_cast<uint64_t>(begin * share_rows),
                         rows = static_cast<uint64_t>((end - begin) * share_rows)](int64_t row) {
      return row - lowest < rows;
    };
    absl::flat_hash_map<int64_t, LongRowSum> long_sums;
    Poller poller;
    for (int64_t first = 0; first < total;
         first += kBatchRows, poller.Advance(kBatchRows * width_)) {
      int64_t to[kBatchRows];
      int64_t from[kBatchRows];
      int64_t count = 0;
      const int64_t* const rows = target_rows.data();
      for (int64_t i = first, last = std::min(first + kBatchRows, total), step = source_step;
           i < last; ++i) {
        const int64_t row = to[count] = rows[i];
        from[count] = i * step;
        count += is_own(row) ? 1 : 0;
      }
      if (terms.has_long()) {
        const int64_t own = std::exchange(count, 0);
        for (int64_t i = 0; i < own; ++i) {
          if (terms.MayBeLong(to[i])) {
            long_sums
                .try_emplace(to[i], target.dtype(), target.mutable_raw() + to[i] * row_bytes_,
                             width_)
                .first->second.Add(source.raw() + from[i] * row_bytes_, sign_);
          } else {
            to[count] = to[i];
            from[count++] = from[i];
          }
        }
      }
      function_({target.mutable_raw(), source.raw(), width_, count, to, from});
    }
    for (const auto& [row, sum] : long_sums) sum.Store();
  });
}

double RowUpdate::cost() const {
  return kNanosecondsPerRow + kCopyNanosecondsPerByte * static_cast<double>(row_bytes_);
}

absl::Status CheckDivisors(const Tensor& divisors) {
  bool has_zero = false;
  VisitType(kIntegers, divisors.dtype(), [&]<typename T>(T zero) {
    has_zero = std::find(divisors.data<T>(), divisors.data<T>() + divisors.size(), zero) !=
               divisors.data<T>() + divisors.size();
  });
  return has_zero ? InvalidArgument("integer division by zero") : absl::OkStatus();
}

}  // namespace planish
