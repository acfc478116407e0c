// Elements of every numeric type, through one type that holds them all exactly.
#pragma once

#include <complex>
#include <cstdint>

#include "core/tensor.h"

namespace planish {

using Number = std::complex<long double>;

// The tensor must be of plain data.
Number NumberAt(const Tensor& tensor, int64_t index);

}  // namespace planish
