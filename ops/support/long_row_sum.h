// The float64 total of a row that takes in too many terms for its own type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/dtype.h"

namespace planish {

class LongRowSum {
 public:
  // Whether the type's own sums drift.
  static bool Helps(DType dtype);

  // Starts from the `width` elements at `row`, where Store puts the total.
  LongRowSum(DType dtype, std::byte* row, int64_t width);

  // `sign` is 1 or -1.
  void Add(const std::byte* terms, double sign) { add_(totals_, terms, sign); }
  void Store() const { store_(totals_, row_); }

 private:
  std::byte* row_;
  // One total for each real element, and two for a complex one.
  std::vector<double> totals_;
  void (*add_)(std::vector<double>& totals, const std::byte* terms, double sign) = nullptr;
  void (*store_)(const std::vector<double>& totals, std::byte* row) = nullptr;
};

}  // namespace planish
