// Row-major matrices, and the two steps that blocked factorizations spend their time in.
#pragma once

#include <Eigen/Core>

#include "ops/linalg/matrix_op.h"

namespace planish::linalg {

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <typename T>
using Vector = Eigen::RowVector<T, Eigen::Dynamic>;
template <typename T>
using Block = Eigen::Ref<Matrix<T>>;
template <typename T>
using ConstBlock = Eigen::Ref<const Matrix<T>>;

template <typename T>
Eigen::Map<const Matrix<T>> InputOf(const Problem& problem, int input) {
  const auto& [data, rows, columns] = problem.inputs[input];
  return {static_cast<const T*>(data), rows, columns};
}

template <typename T>
Eigen::Map<Matrix<T>> OutputOf(const Problem& problem, int output, int64_t rows, int64_t columns) {
  return {static_cast<T*>(problem.outputs[output]), rows, columns};
}

template <typename T>
void Store(const Problem& problem, int output, const ConstBlock<T>& matrix) {
  OutputOf<T>(problem, output, matrix.rows(), matrix.cols()) = matrix;
}

enum class Triangle { kLower, kUnitLower, kUpper, kUnitUpper };

// For float, double and Complex. No result depends on the number of threads.
template <typename T>
struct Dense {
  static void CopyAdjoint(const ConstBlock<T>& from, Block<T> to);
  static Matrix<T> Adjoint(const ConstBlock<T>& matrix);

  // c -= a b.
  static void SubtractProduct(Block<T> c, const ConstBlock<T>& a, const ConstBlock<T>& b,
                              ThreadPool& pool);
  static Matrix<T> Product(const ConstBlock<T>& a, const ConstBlock<T>& b, ThreadPool& pool);

  // Replaces x by t^-1 x, where t is that triangle of a square matrix. The rest is not read.
  static void Solve(const ConstBlock<T>& square, Triangle triangle, Block<T> x, ThreadPool& pool);
};

}  // namespace planish::linalg
