// Narrow matmuls and convolutions: the dots against integer arithmetic, and the rest against the
// sum in float64.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "absl/strings/str_format.h"
#include "jit/codegen/object_code.h"
#include "primitives/builder.h"
#include "primitives/encoding.h"
#include "primitives/opcode_rules.h"
#include "primitives/text/parser.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Multiplies [rows, k] by [k, columns], whose words hold `A`s and `B`s, drawn from the extremes.
template <typename A, typename B>
void CheckDots(prim::Opcode dot, int64_t rows, int64_t k, int64_t columns) {
  constexpr int64_t kGroup = sizeof(int32_t) / sizeof(A);
  std::mt19937 random(1);
  const auto draw = [&]<typename T>(int64_t words, T) {
    std::vector<T> values(words * kGroup);
    const T choices[] = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), 0};
    for (T& value : values)
      value = random() % 4 == 0 ? static_cast<T>(random()) : choices[random() % 3];
    return values;
  };
  std::vector<A> a = draw(rows * k, A{});
  std::vector<B> b = draw(k * columns, B{});
  // The sums wrap, as int32 arithmetic does.
  std::vector<int32_t> expected(rows * columns);
  for (int64_t i = 0; i < rows * columns; ++i) {
    int64_t sum = 0;
    for (int64_t j = 0; j < k * kGroup; ++j)
      sum += int64_t{a[i / columns * k * kGroup + j]} *
             b[(j / kGroup * columns + i % columns) * kGroup + j % kGroup];
    expected[i] = static_cast<int32_t>(sum);
  }
  ASSERT_OK_AND_ASSIGN(const prim::Program program,
                       prim::ParseProgram(absl::StrFormat(R"(program {
      %%a = parameter 0 : int32[%d]
      %%b = parameter 1 : int32[%d]
      %%c = matmul(%%a, %%b) {batch = 1, rows = %d, k = %d, columns = %d, product = %s} : int32[%d]
      return %%c })",
                                                          rows * k, k * columns, rows, k, columns,
                                                          OpcodeName(dot), rows * columns)));
  for (const jit::Target& target : DotTargets()) {
    ASSERT_OK_AND_ASSIGN(const auto results,
                         CompileAndRun(program,
                                       {Tensor::Wrap(DType::kInt32, {rows, k}, a.data()),
                                        Tensor::Wrap(DType::kInt32, {k, columns}, b.data())},
                                       {{DType::kInt32, {rows, columns}}}, target));
    EXPECT_TRUE(std::ranges::equal(results[0].template values<int32_t>(), expected))
        << OpcodeName(dot) << " on " << target.cpu << target.resources.has_integer_dots;
  }
}

TEST(Dots, AreExactAtTheExtremes) {
  for (const Dims& size : {Dims{1, 1, 5}, {7, 3, 37}, {50, 1100, 70}}) {
    CheckDots<int16_t, int16_t>(prim::Opcode::kDotInt16, size[0], size[1], size[2]);
    CheckDots<uint8_t, int8_t>(prim::Opcode::kDotInt8, size[0], size[1], size[2]);
  }
}

Tensor Normal(const Shape& shape) {
  static std::mt19937 random(1);
  std::vector<float> values(shape.num_elements());
  for (float& value : values) value = std::normal_distribution<float>()(random);
  return Tensor::Of<float>(shape, values);
}

// [batch, height, width, channels] by a square filter, padded to keep its size.
struct Convolution {
  Tensor image;
  Tensor filter;
  int64_t stride = 1;
  bool has_constant_filter = true;
  // Whether the program applies max(x, 0) first, and so knows the image's sign.
  bool rectifies = false;
  Calibration calibration;

  int64_t taps() const { return filter.shape()[0]; }
  int64_t outputs() const { return filter.shape()[3]; }
  Shape result_shape() const {
    const auto side = [&](int axis) { return CeilDiv(image.shape()[axis], stride); };
    return {image.shape()[0], side(1), side(2), outputs()};
  }

  std::vector<double> Exact() const {
    const Shape shape = result_shape();
    const int64_t channels = filter.shape()[2];
    const int64_t outputs_in_group = outputs() / (image.shape()[3] / channels);
    std::vector<double> sums(shape.num_elements());
    for (int64_t position = 0; position < std::ssize(sums) / outputs(); ++position) {
      const float* weight = filter.data<float>();
      for (int64_t tap = 0; tap < taps() * taps(); ++tap, weight += channels * outputs()) {
        const int64_t row = position / shape[2] % shape[1] * stride + tap / taps() - taps() / 2;
        const int64_t column = position % shape[2] * stride + tap % taps() - taps() / 2;
        if (row < 0 || row >= image.shape()[1] || column < 0 || column >= image.shape()[2])
          continue;
        const int64_t pixel =
            (position / (shape[1] * shape[2]) * image.shape()[1] + row) * image.shape()[2] + column;
        const float* x = image.data<float>() + pixel * image.shape()[3];
        double* sum = &sums[position * outputs()];
        for (int64_t i = 0, count = outputs(); i < channels * count; ++i)
          sum[i % count] +=
              double{x[i % count / outputs_in_group * channels + i / count]} * weight[i];
      }
    }
    return sums;
  }

