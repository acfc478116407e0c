#include "ops/linalg/dense.h"

#include <algorithm>
#include <type_traits>

#include "ops/support/packed_gemm.h"

#pragma clang fp contract(on)

namespace planish::linalg {
namespace {

// What one task multiplies.
constexpr int64_t kTaskRows = 192;
constexpr int64_t kTaskColumns = 64;
constexpr double kMultiplyCost = 0.015;
// A triangle of this side is solved row by row.
constexpr int64_t kMaxSideToSubstitute = 2 * kGemmTileRows - 1;

// row = (row - factors x rows) / divisor, in runs that stay in registers.
template <int64_t kRun, typename T>
void Eliminate(T* row, const T* factors, int64_t count, const T* rows, int64_t stride,
               int64_t width, T divisor) {
  int64_t column = 0;
  for (; column + kRun <= width; column += kRun) {
    using Run = Eigen::Array<T, kRun, 1>;
    Run sums = Run::Map(row + column);
    for (int64_t i = 0; i < count; ++i) sums -= factors[i] * Run::Map(rows + i * stride + column);
    if (divisor != T(1)) sums /= divisor;
    Run::Map(row + column) = sums;
  }
  if constexpr (kRun > 1) {
    if (column < width)
      Eliminate<kRun / 4>(row + column, factors, count, rows + column, stride, width - column,
                          divisor);
  }
}

template <typename T>
constexpr int64_t kLongestRun = std::is_same_v<T, Complex> ? 4 : 16;

template <typename Real>
void SubtractInTasks(StridedMatrix<Real> c, StridedMatrix<const Real> a,
                     StridedMatrix<const Real> b, int64_t rows, int64_t k, int64_t columns,
                     ThreadPool& pool) {
  const int64_t row_tasks = std::max<int64_t>(rows / kTaskRows, 1);
  const int64_t task_terms = rows / row_tasks * k * std::min(kTaskColumns, columns);
  const double cost = kMultiplyCost * static_cast<double>(task_terms);
  pool.ParallelFor(
      row_tasks * CeilDiv(columns, kTaskColumns), cost, [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          const int64_t top = rows * (task % row_tasks) / row_tasks;
          const int64_t bottom = rows * (task % row_tasks + 1) / row_tasks;
          const int64_t left = task / row_tasks * kTaskColumns;
          PackedGemm<Real>({a.data + top * a.row_stride, a.row_stride, 1},
                           {b.data + left, b.row_stride, 1},
                           {c.data + top * c.row_stride + left, c.row_stride, 1}, bottom - top, k,
                           std::min(kTaskColumns, columns - left), GemmMode::kSubtract);
        }
      });
}

}  // namespace

template <typename T>
void Dense<T>::CopyAdjoint(const ConstBlock<T>& from, Block<T> to) {
  // Squares that a few vectors transpose.
  constexpr int64_t kSide = 32 / sizeof(T);
  using Rows = Eigen::internal::PacketBlock<typename Eigen::internal::packet_traits<T>::type>;
  int64_t rows = 0;
  int64_t columns = 0;
  if constexpr (!std::is_same_v<T, Complex> && Eigen::internal::packet_traits<T>::size == kSide) {
    rows = from.rows() / kSide * kSide;
    columns = from.cols() / kSide * kSide;
    for (int64_t top = 0; top < rows; top += kSide) {
      for (int64_t left = 0; left < columns; left += kSide) {
        Rows square;
        for (int64_t i = 0; i < kSide; ++i)
          square.packet[i] = from.template packet<Eigen::Unaligned>(top + i, left);
        Eigen::internal::ptranspose(square);
        for (int64_t i = 0; i < kSide; ++i)
          Eigen::internal::pstoreu(&to(left + i, top), square.packet[i]);
      }
    }
  }
  for (int64_t row = 0; row < from.rows(); ++row) {
    for (int64_t column = row < rows ? columns : 0; column < from.cols(); ++column)
      to(column, row) = Eigen::numext::conj(from(row, column));
  }
}

template <typename T>
Matrix<T> Dense<T>::Adjoint(const ConstBlock<T>& matrix) {
  Matrix<T> adjoint(matrix.cols(), matrix.rows());
  CopyAdjoint(matrix, adjoint);
  return adjoint;
}

template <typename T>
void Dense<T>::SubtractProduct(Block<T> c, const ConstBlock<T>& a, const ConstBlock<T>& b,
                               ThreadPool& pool) {
  const int64_t k = a.cols();
  if (c.size() == 0 || k == 0) return;
  if (c.rows() < kGemmTileRows) {
    for (int64_t row = 0; row < c.rows(); ++row)
      Eliminate<kLongestRun<T>>(&c(row, 0), a.row(row).data(), k, b.data(), b.outerStride(),
                                c.cols(), T(1));
  } else if constexpr (std::is_same_v<T, Complex>) {
    // As reals: each row of b meets a real part, and that row times i an imaginary one.
    Matrix<T> turned(k, 2 * b.cols());
    turned << b, b.unaryExpr([](Complex z) { return Complex(-z.imag(), z.real()); });
    SubtractInTasks<double>({reinterpret_cast<double*>(c.data()), 2 * c.outerStride()},
                            {reinterpret_cast<const double*>(a.data()), 2 * a.outerStride()},
                            {reinterpret_cast<const double*>(turned.data()), 2 * b.cols()},
                            c.rows(), 2 * k, 2 * c.cols(), pool);
  } else {
    SubtractInTasks<T>({c.data(), c.outerStride()}, {a.data(), a.outerStride()},
                       {b.data(), b.outerStride()}, c.rows(), k, c.cols(), pool);
  }
}

template <typename T>
Matrix<T> Dense<T>::Product(const ConstBlock<T>& a, const ConstBlock<T>& b, ThreadPool& pool) {
  Matrix<T> product = Matrix<T>::Zero(a.rows(), b.cols());
  SubtractProduct(product, a, b, pool);
  product.array() = T(0) - product.array();
  return product;
}

template <typename T>
void Dense<T>::Solve(const ConstBlock<T>& square, Triangle triangle, Block<T> x, ThreadPool& pool) {
  const int64_t side = square.rows();
  const bool is_lower = triangle == Triangle::kLower || triangle == Triangle::kUnitLower;
  if (x.size() == 0) return;
  if (side <= kMaxSideToSubstitute) {
    const bool is_unit = triangle == Triangle::kUnitLower || triangle == Triangle::kUnitUpper;
    for (int64_t solved = 0; solved < side; ++solved) {
      const int64_t row = is_lower ? solved : side - 1 - solved;
      const int64_t first = is_lower || solved == 0 ? 0 : row + 1;
      Eliminate<kLongestRun<T>>(&x(row, 0), square.row(row).data() + first, solved, &x(first, 0),
                                x.outerStride(), x.cols(), is_unit ? T(1) : square(row, row));
    }
    return;
  }
  // The part that is solved first ends in whole tiles.
  const int64_t early = side / 2 / kGemmTileRows * kGemmTileRows;
  const int64_t late = side - early;
  const int64_t first = is_lower ? 0 : late;
  const int64_t second = is_lower ? early : 0;
  Solve(square.block(first, first, early, early), triangle, x.middleRows(first, early), pool);
  SubtractProduct(x.middleRows(second, late), square.block(second, first, late, early),
                  x.middleRows(first, early), pool);
  Solve(square.block(second, second, late, late), triangle, x.middleRows(second, late), pool);
}

template struct Dense<float>;
template struct Dense<double>;
template struct Dense<Complex>;

}  // namespace planish::linalg
