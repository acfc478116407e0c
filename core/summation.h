// How long sums keep their digits, in kernels and compiled code alike.
//
// A running float32 total loses about one rounding error a term, and stops growing at 2^24. So a
// long sum is taken in blocks, whose totals are added up in float64.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace planish {

struct Summation {
  bool IsLong(int64_t terms) const { return terms > 4 * block; }

  // The terms that one running total takes in.
  int64_t block;
};

inline constexpr Summation kPlainSum = {128};
// A tile's totals fill the registers, so putting them aside costs more.
inline constexpr Summation kMatMulSum = {512};

// The type in which the blocks' totals are added up.
template <typename T>
using WideSum = std::conditional_t<
    std::is_same_v<T, float>, double,
    std::conditional_t<std::is_same_v<T, std::complex<float>>, std::complex<double>, T>>;

}  // namespace planish
