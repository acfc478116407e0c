// Golub and Kahan's method: reflections leave two diagonals, and rotations then clear the upper.

#include "ops/linalg/svd.h"

#include <Eigen/SVD>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/linalg/householder.h"

#pragma clang fp contract(on)

namespace planish::linalg {
namespace {

// Up to this side TensorFlow takes Jacobi's method. So do we, for the same signs.
constexpr int64_t kMaxSideForJacobi = 15;
constexpr int64_t kMaxSweepsPerValue = 75;

// It turns (f, g) into (length, 0).
struct Rotation {
  Rotation(double f, double g)
      : length(std::sqrt(f * f + g * g)),
        cosine(length > 0 ? f / length : 1),
        sine(length > 0 ? g / length : 0) {}

  double length, cosine, sine;
};

// Rotations of pairs of rows. Many are collected, and then applied to a few columns at a time,
// which stay in the cache.
class RowRotator {
 public:
  template <typename T>
  RowRotator(Matrix<T>& matrix, ThreadPool& pool)
      : data_(reinterpret_cast<double*>(matrix.data())),
        width_(matrix.cols() * (Eigen::NumTraits<T>::IsComplex ? 2 : 1)),
        pool_(pool) {}

  void Add(int64_t a, int64_t b, const Rotation& rotation) {
    if (width_ > 0) steps_.push_back({a * width_, b * width_, rotation.cosine, rotation.sine});
    if (steps_.size() == kMaxSteps) Flush();
  }

  void Flush() {
    if (steps_.empty()) return;
    pool_.ParallelFor(CeilDiv(width_, kColumns), 3.0 * static_cast<double>(steps_.size()),
                      [&](int64_t begin, int64_t end) {
                        Rotate<kColumns>(begin * kColumns, std::min(end * kColumns, width_));
                      });
    steps_.clear();
  }

 private:
  static constexpr size_t kMaxSteps = 4096;
  static constexpr int64_t kColumns = 16;

  struct Step {
    int64_t a, b;
    double cosine, sine;
  };

  template <int64_t kRun>
  void Rotate(int64_t column, int64_t end) const {
    using Run [[gnu::vector_size(kRun * sizeof(double)), gnu::aligned(alignof(double))]] = double;
    for (; column + kRun <= end; column += kRun) {
      const auto at = [data = data_ + column](int64_t start) {
        return reinterpret_cast<Run*>(data + start);
      };
      // A step's second row is mostly the next one's first, and so stays in registers.
      int64_t held = steps_.front().a;
      Run x = *at(held);
      for (const auto [a, b, cosine, sine] : steps_) {
        if (a != held) [[unlikely]] {
          *at(held) = x;
          x = *at(a);
        }
        const Run y = *at(held = b);
        *at(a) = cosine * x + sine * y;
        x = cosine * y - sine * x;
      }
      *at(held) = x;
    }
    if constexpr (kRun > 1) Rotate<kRun / 4>(column, end);
  }

  double* data_;
  int64_t width_;
  ThreadPool& pool_;
  std::vector<Step> steps_;
};

struct Bidiagonal {
  // Returns whether it converged. The rotators hold the singular vectors as rows.
  bool Diagonalize(RowRotator& left, RowRotator& right) {
    const double negligible =
        std::numeric_limits<double>::epsilon() * (d.cwiseAbs() + e.cwiseAbs()).maxCoeff();
    const auto is_zero = [&](double x) { return std::abs(x) <= negligible; };
    for (int64_t last = d.size() - 1, sweeps = 0; last > 0;) {
      int64_t first = last;
      while (first > 0 && !is_zero(e[first - 1])) --first;
      if (first > 0) e[first - 1] = 0;
      if (first == last) {
        --last;
        continue;
      }
      if (++sweeps > kMaxSweepsPerValue * d.size()) return false;
      Poll();
      const int64_t zero = std::find_if(&d[first], &d[last], is_zero) - d.data();
      zero < last ? ClearRow(zero, last, left) : Sweep(first, last, left, right);
    }
    left.Flush();
    right.Flush();
    return true;
  }

  // A row whose diagonal is zero splits the matrix, once its other element is chased out.
  void ClearRow(int64_t row, int64_t last, RowRotator& left) {
    d[row] = 0;
    double bulge = std::exchange(e[row], 0);
    for (int64_t i = row + 1; i <= last; ++i) {
      const Rotation rotation(d[i], bulge);
      d[i] = rotation.length;
      bulge = -rotation.sine * e[i];
      e[i] *= rotation.cosine;
      left.Add(i, row, rotation);
    }
  }

  // One implicit QR step, with Wilkinson's shift.
  void Sweep(int64_t first, int64_t last, RowRotator& left, RowRotator& right) {
    const double corner = d[last];
    const double gap =
        ((d[last - 1] + corner) * (d[last - 1] - corner) + e[last - 1] * e[last - 1]) / 2;
    const double coupling = std::pow(corner * e[last - 1], 2);
    const double shift =
        coupling == 0 ? 0 : coupling / (gap + std::copysign(std::sqrt(gap * gap + coupling), gap));
    double f = (d[first] + corner) * (d[first] - corner) + shift;
    double bulge = d[first] * e[first];
    const auto turn = [](const Rotation& by, double& x, double& y) {
      std::tie(x, y) = std::pair(by.cosine * x + by.sine * y, by.cosine * y - by.sine * x);
    };
    for (int64_t i = first; i < last; ++i) {
      const Rotation of_columns(f, bulge);
      if (i > first) e[i - 1] = of_columns.length;
      turn(of_columns, d[i], e[i]);
      turn(of_columns, bulge = 0, d[i + 1]);
      right.Add(i, i + 1, of_columns);

      const Rotation of_rows(d[i], bulge);
      d[i] = of_rows.length;
      turn(of_rows, e[i], d[i + 1]);
      turn(of_rows, bulge = 0, e[i + 1]);
      f = e[i];
      left.Add(i, i + 1, of_rows);
    }
  }

