#include "ops/support/long_row_sum.h"

#include <algorithm>

#include "ops/support/element_types.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

template <typename T>
void AddTerms(std::vector<double>& totals, const std::byte* terms, double sign) {
  const T* term = reinterpret_cast<const T*>(terms);
  for (double& total : totals) {
    if constexpr (kIs16BitFloat<T>) {
      total += sign * term++->Widened();
    } else {
      total += sign * *term++;
    }
  }
}

template <typename T>
void StoreTotals(const std::vector<double>& totals, std::byte* row) {
  std::ranges::transform(totals, reinterpret_cast<T*>(row),
                         [](double total) { return T(static_cast<float>(total)); });
}

}  // namespace

bool LongRowSum::Helps(DType dtype) {
  return dtype == DType::kComplex64 || (IsFloat(dtype) && dtype != DType::kFloat64);
}

LongRowSum::LongRowSum(DType dtype, std::byte* row, int64_t width)
    : row_(row), totals_(IsComplex(dtype) ? 2 * width : width) {
  VisitType(kNarrowFloats | TypeList<float>{}, IsComplex(dtype) ? DType::kFloat32 : dtype,
            [&]<typename T>(T) {
              add_ = AddTerms<T>;
              store_ = StoreTotals<T>;
            });
  Add(row, 1);
}

}  // namespace planish
