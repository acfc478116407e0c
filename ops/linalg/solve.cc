// What follows from a triangular factorization: inverses, determinants and solutions.

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/linalg/register.h"
#include "ops/linalg/svd.h"
#include "ops/linalg/triangular_factors.h"

namespace planish::linalg {
namespace {

using Sizes = absl::Span<const MatrixSize>;

// A copy of the first input, or of its adjoint, to factor. A small one lies on the stack.
template <typename T>
struct Square {
  explicit Square(const Problem& problem, bool is_adjoint = false)
      : storage(problem.inputs[0].rows * problem.inputs[0].rows),
        matrix(storage.data(), problem.inputs[0].rows, problem.inputs[0].rows) {
    if (is_adjoint) {
      Dense<T>::CopyAdjoint(InputOf<T>(problem, 0), matrix);
    } else {
      matrix = InputOf<T>(problem, 0);
    }
  }

  absl::FixedArray<T> storage;
  Eigen::Map<Matrix<T>> matrix;
};

EntryShapes SquareShapes(const AttrMap& /*attrs*/, Sizes sizes) {
  ASSIGN_OR_RETURN(const int64_t side, SquareSide(sizes[0]));
  return {{Dims{side, side}, Dims{side}}};
}

EntryShapes DeterminantShapes(const AttrMap& /*attrs*/, Sizes sizes) {
  RETURN_IF_ERROR(SquareSide(sizes[0]).status());
  return {{Dims{}, Dims{}}};
}

EntryShapes LeastSquaresShapes(const AttrMap& /*attrs*/, Sizes sizes) {
  RETURN_IF_ERROR(
      CommonSize(sizes[0].rows, sizes[1].rows, "the matrix and rhs must have as many rows")
          .status());
  return {{Dims{sizes[0].columns, sizes[1].columns}}};
}

EntryShapes SolveShapes(const AttrMap& attrs, Sizes sizes) {
  ASSIGN_OR_RETURN(const int64_t side, SquareSide(sizes[0]));
  return LeastSquaresShapes(attrs, {{side, side}, sizes[1]});
}

// Without a second input, the solution is the inverse. Only an exact zero counts as singular, as in
// TensorFlow.
template <typename T>
absl::Status Solve(const Problem& problem) {
  Square<T> square(problem, problem.attrs.Bool("adjoint"));
  const Lu<T> lu(square.matrix, *problem.pool);
  if (lu.IsSingular()) return NotInvertible();
  const bool inverts = problem.inputs.size() == 1;
  auto x = OutputOf<T>(problem, 0, square.matrix.rows(), problem.inputs.back().columns);
  if (inverts) x.setZero();
  for (int64_t row = 0; row < x.rows(); ++row) {
    if (inverts) {
      x(row, lu.origins()[row]) = 1;
    } else {
      x.row(row) = InputOf<T>(problem, 1).row(lu.origins()[row]);
    }
  }
  lu.Solve(x);
  return absl::OkStatus();
}

// A zero on the diagonal gives infinities, as in TensorFlow.
template <typename T>
absl::Status TriangularSolve(const Problem& problem) {
  const bool is_adjoint = problem.attrs.Bool("adjoint");
  const Triangle triangle =
      problem.attrs.Bool("lower") != is_adjoint ? Triangle::kLower : Triangle::kUpper;
  auto x = OutputOf<T>(problem, 0, problem.inputs[1].rows, problem.inputs[1].columns);
  x = InputOf<T>(problem, 1);
  if (is_adjoint) {
    Dense<T>::Solve(Square<T>(problem, is_adjoint).matrix, triangle, x, *problem.pool);
  } else {
    Dense<T>::Solve(InputOf<T>(problem, 0), triangle, x, *problem.pool);
  }
  return absl::OkStatus();
}

// With two outputs, as a sign and a logarithm, which can't overflow.
template <typename T>
absl::Status Determinant(const Problem& problem) {
  Square<T> square(problem);
  T sign = Lu<T>(square.matrix, *problem.pool).IsOddPermutation() ? -1 : 1;
  double log_magnitude = 0;
  for (const T pivot : square.matrix.diagonal()) {
    log_magnitude += std::log(static_cast<double>(std::abs(pivot)));
    sign *= pivot / std::abs(pivot);
  }
  if (!std::isfinite(log_magnitude)) {
    sign = 0;
    log_magnitude = log_magnitude > 0 ? INFINITY : -INFINITY;
  }
  const bool is_logarithmic = problem.outputs.size() == 2;
  *static_cast<T*>(problem.outputs[0]) =
      is_logarithmic ? sign : sign * static_cast<T>(std::exp(log_magnitude));
  if (is_logarithmic) *static_cast<T*>(problem.outputs[1]) = static_cast<T>(log_magnitude);
  return absl::OkStatus();
}

template <typename T>
absl::Status FactorLu(const Problem& problem) {
  auto factors = OutputOf<T>(problem, 0, problem.inputs[0].rows, problem.inputs[0].rows);
  factors = InputOf<T>(problem, 0);
  const Lu<T> lu(factors, *problem.pool);
  std::ranges::copy(lu.origins(), static_cast<int64_t*>(problem.outputs[1]));
  return lu.IsSingular() ? NotInvertible() : absl::OkStatus();
}

// The factor of a matrix that is not positive definite is NaN, as in TensorFlow.
template <typename T>
absl::Status Cholesky(const Problem& problem) {
  const int64_t side = problem.inputs[0].rows;
  auto factor = OutputOf<T>(problem, 0, side, side);
  Dense<T>::CopyAdjoint(InputOf<T>(problem, 0), factor);
  if (!FactorCholesky<T>(factor, *problem.pool))
    factor.fill(std::numeric_limits<float>::quiet_NaN());
  for (int64_t row = 0; row < side; ++row) factor.row(row).tail(side - row - 1).setZero();
  return absl::OkStatus();
}

// The shortest solution, for a matrix of any rank. Singular values that the input's rounding could
// explain count as zero.
template <typename T>
absl::Status ShortestLeastSquares(const Problem& problem) {
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, T>;
  ThreadPool& pool = *problem.pool;
  ASSIGN_OR_RETURN(const auto svd,
                   SvdFactors<Wide>::Of(InputOf<T>(problem, 0).template cast<Wide>(),
                                        SingularVectors::kThin, pool));
  Matrix<Wide> parts = Dense<Wide>::Product(Dense<Wide>::Adjoint(svd.u),
                                            InputOf<T>(problem, 1).template cast<Wide>(), pool);
  int64_t rank = 0;
  for (; rank < svd.s.size() &&
         !(svd.s[rank] <= svd.s[0] * problem.epsilon * static_cast<double>(svd.s.size()));
       ++rank)
    parts.row(rank) /= svd.s[rank];
  Store<T>(
      problem, 0,
      Dense<Wide>::Product(svd.v.leftCols(rank), parts.topRows(rank), pool).template cast<T>());
  return absl::OkStatus();
}

// The fast way solves the normal equations, and is the only one that heeds the regularizer.
template <typename T>
absl::Status LeastSquares(const Problem& problem) {
  const double regularizer = *static_cast<const double*>(problem.inputs[2].data);
  if (regularizer < 0) return InvalidArgument("l2_regularizer must not be negative");
  if (!problem.attrs.Bool("fast")) return ShortestLeastSquares<T>(problem);
  const auto times = [&](const ConstBlock<T>& a, const ConstBlock<T>& b) {
    return Dense<T>::Product(a, b, *problem.pool);
  };
  const ConstBlock<T> matrix = InputOf<T>(problem, 0);
  const Matrix<T> adjoint = Dense<T>::Adjoint(matrix);
  const bool is_tall = matrix.rows() >= matrix.cols();
  Matrix<T> gram = is_tall ? times(adjoint, matrix) : times(matrix, adjoint);
  gram.diagonal().array() += static_cast<T>(regularizer);
  if (!FactorCholesky<T>(gram, *problem.pool)) {
    return InvalidArgument(
        "the matrix lacks full rank: raise l2_regularizer, or set fast to false");
  }
  Matrix<T> x = InputOf<T>(problem, 1);
  if (is_tall) x = times(adjoint, x);
  Dense<T>::Solve(gram, Triangle::kLower, x, *problem.pool);
  Dense<T>::Solve(gram, Triangle::kUpper, x, *problem.pool);
  Store<T>(problem, 0, is_tall ? x : times(adjoint, x));
  return absl::OkStatus();
}

}  // namespace

void RegisterSolveOps(OpTable& ops) {
  Add(ops, {.name = "MatrixInverse",
            .declaration = "(input: T) -> (output: T) {adjoint: bool = false}",
            .has_batch_alias = true,
            .shapes = SquareShapes,
            .single = Solve<float>,
            .real = Solve<double>,
            .complex = Solve<Complex>});
  Add(ops, {.name = "MatrixSolve",
            .declaration = "(matrix: T, rhs: T) -> (output: T) {adjoint: bool = false}",
            .has_batch_alias = true,
            .matrices = 2,
            .shapes = SolveShapes,
            .single = Solve<float>,
            .real = Solve<double>,
            .complex = Solve<Complex>});
  Add(ops, {.name = "MatrixTriangularSolve",
            .declaration =
                "(matrix: T, rhs: T) -> (output: T) {lower: bool = true, adjoint: bool = false}",
            .has_batch_alias = true,
            .matrices = 2,
            .broadcasts = true,
            .shapes = SolveShapes,
            .single = TriangularSolve<float>,
            .real = TriangularSolve<double>,
            .complex = TriangularSolve<Complex>});
  Add(ops, {.name = "MatrixSolveLs",
            .declaration =
                "(matrix: T, rhs: T, l2_regularizer: float64) -> (output: T) {fast: bool = true}",
            .has_batch_alias = true,
            .matrices = 2,
            .shapes = LeastSquaresShapes,
            .single = LeastSquares<float>,
            .real = LeastSquares<double>,
            .complex = LeastSquares<Complex>});
  Add(ops, {.name = "MatrixDeterminant",
            .declaration = "(input: T) -> (output: T)",
            .has_batch_alias = true,
            .shapes = DeterminantShapes,
            .single = Determinant<float>,
            .real = Determinant<double>,
            .complex = Determinant<Complex>});
  Add(ops, {.name = "LogMatrixDeterminant",
            .declaration = "(input: T) -> (sign: T, log_abs_determinant: T)",
            .shapes = DeterminantShapes,
            .single = Determinant<float>,
            .real = Determinant<double>,
            .complex = Determinant<Complex>});
  Add(ops,
      {.name = "Lu",
       .declaration = "(input: T) -> (lu: T, p: output_idx_type) {output_idx_type: type = int32}",
       .check_types =
           [](const OpContext& op) {
             return array::CheckIndexType(op.output_dtype(1), "output_idx_type");
           },
       .shapes = SquareShapes,
       .single = FactorLu<float>,
       .real = FactorLu<double>,
       .complex = FactorLu<Complex>});
  Add(ops, {.name = "Cholesky",
            .declaration = "(input: T) -> (output: T)",
            .has_batch_alias = true,
            .shapes = SquareShapes,
            .single = Cholesky<float>,
            .real = Cholesky<double>,
            .complex = Cholesky<Complex>});
}

}  // namespace planish::linalg
