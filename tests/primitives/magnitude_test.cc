#include "primitives/magnitude.h"

#include <limits>

#include "gtest/gtest.h"
#include "primitives/builder.h"

namespace planish::prim {
namespace {

using enum Opcode;

TEST(IsAlwaysModerate, HoldsOnlyWhereNoInputCouldMakeNanOrInfinity) {
  Builder b;
  const auto is_moderate = [&](const Array& x) { return IsAlwaysModerate(b.program(), x.id); };
  const Array floats = b.Parameter(DType::kFloat32, {4});
  const Array whole = b.Convert(b.Parameter(DType::kInt32, {4}), DType::kFloat32);
  const auto vector = [&](float last) {
    return b.Constant(Tensor::Vector<float>({1, 2, 3, last}));
  };

  EXPECT_TRUE(is_moderate(b.Binary(kAdd, b.Binary(kMul, whole, vector(4)), whole)));
  EXPECT_TRUE(is_moderate(b.Unary(kFloor, b.Binary(kDiv, b.Reduce(kAdd, whole, {0}), 0.01))));
  // A clamp lets NaN through.
  EXPECT_FALSE(is_moderate(b.Binary(kMax, b.Binary(kMin, floats, 1), 0)));
  EXPECT_FALSE(is_moderate(b.Binary(kMul, floats, 0)));
  EXPECT_FALSE(is_moderate(b.Binary(kAdd, whole, vector(std::numeric_limits<float>::quiet_NaN()))));
  EXPECT_FALSE(is_moderate(b.Binary(kMul, b.Binary(kMul, whole, 1e30), 1e-30)));
  EXPECT_FALSE(is_moderate(b.Binary(kDiv, whole, vector(0))));
  EXPECT_FALSE(is_moderate(b.Binary(kDiv, whole, 0)));
  EXPECT_FALSE(is_moderate(b.Unary(kSqrt, whole)));
}

}  // namespace
}  // namespace planish::prim
