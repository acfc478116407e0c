#include "ops/support/row_update.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <type_traits>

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

using RowFunction = void (*)(void*, const void*, int64_t);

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

template <typename T>
void AssignRow(void* target, const void* source, int64_t count) {
  std::copy_n(static_cast<const T*>(source), count, static_cast<T*>(target));
}

template <typename Combine, typename T>
void CombineRow(void* target, const void* source, int64_t count) {
  T* __restrict to = static_cast<T*>(target);
  const T* from = static_cast<const T*>(source);
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (kIs16BitFloat<T>) {
      to[i] = T(Combine{}(to[i].Widened(), from[i].Widened()));
    } else {
      to[i] = Combine{}(to[i], from[i]);
    }
  }
}

template <typename Combine, typename... Types>
RowFunction FindCombineRow(TypeList<Types...> types, DType dtype) {
  RowFunction found = nullptr;
  VisitType(types, dtype, [&]<typename T>(const T&) { found = CombineRow<Combine, T>; });
  return found;
}

RowFunction FindRowFunction(Update update, DType dtype) {
  constexpr auto kArithmetic = kNumbers | kNarrowFloats;
  constexpr auto kOrdered = kReals | kNarrowFloats | kBools;
  switch (update) {
    case Update::kAssign:
      if (ElementSize(dtype) == 0) return nullptr;
      return VisitStorageType(dtype,
                              []<typename T>(const T&) -> RowFunction { return AssignRow<T>; });
    case Update::kAdd:
      if (dtype == DType::kBool) return CombineRow<Larger, bool>;
      if (dtype == DType::kString) return CombineRow<std::plus<>, std::string>;
      return FindCombineRow<Plus>(kArithmetic, dtype);
    case Update::kSub:
      return FindCombineRow<Minus>(kArithmetic, dtype);
    case Update::kMul:
      return FindCombineRow<Times>(kArithmetic, dtype);
    case Update::kDiv:
      return FindCombineRow<Over>(kArithmetic, dtype);
    case Update::kMin:
      return FindCombineRow<Smaller>(kOrdered, dtype);
    case Update::kMax:
      return FindCombineRow<Larger>(kOrdered, dtype);
  }
  return nullptr;
}

// Tells which rows may get a long sum. Rows share counters, since there may be far more of them
// than of terms.
class TermCounts {
 public:
  TermCounts(int64_t count, absl::FunctionRef<int64_t(int64_t)> row_of) {
    if (!kPlainSum.IsLong(count)) return;
    const auto counters = std::bit_ceil(static_cast<uint64_t>(count / kPlainSum.block));
    shift_ = std::countl_zero(counters) + 1;
    counts_.resize(counters);
    for (int64_t i = 0; i < count; ++i) {
      if (const int64_t row = row_of(i); row != kNoRow) ++counts_[CounterOf(row)];
    }
  }

  bool MayBeLong(int64_t row) const {
    return !counts_.empty() && kPlainSum.IsLong(counts_[CounterOf(row)]);
  }

 private:
  // Fibonacci hashing.
  size_t CounterOf(int64_t row) const {
    return static_cast<uint64_t>(row) * 0x9e3779b97f4a7c15 >> shift_;
  }

  absl::InlinedVector<int64_t, 256> counts_;
  int shift_ = 0;
};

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

void RowUpdate::Merge(Tensor& target, int64_t target_row, const Tensor& source, int64_t count,
                      absl::FunctionRef<int64_t(int64_t)> source_row) const {
  Poller poller;
  if (sign_ == 0 || !kPlainSum.IsLong(count)) {
    for (int64_t i = 0; i < count; ++i, poller.Advance(width_))
      (*this)(target, target_row, source, source_row(i));
    return;
  }
  LongRowSum sum(target.dtype(), target.mutable_raw() + target_row * row_bytes_, width_);
  for (int64_t i = 0; i < count; ++i, poller.Advance(width_))
    sum.Add(source.raw() + source_row(i) * row_bytes_, sign_);
  sum.Store();
}

void RowUpdate::Scatter(Tensor& target, const Tensor& source, int64_t count,
                        absl::FunctionRef<int64_t(int64_t)> target_row, ThreadPool& pool) const {
  if (target.size() == 0) return;
  const int64_t source_step = source.size() == width_ ? 0 : 1;
  const int64_t shares = row_bytes_ < kMinRowBytesForThreads ? 1 : pool.threads();
  const int64_t share_rows = CeilDiv(target.size() / width_, shares);
  const double share_cost = cost() * static_cast<double>(count) / static_cast<double>(shares);
  const TermCounts terms(sign_ != 0 ? count : 0, target_row);
  pool.ParallelFor(shares, share_cost, [&](int64_t begin, int64_t end) {
    absl::flat_hash_map<int64_t, LongRowSum> long_sums;
    Poller poller;
    for (int64_t i = 0; i < count; ++i, poller.Advance(width_)) {
      const int64_t row = target_row(i);
      if (row < begin * share_rows || row >= end * share_rows) continue;
      if (terms.MayBeLong(row)) {
        long_sums.try_emplace(row, target.dtype(), target.mutable_raw() + row * row_bytes_, width_)
            .first->second.Add(source.raw() + i * source_step * row_bytes_, sign_);
      } else {
        (*this)(target, row, source, i* source_step);
      }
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
