// Checks by their definitions the decompositions whose vectors are unique only up to sign or phase.

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "ops/evaluate.h"
#include "ops/support/allocating.h"
#include "tests/ops/golden_case.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using Complex = std::complex<double>;

struct Matrix {
  Matrix(int64_t rows, int64_t columns) : rows(rows), columns(columns), elements(rows * columns) {}

  // A vector becomes the diagonal of a square matrix.
  static Matrix Of(const Tensor& tensor) {
    const Tensor wide = Converted(tensor, DType::kComplex128).value();
    const Dims& dims = tensor.shape().dims();
    Matrix matrix(dims.front(), dims.back());
    const int64_t step = dims.size() == 1 ? matrix.columns + 1 : 1;
    for (int64_t i = 0; i < wide.size(); ++i) matrix.elements[i * step] = wide.data<Complex>()[i];
    return matrix;
  }

  Complex& at(int64_t row, int64_t column) { return elements[row * columns + column]; }
  Complex at(int64_t row, int64_t column) const { return elements[row * columns + column]; }

  int64_t rows;
  int64_t columns;
  std::vector<Complex> elements;
};

// Columns of `a` beyond the rows of `b`, and rows of `b` beyond the columns of `a`, meet zeros.
Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows, b.columns);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < b.columns; ++j) {
      for (int64_t k = 0; k < std::min(a.columns, b.rows); ++k) {
        product.at(i, j) += a.at(i, k) * b.at(k, j);
      }
    }
  }
  return product;
}

Matrix Adjoint(const Matrix& matrix) {
  Matrix adjoint(matrix.columns, matrix.rows);
  for (int64_t i = 0; i < matrix.rows; ++i) {
    for (int64_t j = 0; j < matrix.columns; ++j) adjoint.at(j, i) = std::conj(matrix.at(i, j));
  }
  return adjoint;
}

Matrix Random(int64_t rows, int64_t columns) {
  std::mt19937 generator(rows * 100 + columns);
  std::uniform_real_distribution<double> part(-1, 1);
  Matrix matrix(rows, columns);
  for (Complex& element : matrix.elements) element = {part(generator), part(generator)};
  return matrix;
}

Matrix Scaled(Matrix matrix, double factor) {
  for (Complex& element : matrix.elements) element *= factor;
  return matrix;
}

// It is bidiagonal already, with zeros all along its diagonal.
Matrix Shift(int64_t side) {
  Matrix matrix(side, side);
  for (int64_t i = 1; i < side; ++i) matrix.at(i - 1, i) = 1;
  return matrix;
}

std::vector<Tensor> Decompose(const std::string& op, const Tensor& input, AttrMap attrs = {}) {
  GoldenCase call;
  call.op = op;
  call.inputs = {input};
  call.attrs = std::move(attrs);
  const GoldenGraph built = call.Build(InputForm::kConstants).value();
  std::vector<Tensor> outputs(built.node->num_outputs());
  std::vector<Tensor*> pointers;
  pointers.reserve(outputs.size());
  for (Tensor& output : outputs) pointers.push_back(&output);
  NoCallees callees;
  ThreadPool pool(1);
  EXPECT_OK(EvaluateNode(*built.node, {&input}, pointers, callees, {pool}));
  return outputs;
}

class DecompositionTest : public testing::TestWithParam<DType> {
 protected:
  // A real dtype keeps the real parts.
  static Tensor ToTensor(const Matrix& matrix) {
    return *Converted(Tensor::Of<Complex>({matrix.rows, matrix.columns}, matrix.elements),
                      GetParam());
  }

  static void ExpectNear(const Matrix& actual, const Matrix& expected) {
    const bool is_single = GetParam() == DType::kFloat32 || GetParam() == DType::kComplex64;
    ASSERT_EQ(actual.rows, expected.rows);
    ASSERT_EQ(actual.columns, expected.columns);
    for (size_t i = 0; i < actual.elements.size(); ++i) {
      ASSERT_LE(std::abs(actual.elements[i] - expected.elements[i]), is_single ? 1e-5 : 1e-12) << i;
    }
  }

  static void ExpectOrthonormal(const Matrix& vectors, int64_t count) {
    Matrix identity(count, count);
    for (int64_t i = 0; i < count; ++i) identity.at(i, i) = 1;
    ExpectNear(Adjoint(vectors) * vectors, identity);
  }

  static std::vector<Matrix> Rectangles() {
    return {Random(1, 1),
            Random(5, 5),
            Random(7, 3),
            Random(3, 7),
            Random(4, 1),
            Random(30, 21),
            Random(3, 0),
            Random(0, 3),
            Matrix(4, 3),
            Random(6, 2) * Random(2, 4),
            Random(53, 53),
            Random(40, 75),
            Matrix(20, 20),
            Scaled(Random(60, 3) * Random(3, 50), 0.1),
            Scaled(Random(17, 1) * Random(1, 17), 0.5),
            Shift(19)};
  }
};