  // The diagonal, and the one above it, which ends in a zero.
  Vector<double> d, e;
};

template <typename T>
absl::StatusOr<SvdFactors<T>> OfSquare(Matrix<T> matrix, bool wants_vectors, ThreadPool& pool) {
  const int64_t side = matrix.rows();
  if (side <= kMaxSideForJacobi) {
    const Eigen::JacobiSVD<Matrix<T>, Eigen::NoQRPreconditioner> svd(
        matrix, wants_vectors ? Eigen::ComputeFullU | Eigen::ComputeFullV : 0);
    if (!wants_vectors) return SvdFactors<T>{svd.singularValues()};
    return SvdFactors<T>{svd.singularValues(), svd.matrixU(), svd.matrixV()};
  }

  Bidiagonal bidiagonal{Vector<double>(side), Vector<double>::Zero(side)};
  Reflections<T> of_columns(side, side);
  Reflections<T> of_rows(side - 1, side - 1);
  for (int64_t k = 0; k < side; ++k) {
    Poll();
    const int64_t rest = side - k - 1;
    bidiagonal.d[k] = std::real(of_columns.Choose(k, matrix.col(k).tail(rest + 1).adjoint()));
    if (rest == 0) break;
    Block<T> remaining = matrix.bottomRightCorner(rest + 1, rest);
    const auto adjoint = of_columns.adjoint(k);
    Vector<T> multiples = Vector<T>::Zero(rest);
    for (int64_t i = 0; i <= rest; ++i)
      multiples += of_columns.factor(k) * adjoint[i] * remaining.row(i);
    // Both reflections meet each row while it is in the cache.
    for (int64_t i = 0; i <= rest; ++i) {
      remaining.row(i) -= Eigen::numext::conj(adjoint[i]) * multiples;
      if (i == 0) bidiagonal.e[k] = std::real(of_rows.Choose(k, remaining.row(0)));
      if (i > 0) of_rows.ApplyToAdjoints(k, remaining.row(i));
    }
  }

  Matrix<T> u_rows;
  Matrix<T> v_rows;
  if (wants_vectors) {
    u_rows = Dense<T>::Adjoint(of_columns.Undoing(side, pool));
    v_rows = Matrix<T>::Identity(side, side);
    Dense<T>::CopyAdjoint(of_rows.Undoing(side - 1, pool),
                          v_rows.bottomRightCorner(side - 1, side - 1));
  }
  RowRotator left(u_rows, pool);
  RowRotator right(v_rows, pool);
  if (!bidiagonal.Diagonalize(left, right))
    return InvalidArgument("the singular values did not converge");

  std::vector<int64_t> order(side);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return -std::abs(bidiagonal.d[i]); });
  SvdFactors<T> factors{bidiagonal.d(order).cwiseAbs()};
  if (!wants_vectors) return factors;
  for (int64_t i = 0; i < side; ++i) v_rows.row(i) *= std::copysign(1.0, bidiagonal.d[i]);
  factors.u = Dense<T>::Adjoint(u_rows(order, Eigen::all));
  factors.v = Dense<T>::Adjoint(v_rows(order, Eigen::all));
  return factors;
}

}  // namespace

// A matrix that is not square is first made so by QR.
template <typename T>
absl::StatusOr<SvdFactors<T>> SvdFactors<T>::Of(const Matrix<T>& matrix, SingularVectors vectors,
                                                ThreadPool& pool) {
  const int64_t side = matrix.cols();
  if (matrix.rows() < side) {
    ASSIGN_OR_RETURN(SvdFactors factors, Of(Dense<T>::Adjoint(matrix), vectors, pool));
    std::swap(factors.u, factors.v);
    return factors;
  }
  const int64_t width = vectors == SingularVectors::kFull ? matrix.rows() : side;
  if (side == 0) return SvdFactors{.u = Matrix<T>::Identity(matrix.rows(), width)};
  if (!matrix.allFinite()) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    return SvdFactors{Vector<double>::Constant(side, kNan),
                      Matrix<T>::Constant(matrix.rows(), width, kNan),
                      Matrix<T>::Constant(side, side, kNan)};
  }
  // With the largest element near 1, no square overflows.
  const double scale =
      std::exp2(std::clamp(std::logb(matrix.cwiseAbs().maxCoeff()), -1000.0, 1000.0));
  QrFactors<T> qr{.r = matrix * (1 / scale)};
  if (matrix.rows() > side) qr = QrFactors<T>::Of(std::move(qr.r), width, pool);
  ASSIGN_OR_RETURN(SvdFactors factors,
                   OfSquare<T>(qr.r.topRows(side), vectors != SingularVectors::kNone, pool));
  factors.s *= scale;
  if (matrix.rows() > side && vectors != SingularVectors::kNone) {
    qr.q.leftCols(side) = Dense<T>::Product(qr.q.leftCols(side), factors.u, pool);
    factors.u = std::move(qr.q);
  }
  return factors;
}

template struct SvdFactors<double>;
template struct SvdFactors<Complex>;

}  // namespace planish::linalg
