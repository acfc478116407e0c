// LU and Cholesky's factorization, in place. Each halves the matrix until little is left.
#pragma once

#include "absl/container/fixed_array.h"
#include "ops/linalg/dense.h"

namespace planish::linalg {

// With partial pivoting. L has a unit diagonal, which is not stored. A zero pivot stays in U.
template <typename T>
class Lu {
 public:
  Lu(const Block<T>& square, ThreadPool& pool);

  bool IsSingular() const { return (factors_.diagonal().array() == T(0)).any(); }
  bool IsOddPermutation() const { return is_odd_; }
  // For each row of the factors, the row of the matrix.
  DimSpan origins() const { return origins_; }
  // `x` holds the right-hand sides, with their rows in the order of the origins.
  void Solve(const Block<T>& x) const;

 private:
  // Those columns, from their diagonal down.
  void Factor(int64_t first, int64_t count);
  void FactorPanel(int64_t first, int64_t count);

  Block<T> factors_;
  ThreadPool& pool_;
  absl::FixedArray<int64_t> origins_;
  bool is_odd_ = false;
};

// Reads the upper triangle of a Hermitian matrix, and leaves L below the diagonal and its adjoint
// above. Returns whether the matrix is positive definite.
template <typename T>
bool FactorCholesky(Block<T> square, ThreadPool& pool);

}  // namespace planish::linalg
