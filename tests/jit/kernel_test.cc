// Generated code against mathematics, on every target that the host can run.

#include <cmath>
#include <random>

#include "primitives/builder.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

using enum prim::Opcode;

// Small integers, whose sums are exact in any order.
Tensor WholeNumbers(const Shape& shape) {
  static std::mt19937 random(1);
  std::vector<float> values(shape.num_elements());
  for (float& value : values) value = static_cast<float>(random() % 9) - 4;
  return Tensor::Of<float>(shape, values);
}

Tensor Multiply(const Tensor& a, const Tensor& b) {
  const int64_t rows = a.shape()[0];
  const int64_t inner = a.shape()[1];
  const int64_t columns = b.shape()[1];
  std::vector<float> product(rows * columns);
  for (int64_t i = 0; i < rows * columns; ++i) {
    for (int64_t k = 0; k < inner; ++k) {
      product[i] +=
          a.data<float>()[i / columns * inner + k] * b.data<float>()[k * columns + i % columns];
    }
  }
  return Tensor::Of<float>({rows, columns}, product);
}

TEST(MatMulTest, OddSizesAreExactWithPackedAndUnpackedOperands) {
  for (const auto& [rows, inner, columns] : std::vector<std::array<int64_t, 3>>{{1, 1, 3},
                                                                                {1, 67, 131},
                                                                                {5, 3, 17},
                                                                                {13, 257, 33},
                                                                                {131, 129, 101},
                                                                                {29, 1024, 19},
                                                                                {70, 300, 290},
                                                                                {37, 1601, 53},
                                                                                {131, 2500, 35}}) {
    const Tensor a = WholeNumbers({rows, inner});
    const Tensor w = WholeNumbers({inner, columns});
    const Tensor expected = Multiply(a, w);
    prim::Builder b;
    const prim::Array lhs = b.Parameter(a.dtype(), a.shape().dims());
    const prim::Array rhs = b.Parameter(w.dtype(), w.shape().dims());
    const std::vector<prim::Array> products = {b.MatMul(lhs, rhs), b.MatMul(lhs, b.Constant(w))};
    const prim::Program program = std::move(b).Finish(products);
    for (const jit::Target& target : RunnableTargets()) {
      ASSERT_OK_AND_ASSIGN(
          const auto results,
          CompileAndRun(program, {a, w}, {expected.type(), expected.type()}, target));
      for (const Tensor& result : results) {
        EXPECT_TRUE(TensorsMatch(result, expected, kExact))
            << rows << "x" << inner << "x" << columns << " on " << target.cpu;
      }
    }
  }
}

TEST(MatMulTest, TheEpilogueOfASplitMatMulSeesTheWholeSum) {
  const Tensor a = WholeNumbers({41, 1603});
  const Tensor w = WholeNumbers({1603, 37});
  Tensor expected = Multiply(a, w);
  for (int64_t i = 0; i < expected.size(); ++i) {
    float& sum = expected.mutable_data<float>()[i];
    sum = std::max(sum, 0.0f) - 3 * sum;
  }
  prim::Builder b;
  const prim::Array sums = b.MatMul(b.Parameter(a.dtype(), a.shape().dims()), b.Constant(w));
  const prim::Array y = b.Binary(kSub, b.Binary(kMax, sums, 0), b.Binary(kMul, sums, 3));
  const prim::Program program = std::move(b).Finish({y});
  for (const jit::Target& target : RunnableTargets()) {
    ASSERT_OK_AND_ASSIGN(const auto results,
                         CompileAndRun(program, {a}, {expected.type()}, target));
    EXPECT_TRUE(TensorsMatch(results[0], expected, kExact)) << target.cpu;
  }
}

template <typename T>
void ExpectTransposes(int64_t rows, int64_t columns) {
  std::vector<T> values(2 * rows * columns);
  std::vector<T> transposed(values.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t within = i % (rows * columns);
    transposed[i - within + within % columns * rows + within / columns] = values[i] =
        static_cast<T>(i % 251);
  }
  const Tensor x = Tensor::Of<T>({2, rows, columns}, values);
  const Tensor expected = Tensor::Of<T>({2, columns, rows}, transposed);
  prim::Builder b;
  const prim::Array y = b.Transpose(b.Parameter(x.dtype(), x.shape().dims()), {0, 2, 1});
  const prim::Program program = std::move(b).Finish({y});
  for (const jit::Target& target : RunnableTargets()) {
    for (const bool shapes_vary : {false, true}) {
      ASSERT_OK_AND_ASSIGN(const auto results, CompileAndRun(program, {x}, {expected.type()},
                                                             target, {.shapes_vary = shapes_vary}));
      EXPECT_TRUE(TensorsMatch(results[0], expected, kExact))
          << x.type().ToString() << " on " << target.cpu;
    }
  }
}

TEST(TransposeTest, TilesOfEverySizeAndTypeLandInPlace) {
  for (const auto& [rows, columns] :
       {std::pair(16, 16), {37, 21}, {5, 67}, {67, 5}, {3, 9}, {27, 11}, {2, 2}}) {
    ExpectTransposes<float>(rows, columns);
    ExpectTransposes<double>(rows, columns);
    ExpectTransposes<uint8_t>(rows, columns);
  }
}

TEST(ReductionTest, UnusedLanesStayOutOfTheResult) {
  for (const int64_t length : {5, 15, 16, 17, 63, 65, 1001}) {
    std::vector<float> values(3 * length, -2);
    values[2 * length - 1] = -1;
    const Tensor x = Tensor::Of<float>({3, length}, values);
    prim::Builder b;
    const prim::Array input = b.Parameter(x.dtype(), x.shape().dims());
    const std::vector<prim::Array> totals = {b.Reduce(kMax, input, {1}),
                                             b.Reduce(kAdd, b.Binary(kAdd, input, 3.0), {1})};
    const prim::Program program = std::move(b).Finish(totals);
    const TensorType type{x.dtype(), {3}};
    const auto n = static_cast<float>(length);
    for (const jit::Target& target : RunnableTargets()) {
      ASSERT_OK_AND_ASSIGN(const auto results, CompileAndRun(program, {x}, {type, type}, target));
      EXPECT_THAT(results[0].values<float>(), testing::ElementsAre(-2, -1, -2));
      EXPECT_THAT(results[1].values<float>(), testing::ElementsAre(n, n + 1, n));
    }
  }
}

}  // namespace
}  // namespace planish