  prim::Program Lower(Precision precision) const {
    prim::Builder b(prim::FastAlgorithms::kUnguarded);
    b.set_arithmetic({precision, calibration});
    prim::Array x = b.Parameter(DType::kFloat32, image.shape().dims());
    if (rectifies) x = b.Binary(prim::Opcode::kMax, x, 0);
    const prim::Array fed = b.Parameter(DType::kFloat32, filter.shape().dims());
    const Dims padding(2, taps() / 2);
    const prim::Array y = b.Conv(x, has_constant_filter ? b.Constant(filter) : fed,
                                 {{taps(), taps()}, {stride, stride}, {1, 1}, padding, padding});
    return std::move(b).Finish({y});
  }

  Tensor Run(Precision precision, const jit::Target& target = jit::HostTarget(),
             const CompileOptions& options = {}) const {
    const prim::Program program = Lower(precision);
    EXPECT_TRUE(std::ranges::any_of(program.instructions, &prim::Instruction::As<prim::Words>));
    return CompileAndRun(program, {image, filter}, {{DType::kFloat32, result_shape()}}, target,
                         options)
        .value()[0];
  }
};

// A matmul is a convolution of one pixel in each image.
Convolution MatMul(int64_t rows, int64_t k, int64_t columns) {
  return {Normal({rows, 1, 1, k}), Normal({1, 1, k, columns})};
}

// The largest relative 2-norm of any one image's error.
double WorstError(const Tensor& result, const std::vector<double>& exact) {
  const int64_t size = result.size() / result.shape()[0];
  double worst = 0;
  for (int64_t start = 0; start < result.size(); start += size) {
    double error = 0;
    double norm = 0;
    for (int64_t i = start; i < start + size; ++i) {
      error += std::pow(result.data<float>()[i] - exact[i], 2);
      norm += std::pow(exact[i], 2);
    }
    if (std::isnan(error)) return kInfinity;
    if (error > 0) worst = std::max(worst, std::sqrt(error / norm));
  }
  return worst;
}

// Rounding to steps of s errs by s / sqrt(12). Both operands are rounded, and one image's error may
// be twice the mean.
double Tolerance(Precision precision, int64_t k) {
  // In standard deviations: a norm is sqrt(k) of them, and a range at most 9.
  const double step = precision == Precision::kInt16  ? std::sqrt(k) / prim::kInt16RowNorm
                      : precision == Precision::kInt8 ? 9.0 / 254
                                                      : 0x1p-7;
  return 2 * std::sqrt(2.0 / 12) * step;
}

class Narrow : public testing::TestWithParam<Precision> {
 protected:
  void Check(const Convolution& convolution) const {
    const std::vector<double> exact = convolution.Exact();
    const int64_t k = convolution.taps() * convolution.taps() * convolution.image.shape()[3];
    const std::vector<jit::Target> targets = DotTargets();
    const Tensor first = convolution.Run(GetParam(), targets[0], {.shapes_vary = true});
    EXPECT_LE(WorstError(first, exact), Tolerance(GetParam(), k))
        << convolution.filter.type().ToString();
    for (const jit::Target& target : targets) {
      EXPECT_LE(WorstError(convolution.Run(GetParam(), target), exact), Tolerance(GetParam(), k))
          << convolution.filter.type().ToString() << " on " << target.cpu;
    }
  }
};

TEST_P(Narrow, MatMulsErrByTheirRounding) {
  Check(MatMul(1, 68, 200));
  Check(MatMul(13, 37, 33));
  Check(MatMul(13, 77, 33));
  Check(MatMul(40, 2301, 50));
  Convolution of_activations = MatMul(35, 51, 40);
  of_activations.has_constant_filter = false;
  Check(of_activations);
}

TEST_P(Narrow, ConvolutionsErrByTheirRounding) {
  Check({Normal({2, 9, 11, 18}), Normal({3, 3, 18, 20})});
  Check({Normal({1, 17, 12, 3}), Normal({7, 7, 3, 16}), 2});
  Check({Normal({1, 8, 8, 24}), Normal({3, 3, 8, 48})});
  Check({Normal({2, 6, 7, 72}), Normal({1, 1, 72, 40}), 2});
}

