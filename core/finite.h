// For rewrites and lowerings that multiply weights by zeros which the op itself never would.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/tensor.h"

namespace planish {

// False for any dtype but float32 and float64.
inline bool AreFiniteFloats(const Tensor& tensor) {
  bool is_finite = false;
  VisitType(TypeList<float, double>{}, tensor.dtype(), [&]<typename T>(T) {
    is_finite = std::ranges::all_of(tensor.values<T>(), [](T x) { return std::isfinite(x); });
  });
  return is_finite;
}

}  // namespace planish
