#include "ops/linalg/householder.h"

#include <Eigen/Householder>
#include <algorithm>

namespace planish::linalg {
namespace {

using Eigen::numext::conj;

// So many reflections are applied by one pair of products.
constexpr int64_t kBlock = 24;

}  // namespace

template <typename T>
T Reflections<T>::Choose(int64_t k, const Eigen::Ref<const Vector<T>>& adjoint) {
  typename Vector<T>::RealScalar pivot = 0;
  auto tail = adjoints_.row(k).tail(adjoint.size() - 1);
  adjoint.makeHouseholder(tail, factors_[k], pivot);
  factors_[k] = conj(factors_[k]);
  adjoints_(k, k) = 1;
  return pivot;
}

template <typename T>
void Reflections<T>::ApplyToAdjoints(int64_t k, Block<T> rows) const {
  if (factors_[k] == T(0)) return;
  for (int64_t i = 0; i < rows.rows(); ++i)
    rows.row(i) -= conj(factors_[k]) * adjoint(k).dot(rows.row(i)) * adjoint(k);
}

// Each reflection subtracts a multiple of its v, which depends on the earlier multiples through the
// products of the v. That is a triangular system.
template <typename T>
void Reflections<T>::Apply(int64_t first, int64_t count, bool undoes, const Block<T>& columns,
                           ThreadPool& pool) const {
  if (columns.size() == 0) return;
  const ConstBlock<T> adjoints = adjoints_.block(first, first, count, columns.rows());
  const Matrix<T> vectors = Dense<T>::Adjoint(adjoints);
  Matrix<T> scaled = adjoints;
  for (int64_t i = 0; i < count; ++i)
    scaled.row(i) *= undoes ? conj(factors_[first + i]) : factors_[first + i];
  Matrix<T> multiples = Dense<T>::Product(scaled, columns, pool);
  Dense<T>::Solve(Dense<T>::Product(scaled, vectors, pool),
                  undoes ? Triangle::kUnitUpper : Triangle::kUnitLower, multiples, pool);
  Dense<T>::SubtractProduct(columns, vectors, multiples, pool);
}

template <typename T>
Matrix<T> Reflections<T>::Undoing(int64_t width, ThreadPool& pool) const {
  Matrix<T> result = Matrix<T>::Identity(adjoints_.cols(), width);
  for (int64_t first = RoundUp(factors_.size(), kBlock) - kBlock; first >= 0; first -= kBlock) {
    Apply(first, std::min(kBlock, factors_.size() - first), /*undoes=*/true,
          result.bottomRightCorner(result.rows() - first, width - first), pool);
  }
  return result;
}

template <typename T>
QrFactors<T> QrFactors<T>::Of(Matrix<T> matrix, int64_t width, ThreadPool& pool) {
  const int64_t steps = std::min(matrix.rows(), matrix.cols());
  Reflections<T> reflections(steps, matrix.rows());
  for (int64_t first = 0; first < steps; first += kBlock) {
    const int64_t count = std::min(kBlock, steps - first);
    const int64_t height = matrix.rows() - first;
    Matrix<T> panel = Dense<T>::Adjoint(matrix.block(first, first, height, count));
    for (int64_t k = 0; k < count; ++k) {
      panel(k, k) = reflections.Choose(first + k, panel.row(k).tail(height - k));
      reflections.ApplyToAdjoints(first + k, panel.bottomRightCorner(count - k - 1, height - k));
    }
    Dense<T>::CopyAdjoint(panel.leftCols(count), matrix.block(first, first, count, count));
    reflections.Apply(first, count, /*undoes=*/false,
                      matrix.bottomRightCorner(height, matrix.cols() - first - count), pool);
  }
  return {reflections.Undoing(width, pool),
          matrix.topRows(width).template triangularView<Eigen::Upper>()};
}

template class Reflections<float>;
template class Reflections<double>;
template class Reflections<Complex>;
template struct QrFactors<float>;
template struct QrFactors<double>;
template struct QrFactors<Complex>;

}  // namespace planish::linalg