TEST_P(Narrow, RectifiedImagesErrByTheirRounding) {
  for (Convolution& convolution : std::vector<Convolution>{
           MatMul(9, 85, 40), {Normal({2, 7, 6, 10}), Normal({3, 3, 10, 16})}}) {
    convolution.rectifies = true;
    float* x = convolution.image.mutable_data<float>();
    std::transform(x, x + convolution.image.size(), x,
                   [](float each) { return each > 0 ? each : -0.0F; });
    Check(convolution);
    x[0] = -kNan;
    EXPECT_TRUE(std::isnan(convolution.Run(GetParam()).data<float>()[0]));
  }
}

// A row that is parallel to a column has the largest sum that their norms and ranges allow.
TEST_P(Narrow, NoSumOverflows) {
  for (const int64_t k : {int64_t{24}, int64_t{1000}, prim::kMaxNarrowK}) {
    Convolution product = MatMul(4, k, 96);
    for (int64_t i = 0; i < k; ++i) {
      const float patterns[] = {1, -1, i == 0 ? 1.0F : 0.0F,
                                product.image.data<float>()[3 * k + i]};
      for (int64_t row = 0; row < 4; ++row)
        product.image.mutable_data<float>()[row * k + i] = patterns[row];
      for (int64_t column = 0; column < 96; ++column)
        product.filter.mutable_data<float>()[i * 96 + column] = patterns[column % 4];
    }
    EXPECT_LE(WorstError(product.Run(GetParam()), product.Exact()), Tolerance(GetParam(), k)) << k;
  }
}

TEST_P(Narrow, ImagesOfAnyMagnitudeKeepTheirDigits) {
  for (Convolution& convolution :
       std::vector<Convolution>{MatMul(5, 80, 64), {Normal({5, 4, 4, 8}), Normal({3, 3, 8, 16})}}) {
    const float magnitudes[] = {0, 1e-25F, 1, 1e20F, 1e36F};
    const int64_t size = convolution.image.size() / 5;
    for (int64_t i = 0; i < 5 * size; ++i)
      convolution.image.mutable_data<float>()[i] *= magnitudes[i / size];
    Check(convolution);
  }
}

TEST_P(Narrow, NanAndInfinityShowInTheirOwnImageAlone) {
  for (Convolution& convolution :
       std::vector<Convolution>{MatMul(4, 80, 64), {Normal({4, 4, 4, 8}), Normal({3, 3, 8, 16})}}) {
    const Tensor before = convolution.Run(GetParam());
    float* x = convolution.image.mutable_data<float>();
    const int64_t size = convolution.image.size() / 4;
    x[3] = -kNan, x[size + 5] = kInfinity, x[2 * size + 7] = -kInfinity;
    const Tensor after = convolution.Run(GetParam());
    const std::vector<double> exact = convolution.Exact();
    for (int64_t i = 0; i < after.size(); ++i) {
      if (!std::isfinite(exact[i])) ASSERT_FALSE(std::isfinite(after.data<float>()[i])) << i;
      if (i >= after.size() / 4 * 3) ASSERT_EQ(after.data<float>()[i], before.data<float>()[i]);
    }
  }
}

TEST_P(Narrow, AWeightThatIsNotFiniteShowsInItsColumnAlone) {
  Convolution product = MatMul(7, 80, 32);
  product.filter.mutable_data<float>()[5 * 32] = kNan;
  product.filter.mutable_data<float>()[9 * 32 + 1] = kInfinity;
  const Tensor result = product.Run(GetParam());
  for (int64_t i = 0; i < result.size(); ++i)
    EXPECT_EQ(std::isfinite(result.data<float>()[i]), i % 32 >= 2) << i;
}

// Flat rows have the largest norm that their sum allows, and with a flat column the largest sum.
TEST_P(Narrow, ASoftmaxIsMultipliedWithoutOverflow) {
  constexpr int64_t kRows = 32;
  constexpr int64_t kK = 1501;
  const Tensor logits = Normal({kRows, kK});
  Convolution product = MatMul(kRows, kK, 32);
  // A row's steps are this much coarser than its own norm would make them, at most.
  double slack = 1;
  for (int64_t k = 0; k < kK; ++k) product.filter.mutable_data<float>()[k * 32] = 1;
  for (int64_t row = 0; row < kRows; ++row) {
    float* x = Tensor(logits).mutable_data<float>() + row * kK;
    double sum = 0;
    double squares = 0;
    for (int64_t k = 0; k < kK; ++k) {
      const double power = std::exp(double{x[k] *= static_cast<float>(row) / 4});
      sum += power;
      squares += power * power;
    }
    slack =
        std::max(slack, std::sqrt(sum * std::exp(double{*std::max_element(x, x + kK)}) / squares));
    for (int64_t k = 0; k < kK; ++k)
      product.image.mutable_data<float>()[row * kK + k] =
          static_cast<float>(std::exp(double{x[k]}) / sum);
  }
  prim::Builder b;
  b.set_arithmetic({GetParam()});
  const prim::Array weights = b.Softmax(b.Parameter(DType::kFloat32, {kRows, kK}));
  const prim::Array y = b.MatMul(weights, b.Parameter(DType::kFloat32, {kK, 32}));
  const prim::Program program = std::move(b).Finish({y});
  const auto run = [&] {
    return CompileAndRun(program, {logits, product.filter}, {{DType::kFloat32, {kRows, 32}}},
                         jit::HostTarget())
        .value()[0];
  };
  EXPECT_LE(WorstError(run(), product.Exact()), GetParam() == Precision::kBFloat16
                                                    ? Tolerance(GetParam(), kK)
                                                    : slack * Tolerance(Precision::kInt16, kK));

  Tensor(logits).mutable_data<float>()[kK] = kNan;
  const Tensor result = run();
  for (int64_t i = 0; i < result.size(); ++i)
    EXPECT_EQ(std::isnan(result.data<float>()[i]), i / 32 == 1);
}

