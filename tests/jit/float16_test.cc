// float16 and bfloat16 in compiled code: conversions against the formats' definitions, and weights
// that are stored narrow against whole-number arithmetic.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "jit/aot/targets.h"
#include "jit/transforms/pipeline.h"
#include "primitives/builder.h"
#include "primitives/narrow_floats.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

using enum DType;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr int kSignBit = 0x8000;

struct Format {
  int infinity() const { return (kSignBit - 1) >> fraction_bits << fraction_bits; }

  // Infinity's bits give the power of two that follows the largest number.
  double Magnitude(int bits) const {
    const int bias = infinity() >> (fraction_bits + 1);
    const int exponent = bits >> fraction_bits;
    const int fraction = bits - (exponent << fraction_bits);
    return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                      std::max(exponent, 1) - bias - fraction_bits);
  }

  DType dtype;
  int fraction_bits;
};
constexpr Format kFormats[] = {{kFloat16, 10}, {kBFloat16, 7}};

Tensor FromBits(DType dtype, std::vector<uint16_t> bits) {
  return *Tensor::Wrap(dtype, {std::ssize(bits)}, bits.data()).Clone();
}

void ExpectResult(const prim::Program& program, const Tensor& argument, const Tensor& expected) {
  for (const jit::Target& target : RunnableTargets()) {
    ASSERT_OK_AND_ASSIGN(const auto results,
                         CompileAndRun(program, {argument}, {expected.type()}, target));
    EXPECT_TRUE(TensorsMatch(results[0], expected, kExact)) << "on " << target.cpu;
  }
}

void ExpectConversion(const Tensor& from, const Tensor& to) {
  prim::Builder b;
  const prim::Array y = b.Convert(b.Parameter(from.dtype(), {from.size()}), to.dtype());
  ASSERT_OK(b.status());
  ExpectResult(std::move(b).Finish({y}), from, to);
}

TEST(Float16Test, WidensEveryValue) {
  for (const Format& format : kFormats) {
    std::vector<uint16_t> bits;
    std::vector<float> values;
    for (int magnitude = 0; magnitude < kSignBit; ++magnitude) {
      const float value = magnitude < format.infinity()    ? format.Magnitude(magnitude)
                          : magnitude == format.infinity() ? kInfinity
                                                           : std::nanf("");
      bits.insert(bits.end(),
                  {static_cast<uint16_t>(magnitude), static_cast<uint16_t>(magnitude | kSignBit)});
      values.insert(values.end(), {value, -value});
    }
    ExpectConversion(FromBits(format.dtype, bits), Tensor::Vector<float>(values));
  }
}

TEST(Float16Test, RoundsToNearestEvenAroundEveryTie) {
  for (const Format& format : kFormats) {
    std::vector<float> values;
    std::vector<uint16_t> bits;
    const auto expect = [&](float value, int magnitude) {
      values.insert(values.end(), {value, -value});
      bits.insert(bits.end(),
                  {static_cast<uint16_t>(magnitude), static_cast<uint16_t>(magnitude | kSignBit)});
    };
    for (int below = 0; below < format.infinity(); ++below) {
      const auto tie =
          static_cast<float>((format.Magnitude(below) + format.Magnitude(below + 1)) / 2);
      expect(static_cast<float>(format.Magnitude(below)), below);
      expect(std::nextafter(tie, 0.0F), below);
      expect(tie, below + below % 2);
      expect(std::nextafter(tie, kInfinity), below + 1);
    }
    expect(std::numeric_limits<float>::denorm_min(), 0);
    expect(std::numeric_limits<float>::max(), format.infinity());
    expect(kInfinity, format.infinity());
    // Cutting the first NaN short would leave infinity, and rounding the second up would leave 0.
    for (const uint32_t nan : {0x7F800001U, 0x7FFFFFFFU})
      expect(std::bit_cast<float>(nan), kSignBit - 1);
    ExpectConversion(Tensor::Vector<float>(values), FromBits(format.dtype, bits));
  }
}

