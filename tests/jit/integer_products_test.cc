// Matmuls and convolutions of 8-bit codes, against integer arithmetic.

#include "primitives/integer_products.h"

#include <random>

#include "primitives/encoding.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

constexpr DType kSigned = DType::kInt8;
constexpr DType kUnsigned = DType::kUInt8;

// Mostly the extremes of either type, unless one byte is given for all.
Tensor Codes(DType dtype, const Shape& shape, std::optional<uint8_t> byte = std::nullopt) {
  static std::mt19937 random(1);
  constexpr uint8_t kExtremes[] = {0, 127, 128, 255};
  std::vector<uint8_t> bytes(shape.num_elements());
  for (uint8_t& each : bytes)
    each = byte.value_or(random() % 4 == 0 ? random() : kExtremes[random() % 4]);
  return prim::Reinterpreted(Tensor::Of<uint8_t>(shape, bytes), dtype);
}

struct Factor {
  int64_t At(int64_t index) const {
    return codes.IntAt(index) - (zero_points.empty() ? 0 : zero_points[index % zero_points.size()]);
  }

  prim::Coded Lower(prim::Builder& b, bool is_constant) const {
    const prim::Array fed = b.Parameter(codes.dtype(), codes.shape().dims());
    prim::Coded coded{is_constant ? b.Constant(codes) : fed};
    if (zero_points.size() == 1) coded.zero_point = b.Scalar(DType::kInt32, zero_points[0]);
    if (zero_points.size() > 1) coded.zero_point = b.Constant(Tensor::Vector<int32_t>(zero_points));
    return coded;
  }

  Tensor codes;
  // None, one, or one for each column.
  std::vector<int32_t> zero_points;
};

std::vector<int32_t> ZeroPoints(DType dtype, int64_t count) {
  const Dims codes = Codes(dtype, {count}).ToInts();
  return {codes.begin(), codes.end()};
}

using Product = std::function<prim::Array(prim::Builder&, const prim::Coded&, const prim::Coded&)>;

// On one target after another, or with `everywhere` on all. The sums wrap, as int32 does.
void Check(const Factor& lhs, const Factor& rhs, const Product& product,
           const std::vector<int64_t>& sums, bool everywhere) {
  static const std::vector<jit::Target> targets = DotTargets();
  static size_t turn = 0;
  const Tensor expected = Tensor::Vector<int32_t>(std::vector<int32_t>(sums.begin(), sums.end()));
  for (const bool is_constant : {true, false}) {
    prim::Builder b;
    const prim::Coded left = lhs.Lower(b, /*is_constant=*/false);
    const prim::Array result = product(b, left, rhs.Lower(b, is_constant));
    ASSERT_OK(b.status());
    EXPECT_TRUE(b.is_exact());
    const prim::Program program = std::move(b).Finish({result});
    for (size_t i = 0; i < (everywhere ? targets.size() : 1); ++i) {
      const jit::Target& target = targets[++turn % targets.size()];
      ASSERT_OK_AND_ASSIGN(const auto results,
                           CompileAndRun(program, {lhs.codes, rhs.codes}, {expected.type()}, target,
                                         {.shapes_vary = turn % 7 == 0}));
      EXPECT_TRUE(TensorsMatch(results[0], expected))
          << lhs.codes.type().ToString() << " by " << rhs.codes.type().ToString() << " on "
          << target.cpu << (is_constant ? ", constant" : "");
    }
  }
}

// The LHS is [batch, rows, k], and the RHS has a batch or none.
void CheckMatMul(const Factor& lhs, const Factor& rhs, bool everywhere = false) {
  const int64_t rows = lhs.codes.shape()[1];
  const int64_t k = lhs.codes.shape()[2];
  const int64_t columns = rhs.codes.shape().dims().back();
  std::vector<int64_t> sums(lhs.codes.size() / k * columns);
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    const int64_t matrix = i / columns / rows * k * columns % rhs.codes.size();
    for (int64_t j = 0; j < k; ++j)
      sums[i] += lhs.At(i / columns * k + j) * rhs.At(matrix + j * columns + i % columns);
  }
  Check(lhs, rhs, prim::IntegerMatMul, sums, everywhere);
}

void CheckConv(const Factor& image, const Factor& filter, int64_t stride, int64_t dilation,
               int64_t padding, bool everywhere = false) {
  const Shape& in = image.codes.shape();
  const int64_t taps = filter.codes.shape()[0];
  const int64_t channels = filter.codes.shape()[2];
  const int64_t outputs = filter.codes.shape()[3];
  const auto side = [&](int axis) {
    return (in[axis] + 2 * padding - (taps - 1) * dilation - 1) / stride + 1;
  };
  std::vector<int64_t> sums(in[0] * side(1) * side(2) * outputs);
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    const int64_t position = i / outputs;
    const int64_t group = i % outputs / (outputs / (in[3] / channels));
    for (int64_t tap = 0; tap < taps * taps; ++tap) {
      const int64_t row = position / side(2) % side(1) * stride + tap / taps * dilation - padding;
      const int64_t column = position % side(2) * stride + tap % taps * dilation - padding;
      if (row < 0 || row >= in[1] || column < 0 || column >= in[2]) continue;
      const int64_t pixel = (position / (side(1) * side(2)) * in[1] + row) * in[2] + column;
      for (int64_t c = 0; c < channels; ++c) {
        sums[i] += image.At(pixel * in[3] + group * channels + c) *
                   filter.At((tap * channels + c) * outputs + i % outputs);
      }
    }
  }
  const Dims margins(2, padding);
  const prim::Window window{{taps, taps}, {stride, stride}, {dilation, dilation}, margins, margins};
  Check(
      image, filter,
      [&](prim::Builder& b, const prim::Coded& lhs, const prim::Coded& rhs) {
        return IntegerConv(b, lhs, rhs, window);
      },
      sums, everywhere);
}

