// How far one result is from another.
#pragma once

#include <string>

#include "core/tensor.h"

namespace planish {

struct Difference {
  // Any NaN counts as any other: no hardware promises its sign or payload.
  bool has_same_bits = true;
  // The largest error, as a share of the largest finite magnitude that is expected. Infinite if
  // types, integers, strings, infinities or the places of NaNs differ.
  double relative = 0;
  // The index of the element with that error. Negative if the types differ.
  int64_t index = 0;
};

Difference Compare(const Tensor& expected, const Tensor& actual);

// "element [0,3] is 2.5, not 2"
std::string Describe(const Difference& difference, const Tensor& expected, const Tensor& actual);

// "[0,3]", for the element at that place in row-major order.
std::string FormatIndex(const Shape& shape, int64_t index);

}  // namespace planish
