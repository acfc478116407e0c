// Singular values and vectors, for double and Complex.
#pragma once

#include "absl/status/statusor.h"
#include "ops/linalg/dense.h"

namespace planish::linalg {

enum class SingularVectors { kNone, kThin, kFull };

template <typename T>
struct SvdFactors {
  // All is NaN unless the matrix is finite.
  static absl::StatusOr<SvdFactors> Of(const Matrix<T>& matrix, SingularVectors vectors,
                                       ThreadPool& pool);

  Vector<double> s;
  Matrix<T> u;
  Matrix<T> v;
};

}  // namespace planish::linalg