TEST_P(DecompositionTest, SvdMultipliesBackToTheInput) {
  for (const Matrix& matrix : Rectangles()) {
    for (const bool is_full : {false, true}) {
      const Tensor input = ToTensor(matrix);
      SCOPED_TRACE(absl::StrCat(input.type().ToString(), is_full ? " full" : ""));
      const std::vector<Tensor> outputs = Decompose("Svd", input, {{"full_matrices", is_full}});
      const Matrix s = Matrix::Of(outputs[0]);
      const Matrix u = Matrix::Of(outputs[1]);
      const Matrix v = Matrix::Of(outputs[2]);
      ExpectNear(u * s * Adjoint(v), Matrix::Of(input));
      ExpectOrthonormal(u, is_full ? matrix.rows : s.rows);
      ExpectOrthonormal(v, is_full ? matrix.columns : s.rows);
      for (int64_t i = 0; i < s.rows; ++i) {
        EXPECT_GE(s.at(i, i).real(), i + 1 < s.rows ? s.at(i + 1, i + 1).real() : 0);
      }
    }
  }
}

TEST_P(DecompositionTest, SvdOfWhatIsNotFiniteIsNan) {
  Matrix matrix = Random(3, 2);
  matrix.at(1, 1) = std::numeric_limits<double>::infinity();
  for (const Tensor& output : Decompose("Svd", ToTensor(matrix))) {
    EXPECT_TRUE(std::isnan(Matrix::Of(output).at(0, 0).real()));
  }
}

TEST_P(DecompositionTest, QrMultipliesBackToTheInput) {
  for (const Matrix& matrix : Rectangles()) {
    for (const bool is_full : {false, true}) {
      const Tensor input = ToTensor(matrix);
      SCOPED_TRACE(absl::StrCat(input.type().ToString(), is_full ? " full" : ""));
      const std::vector<Tensor> outputs = Decompose("Qr", input, {{"full_matrices", is_full}});
      const Matrix q = Matrix::Of(outputs[0]);
      ExpectNear(q * Matrix::Of(outputs[1]), Matrix::Of(input));
      ExpectOrthonormal(q, is_full ? matrix.rows : std::min(matrix.rows, matrix.columns));
    }
  }
}

// The sides lie around those at which the factorizations start to halve, and to use threads.
constexpr int64_t kSides[] = {2, 11, 12, 17, 70, 401};

// Well conditioned, with its rows out of order.
Matrix Invertible(int64_t side) {
  Matrix matrix = Scaled(Random(side, side), 0.5 / static_cast<double>(side));
  for (int64_t i = 0; i < side; ++i) matrix.at(i, (i + side / 2) % side) += 1;
  return matrix;
}

TEST_P(DecompositionTest, AnInverseUndoesItsMatrix) {
  for (const int64_t side : kSides) {
    const Tensor input = ToTensor(Invertible(side));
    const Matrix vectors = Random(side, 2);
    const Matrix inverse = Matrix::Of(Decompose("MatrixInverse", input)[0]);
    ExpectNear(inverse * (Matrix::Of(input) * vectors), vectors);
  }
}

TEST_P(DecompositionTest, CholeskyMultipliesBackToTheInput) {
  for (const int64_t side : kSides) {
    Matrix hermitian = Scaled(Random(side, 3) * Adjoint(Random(side, 3)), 0.1);
    for (int64_t i = 0; i < side; ++i) hermitian.at(i, i) += 1;
    const Tensor input = ToTensor(hermitian);
    const Matrix vectors = Scaled(Random(side, 2), 0.1);
    const Matrix lower = Matrix::Of(Decompose("Cholesky", input)[0]);
    ExpectNear(lower * (Adjoint(lower) * vectors), Matrix::Of(input) * vectors);
    EXPECT_EQ(lower.at(0, side - 1), 0.0);
  }
}

TEST_P(DecompositionTest, EigenvectorsAreOnlyStretched) {
  for (const auto& [side, rank] : {std::pair{1, 1}, {4, 4}, {5, 2}, {60, 3}}) {
    const Tensor input = ToTensor(Random(side, rank) * Adjoint(Random(side, rank)));
    SCOPED_TRACE(input.type().ToString());
    const std::vector<Tensor> outputs = Decompose("SelfAdjointEigV2", input);
    const Matrix values = Matrix::Of(outputs[0]);
    const Matrix vectors = Matrix::Of(outputs[1]);
    ExpectNear(Matrix::Of(input) * vectors, vectors * values);
    ExpectOrthonormal(vectors, side);
    for (int i = 1; i < side; ++i)
      EXPECT_GE(values.at(i, i).real(), values.at(i - 1, i - 1).real());
  }
}

INSTANTIATE_TEST_SUITE_P(Types, DecompositionTest,
                         testing::Values(DType::kFloat32, DType::kFloat64, DType::kComplex64,
                                         DType::kComplex128),
                         [](const auto& info) { return DTypeName(info.param); });

}  // namespace
}  // namespace planish
