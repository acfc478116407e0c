#include "ops/linalg/triangular_factors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#pragma clang fp contract(on)

namespace planish::linalg {
namespace {

constexpr int64_t kPanelColumns = 16;
// The update of a Hermitian matrix stops at its diagonal, in steps of this many columns.
constexpr int64_t kStairColumns = 64;

int64_t FirstHalf(int64_t count) { return RoundUp(count / 2, kPanelColumns); }

template <typename T>
bool FactorSmallCholesky(Block<T> square) {
  const int64_t side = square.rows();
  for (int64_t k = 0; k < side; ++k) {
    T* row = &square(k, 0);
    if (std::real(row[k]) <= 0) return false;
    const auto root = std::sqrt(std::real(row[k]));
    row[k] = root;
    for (int64_t i = k + 1; i < side; ++i) row[i] /= root;
    for (int64_t i = k + 1; i < side; ++i) {
      const T factor = square(i, k) = Eigen::numext::conj(row[i]);
      for (int64_t j = i; j < side; ++j) square(i, j) -= factor * row[j];
    }
  }
  return true;
}

}  // namespace

template <typename T>
Lu<T>::Lu(const Block<T>& square, ThreadPool& pool)
    : factors_(square), pool_(pool), origins_(square.rows()) {
  std::iota(origins_.begin(), origins_.end(), 0);
  Factor(0, square.cols());
}

template <typename T>
void Lu<T>::Solve(const Block<T>& x) const {
  Dense<T>::Solve(factors_, Triangle::kUnitLower, x, pool_);
  Dense<T>::Solve(factors_, Triangle::kUpper, x, pool_);
}

template <typename T>
void Lu<T>::Factor(int64_t first, int64_t count) {
  if (count <= kPanelColumns) return FactorPanel(first, count);
  const int64_t half = FirstHalf(count);
  const int64_t middle = first + half;
  const int64_t below = factors_.rows() - middle;
  Factor(first, half);
  const Block<T> upper = factors_.block(first, middle, half, count - half);
  Dense<T>::Solve(factors_.block(first, first, half, half), Triangle::kUnitLower, upper, pool_);
  Dense<T>::SubtractProduct(factors_.block(middle, middle, below, count - half),
                            factors_.block(middle, first, below, half), upper, pool_);
  Factor(middle, count - half);
}

// On the adjoint, whose rows are the long columns.
template <typename T>
void Lu<T>::FactorPanel(int64_t first, int64_t count) {
  Poll();
  const int64_t height = factors_.rows() - first;
  const Block<T> panel = factors_.block(first, first, height, count);
  absl::FixedArray<T> storage(height * count);
  Eigen::Map<Matrix<T>> columns(storage.data(), count, height);
  Dense<T>::CopyAdjoint(panel, columns);
  for (int64_t k = 0; k < count; ++k) {
    T* column = &columns(k, 0);
    int64_t pivot = k;
    auto largest = std::abs(column[k]);
    for (int64_t i = k + 1; i < height; ++i) {
      if (const auto size = std::abs(column[i]); size > largest) [[unlikely]]
        std::tie(pivot, largest) = std::pair(i, size);
    }
    if (pivot != k) {
      columns.col(k).swap(columns.col(pivot));
      factors_.row(first + k).swap(factors_.row(first + pivot));
      std::swap(origins_[first + k], origins_[first + pivot]);
      is_odd_ = !is_odd_;
    }
    const T divisor = column[k] == T(0) ? T(1) : column[k];
    for (int64_t i = k + 1; i < height; ++i) column[i] /= divisor;
    for (int64_t j = k + 1; j < count; ++j) {
      T* __restrict later = &columns(j, 0);
      const T factor = later[k];
      for (int64_t i = k + 1; i < height; ++i) later[i] -= factor * column[i];
    }
  }
  Dense<T>::CopyAdjoint(columns, panel);
}

template <typename T>
bool FactorCholesky(Block<T> square, ThreadPool& pool) {
  if (square.rows() <= kPanelColumns) return FactorSmallCholesky(square);
  const int64_t half = FirstHalf(square.rows());
  const int64_t rest = square.rows() - half;
  if (!FactorCholesky<T>(square.topLeftCorner(half, half), pool)) return false;
  const Block<T> upper = square.topRightCorner(half, rest);
  const Block<T> lower = square.bottomLeftCorner(rest, half);
  Dense<T>::Solve(square.topLeftCorner(half, half), Triangle::kLower, upper, pool);
  Dense<T>::CopyAdjoint(upper, lower);
  for (int64_t left = 0; left < rest; left += kStairColumns) {
    const int64_t width = std::min(kStairColumns, rest - left);
    Dense<T>::SubtractProduct(square.block(half, half + left, left + width, width),
                              lower.topRows(left + width), upper.middleCols(left, width), pool);
  }
  return FactorCholesky<T>(square.bottomRightCorner(rest, rest), pool);
}

template class Lu<float>;
template class Lu<double>;
template class Lu<Complex>;
template bool FactorCholesky(Block<float>, ThreadPool&);
template bool FactorCholesky(Block<double>, ThreadPool&);
template bool FactorCholesky(Block<Complex>, ThreadPool&);

}  // namespace planish::linalg
