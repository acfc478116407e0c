// Elements of every numeric type, through one type that holds them all exactly.
#pragma once

#include <complex>
#include <cstdint>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish {

using Number = std::complex<long double>;

// The tensor must be of plain data.
Number NumberAt(const Tensor& tensor, int64_t index);

// Converts as TensorFlow's feed_dict does, which drops a fraction, but refuses to drop an imaginary
// part or to wrap an integer around.
absl::StatusOr<Tensor> ConvertFeed(const Tensor& tensor, DType dtype);

}  // namespace planish