TEST(IntegerMatMul, TakesEitherTypeWithAnyZeroPoints) {
  for (const DType left : {kSigned, kUnsigned}) {
    for (const DType right : {kSigned, kUnsigned}) {
      const Tensor lhs = Codes(left, {2, 7, 37});
      const Tensor rhs = Codes(right, {37, 21});
      CheckMatMul({lhs}, {rhs});
      CheckMatMul({lhs, {3}}, {rhs});
      CheckMatMul({lhs}, {rhs, {100}});
      CheckMatMul({lhs, {-1000}}, {rhs, ZeroPoints(right, 21)});
    }
  }
}

TEST(IntegerMatMul, TakesAnySizes) {
  for (const auto& [rows, k, columns] :
       {std::array<int64_t, 3>{1, 1, 1}, {5, 3, 9}, {1, 64, 2}, {9, 5, 1}, {50, 1101, 70}}) {
    CheckMatMul({Codes(kSigned, {2, rows, k}), {-7}}, {Codes(kUnsigned, {2, k, columns}), {9}});
  }
}

// Two products of 255 and -128 saturate an int16, and 70,000 of 255 by 255 wrap an int32.
TEST(IntegerMatMul, IsExactAtTheExtremesOnEveryTarget) {
  CheckMatMul({Codes(kUnsigned, {1, 3, 4096}, 255)}, {Codes(kSigned, {4096, 17}, 128)}, true);
  CheckMatMul({Codes(kSigned, {1, 2, 70000}, 128), {127}}, {Codes(kUnsigned, {70000, 5}, 0), {255}},
              true);
  CheckMatMul({Codes(kSigned, {1, 19, 203})}, {Codes(kSigned, {203, 45})}, true);
}

TEST(IntegerConv, PadsWithTheZeroPointOnEveryTarget) {
  CheckConv({Codes(kUnsigned, {2, 9, 8, 6}), {255}},
            {Codes(kSigned, {3, 3, 6, 20}), ZeroPoints(kSigned, 20)}, 1, 1, 1, true);
  CheckConv({Codes(kSigned, {1, 6, 7, 16}, 127), {-128}}, {Codes(kUnsigned, {3, 3, 16, 33}, 0)}, 1,
            1, 1, true);
}

TEST(IntegerConv, TakesStridesDilationsAndGroups) {
  for (const auto& [channels, groups] :
       {std::pair<int64_t, int64_t>{1, 1}, {3, 1}, {8, 2}, {3, 3}, {1, 6}}) {
    const Factor image{Codes(kUnsigned, {2, 9, 10, channels * groups}), {77}};
    const auto filter = [&, depth = channels](int64_t taps) {
      return Factor{Codes(kUnsigned, {taps, taps, depth, 18}), ZeroPoints(kUnsigned, 18)};
    };
    CheckConv(image, filter(3), 2, 1, 1);
    CheckConv(image, filter(3), 1, 2, 0);
    CheckConv({image.codes}, filter(1), 1, 1, 0);
  }
}

TEST(MatMul, MultipliesConvertedBytesOnTheDots) {
  const Factor lhs{Codes(kSigned, {5, 40})};
  const Factor rhs{Codes(kUnsigned, {9, 40})};
  std::vector<float> sums(45);
  for (int64_t i = 0; i < std::ssize(sums) * 40; ++i)
    sums[i / 40] += static_cast<float>(lhs.At(i / 360 * 40 + i % 40) * rhs.At(i % 360));
  prim::Builder b;
  const prim::Array left = b.Convert(lhs.Lower(b, false).codes, DType::kFloat32);
  const prim::Array right = b.Convert(rhs.Lower(b, true).codes, DType::kFloat32);
  const prim::Array product = b.MatMul(left, b.Transpose(right, {1, 0}));
  const prim::Program program = std::move(b).Finish({product});
  EXPECT_TRUE(std::ranges::any_of(program.instructions, &prim::Instruction::As<prim::Words>));
  const Tensor expected = Tensor::Vector<float>(sums);
  ASSERT_OK_AND_ASSIGN(const auto results, CompileAndRun(program, {lhs.codes, rhs.codes},
                                                         {expected.type()}, DotTargets()[0]));
  EXPECT_TRUE(TensorsMatch(results[0], expected, kExact));
}

}  // namespace
}  // namespace planish