TEST(Float16Test, HasNoArithmeticOfItsOwn) {
  for (const bool is_matmul : {false, true}) {
    prim::Builder b;
    const prim::Array x = b.Parameter(kFloat16, {8, 8});
    is_matmul ? b.MatMul(x, x) : b.Binary(prim::Opcode::kAdd, x, x);
    EXPECT_ERROR(b.status(), "float16");
  }
}

// Small whole numbers, which every type holds and float32 sums exactly.
template <typename T>
Tensor WholeNumbers(const Shape& shape) {
  std::mt19937 random(shape.num_elements());
  std::vector<T> values(shape.num_elements());
  for (T& value : values) value = T(static_cast<float>(random() % 17) - 8);
  return Tensor::Of<T>(shape, values);
}

template <typename T>
struct NarrowMatMul {
  static constexpr int64_t kDepth = 200;
  static constexpr int64_t kColumns = 77;

  explicit NarrowMatMul(int64_t rows, Precision precision = Precision::kFloat32)
      : x(WholeNumbers<float>({rows, kDepth})) {
    prim::Builder b;
    b.set_arithmetic({precision});
    const prim::Array lhs = b.Parameter(kFloat32, {rows, kDepth});
    const prim::Array weights =
        b.Convert(b.Constant(WholeNumbers<T>({kColumns, kDepth})), kFloat32);
    const prim::Array y = b.MatMul(lhs, b.Transpose(weights, {1, 0}));
    program = std::move(b).Finish({y});

    const Tensor w = WholeNumbers<float>({kColumns, kDepth});
    std::vector<float> sums(rows * kColumns);
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      for (int64_t k = 0; k < kDepth; ++k)
        sums[i] +=
            x.data<float>()[i / kColumns * kDepth + k] * w.data<float>()[i % kColumns * kDepth + k];
    }
    expected = Tensor::Of<float>({rows, kColumns}, sums);
  }

  // What the matmul loads its RHS as, or kUnknown unless that is a constant.
  DType PanelType() const {
    jit::WeightCache cache;
    const auto scheduled =
        *jit::ScheduleProgram(program, {}, jit::NamedTargets()[0].target, 1, cache);
    const jit::LoopNest& nest = scheduled.nests.back().nest;
    const jit::Expr& rhs = nest.exprs[jit::MatMulOperands(nest).rhs];
    return scheduled.buffers[nest.BufferOf(rhs.access)].constant.dtype();
  }

  Tensor x;
  Tensor expected;
  prim::Program program;
};

template <typename T>
class NarrowWeightsTest : public testing::Test {};
using WeightTypes = testing::Types<Half, BFloat16, int8_t>;
TYPED_TEST_SUITE(NarrowWeightsTest, WeightTypes);

TYPED_TEST(NarrowWeightsTest, StayNarrowForFewRows) {
  for (const int64_t rows : {1, 7}) {
    const NarrowMatMul<TypeParam> matmul(rows);
    EXPECT_EQ(matmul.PanelType(), kDTypeOf<TypeParam>);
    ExpectResult(matmul.program, matmul.x, matmul.expected);
  }
}

TYPED_TEST(NarrowWeightsTest, AreWidenedOnceForManyRows) {
  const NarrowMatMul<TypeParam> matmul(50);
  EXPECT_EQ(matmul.PanelType(), kFloat32);
  ExpectResult(matmul.program, matmul.x, matmul.expected);
}

TYPED_TEST(NarrowWeightsTest, AreEncodedForAPrecision) {
  const NarrowMatMul<TypeParam> matmul(7, Precision::kBFloat16);
  EXPECT_EQ(matmul.PanelType(), kInt32);
  ExpectResult(matmul.program, matmul.x, matmul.expected);
}

}  // namespace
}  // namespace planish
