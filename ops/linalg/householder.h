// Reflections I - factor v v^H, with the signs of Eigen's and so of TensorFlow's.
#pragma once

#include "ops/linalg/dense.h"

namespace planish::linalg {

// Reflection k leaves the first k coordinates alone. For float, double and Complex.
template <typename T>
class Reflections {
 public:
  Reflections(int64_t count, int64_t length)
      : adjoints_(Matrix<T>::Zero(count, length)), factors_(count) {}

  // Makes reflection k turn a column into a real multiple of its first axis, which it returns.
  // `adjoint` is that column's, from coordinate k on.
  T Choose(int64_t k, const Eigen::Ref<const Vector<T>>& adjoint);
  // v^H from coordinate k on, where it is 1.
  auto adjoint(int64_t k) const { return adjoints_.row(k).tail(adjoints_.cols() - k); }
  T factor(int64_t k) const { return factors_[k]; }

  // Reflects the columns whose adjoints are these rows, from coordinate k on.
  void ApplyToAdjoints(int64_t k, Block<T> rows) const;
  // Applies several in turn to columns, which start at coordinate `first`. Or it undoes that.
  void Apply(int64_t first, int64_t count, bool undoes, const Block<T>& columns,
             ThreadPool& pool) const;
  // The first columns of the matrix that undoes them all.
  Matrix<T> Undoing(int64_t width, ThreadPool& pool) const;

 private:
  Matrix<T> adjoints_;
  Vector<T> factors_;
};

template <typename T>
struct QrFactors {
  // Q gets `width` columns.
  static QrFactors Of(Matrix<T> matrix, int64_t width, ThreadPool& pool);

  Matrix<T> q;
  Matrix<T> r;
};

}  // namespace planish::linalg