TEST_P(Narrow, ATableKeepsTheDigitsOfEachRow) {
  constexpr int64_t kWidth = 70;
  Tensor table = Normal({1000, kWidth});
  for (int64_t i = 0; i < table.size(); ++i)
    table.mutable_data<float>()[i] *= std::exp2f(static_cast<float>(i / kWidth % 50));
  table.mutable_data<float>()[5 * kWidth + 1] = kInfinity;
  prim::Builder b;
  b.set_arithmetic({GetParam()});
  const prim::Array y = b.Gather(b.Constant(table), b.Parameter(DType::kInt32, {3}), 0);
  const prim::Program program = std::move(b).Finish({y});
  EXPECT_TRUE(std::ranges::any_of(program.instructions, &prim::Instruction::As<prim::Encode>));
  const auto run = [&](absl::Span<const int32_t> rows) {
    return CompileAndRun(program, {Tensor::Vector(rows)}, {{DType::kFloat32, {3, kWidth}}},
                         jit::HostTarget());
  };

  std::vector<double> exact;
  for (const int64_t row : {999, 0, 6})
    exact.insert(exact.end(), table.data<float>() + row * kWidth,
                 table.data<float>() + (row + 1) * kWidth);
  EXPECT_LE(WorstError(run({999, 0, 6}).value()[0], exact), Tolerance(GetParam(), kWidth));
  EXPECT_FALSE(std::isfinite(run({5, 0, 0}).value()[0].data<float>()[1]));
  EXPECT_FALSE(run({1000, 0, 0}).ok());
}

INSTANTIATE_TEST_SUITE_P(Each, Narrow,
                         testing::Values(Precision::kInt16, Precision::kBFloat16, Precision::kInt8),
                         [](const auto& info) { return std::string(PrecisionName(info.param)); });

// Each channel is scaled up as its weights are scaled down, which leaves the exact result alone.
TEST(Calibrated, FactorsUndoUnevenChannels) {
  for (Convolution& convolution :
       std::vector<Convolution>{MatMul(9, 80, 40), {Normal({2, 7, 6, 8}), Normal({3, 3, 8, 16})}}) {
    const int64_t channels = convolution.image.shape()[3];
    const int64_t k = convolution.filter.size() / convolution.outputs();
    const auto size_of = [&](int64_t i) { return i % channels == 3 ? 256.0F : 1.0F; };
    for (int64_t i = 0; i < convolution.image.size(); ++i)
      convolution.image.mutable_data<float>()[i] *= size_of(i);
    for (int64_t i = 0; i < convolution.filter.size(); ++i)
      convolution.filter.mutable_data<float>()[i] /= size_of(i / convolution.outputs());
    const auto error = [&] {
      return WorstError(convolution.Run(Precision::kInt8), convolution.Exact());
    };
    EXPECT_GT(error(), 10 * Tolerance(Precision::kInt8, k));

    convolution.calibration.means.resize(k);
    for (int64_t i = 0; i < k; ++i) convolution.calibration.factors.push_back(1 / size_of(i));
    EXPECT_LE(error(), Tolerance(Precision::kInt8, k));
  }
}

// An input that equals its mean has no rounding error of its own, and that of the weights is known.
TEST(Calibrated, MeansCancelTheRoundingOfTheWeights) {
  for (const bool rectifies : {false, true}) {
    Convolution product = MatMul(8, 96, 40);
    product.rectifies = rectifies;
    std::fill_n(product.image.mutable_data<float>(), product.image.size(), 3.0F);
    EXPECT_GT(WorstError(product.Run(Precision::kInt8), product.Exact()), 1e-3);
    product.calibration = {std::vector(96, 3.0F), std::vector(96, 0.5F)};
    EXPECT_LT(WorstError(product.Run(Precision::kInt8), product.Exact()), 1e-5);
  }
}

}  // namespace
}  // namespace planish
