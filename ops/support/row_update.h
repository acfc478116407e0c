// Merges rows of one tensor into rows of another: the inner loop of scatters and segment sums.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/tensor.h"
#include "core/thread_pool.h"

namespace planish {

// What becomes of the target's element. kAdd also joins strings, and is "or" for bools. kDiv leaves
// an integer alone if the divisor is zero: see CheckDivisors.
enum class Update { kAssign, kAdd, kSub, kMul, kDiv, kMin, kMax };

// Stands for a row that is left out.
inline constexpr int64_t kNoRow = -1;

// Sees both tensors as rows of `width` elements. 16-bit floats are rounded after every update,
// unless Merge or Scatter finds a sum long enough to keep in float64.
class RowUpdate {
 public:
  static absl::StatusOr<RowUpdate> Of(Update update, DType dtype, int64_t width);

  void operator()(Tensor& target, int64_t target_row, const Tensor& source,
                  int64_t source_row) const {
    function_({target.mutable_raw(), source.raw(), width_, 1, &target_row, &source_row});
  }

  // Merges those rows of `source` into one row.
  void Merge(Tensor& target, int64_t target_row, const Tensor& source, DimSpan source_rows) const;

  // Merges row i of `source`, or else its only row, into row `target_rows[i]`, unless that is
  // negative. Rows that meet do so in order, whatever the number of threads.
  void Scatter(Tensor& target, const Tensor& source, DimSpan target_rows, ThreadPool& pool) const;

  // Rough nanoseconds a row.
  double cost() const;

  // What one call of the typed loop merges, in order.
  struct Batch {
    void* target;
    const void* source;
    int64_t width, count;
    const int64_t* target_rows;
    const int64_t* source_rows;
  };

 private:
  void (*function_)(const Batch&) = nullptr;
  int64_t width_ = 0;
  int64_t row_bytes_ = 0;
  // 1 or -1 for a sum that can drift, and otherwise 0.
  double sign_ = 0;
};

// Fails if the tensor holds integers and one is zero.
absl::Status CheckDivisors(const Tensor& divisors);

}  // namespace planish
