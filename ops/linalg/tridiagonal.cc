// Products and solutions with matrices that are given by three diagonals.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/linalg/matrix_op.h"
#include "ops/linalg/register.h"

namespace planish::linalg {
namespace {

using Sizes = absl::Span<const MatrixSize>;

// The right-hand side comes last, and the other inputs hold three diagonals between them.
EntryShapes TridiagonalShapes(const AttrMap& /*attrs*/, Sizes sizes) {
  int64_t rows = sizes.back().rows;
  const int64_t each = 3 / (std::ssize(sizes) - 1);
  for (const MatrixSize diagonals : sizes.first(sizes.size() - 1)) {
    if (!Shape{diagonals.rows}.IsCompatibleWith({each})) {
      return InvalidArgument("the diagonals must come in ", each, " rows, not ", diagonals.rows);
    }
    ASSIGN_OR_RETURN(rows, CommonSize(diagonals.columns, rows,
                                      "the diagonals and the columns of rhs must have one length"));
  }
  return {{Dims{rows, sizes.back().columns}}};
}

template <typename T>
absl::Status Multiply(const Problem& problem) {
  const auto input = [&](int i) { return static_cast<const T*>(problem.inputs[i].data); };
  const auto& [data, rows, columns] = problem.inputs[3];
  const T* rhs = input(3);
  T* product = static_cast<T*>(problem.outputs[0]);
  for (int64_t row = 0, i = 0; row < rows; ++row) {
    for (const int64_t end = i + columns; i < end; ++i) {
      product[i] = input(1)[row] * rhs[i];
      if (row + 1 < rows) product[i] += input(0)[row] * rhs[i + columns];
      if (row > 0) product[i] += input(2)[row] * rhs[i - columns];
    }
  }
  return absl::OkStatus();
}

// Gaussian elimination. The solution for a singular matrix is NaN, as in TensorFlow.
template <typename T>
absl::Status Solve(const Problem& problem) {
  if (problem.attrs.Bool("perturb_singular")) {
    return Unimplemented("perturb_singular is not supported");
  }
  const bool pivots = problem.attrs.Bool("partial_pivoting");
  const int64_t rows = problem.inputs[1].rows;
  const int64_t columns = problem.inputs[1].columns;
  const T* above = static_cast<const T*>(problem.inputs[0].data);
  const T* main = above + rows;
  const T* below = main + rows;
  T* x = static_cast<T*>(problem.outputs[0]);
  std::copy_n(static_cast<const T*>(problem.inputs[1].data), rows * columns, x);
  const auto subtract_row = [&](int64_t target, T factor, int64_t source) {
    for (int64_t j = 0; j < columns; ++j)
      x[target * columns + j] -= factor * x[source * columns + j];
  };

  // The rows of the upper triangle, each from its diagonal on. A swap fills the third place.
  std::vector<std::array<T, 3>> upper(rows);
  upper[0] = {main[0], above[0], T(0)};
  for (int64_t row = 1; row < rows; ++row) {
    std::array<T, 3> next = {below[row], main[row], row + 1 < rows ? above[row] : T(0)};
    std::array<T, 3>& pivot = upper[row - 1];
    if (pivots && std::abs(next[0]) > std::abs(pivot[0])) {
      std::swap(next, pivot);
      std::swap_ranges(x + (row - 1) * columns, x + row * columns, x + row * columns);
    }
    const T factor = next[0] / pivot[0];
    subtract_row(row, factor, row - 1);
    upper[row] = {next[1] - factor * pivot[1], next[2] - factor * pivot[2], T(0)};
  }
  for (int64_t row = rows - 1; row >= 0; --row) {
    if (upper[row][0] == T(0)) {
      std::fill_n(x, rows * columns, T(std::numeric_limits<double>::quiet_NaN()));
      break;
    }
    for (int k = 1; k < 3 && row + k < rows; ++k) subtract_row(row, upper[row][k], row + k);
    for (int64_t j = 0; j < columns; ++j) x[row * columns + j] /= upper[row][0];
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterTridiagonalOps(OpTable& ops) {
  Add(ops, {.name = "TridiagonalMatMul",
            .declaration = "(superdiag: T, maindiag: T, subdiag: T, rhs: T) -> (output: T)",
            .matrices = 4,
            .shapes = TridiagonalShapes,
            .single = Multiply<float>,
            .real = Multiply<double>,
            .complex = Multiply<Complex>});
  Add(ops, {.name = "TridiagonalSolve",
            .declaration = R"((diagonals: T, rhs: T) -> (output: T)
                {partial_pivoting: bool = true, perturb_singular: bool = false})",
            .matrices = 2,
            .shapes = TridiagonalShapes,
            .single = Solve<float>,
            .real = Solve<double>,
            .complex = Solve<Complex>});
}

}  // namespace planish::linalg
