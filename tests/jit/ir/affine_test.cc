#include "jit/ir/affine.h"

#include <random>

#include "gtest/gtest.h"

namespace planish::jit {
namespace {

int64_t At(const StridedView& view, int64_t position) {
  int64_t address = view.offset;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    address += position % view.dims[axis] * view.strides[axis];
    position /= view.dims[axis];
  }
  return address;
}

TEST(AffineTest, WhateverComposesAgreesWithTheViewAtEveryPoint) {
  std::mt19937 random(1);
  const auto between = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random);
  };
  int composed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const StridedView view{{between(1, 4), between(1, 4), between(1, 6)},
                           {between(-50, 50), between(-50, 50), between(-50, 50)},
                           7};
    const StridedView loops{{between(1, 4), between(1, 4)},
                            {between(-6, 12), between(-2, 3)},
                            between(0, view.size() - 1)};
    const std::optional<SymAffine> result =
        Compose({loops.offset, loops.strides}, AsSymView(view), loops.dims);
    if (!result) continue;
    ++composed;
    for (int64_t point = 0; point < loops.size(); ++point) {
      ASSERT_EQ(At({loops.dims, result->strides.typical(), result->offset.typical()}, point),
                At(view, At(loops, point)));
    }
  }
  EXPECT_GT(composed, 2000);
}

TEST(AffineTest, WhateverComposesForFreeSizesHoldsAtEachOfThem) {
  std::mt19937 random(1);
  const SymInt a = SymInt::Symbol(0);
  const SymInt b = SymInt::Symbol(1);
  const SymDims sizes = {1, 2, 3, a, b, a + 1, 2 * a, a * b};
  const auto size = [&] { return sizes[random() % sizes.size()]; };
  int composed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const SymView view{{size(), size()}, {100, 7}};
    const SymView loops{{size(), size()}, {size(), size()}, size() - 1};
    const std::optional<SymAffine> result =
        Compose({loops.offset, loops.strides}, view, loops.dims);
    if (!result) continue;
    ++composed;
    for (const Dims& symbols : {Dims{1, 1}, {1, 4}, {2, 1}, {3, 2}}) {
      const auto bound = [&](const SymView& free) {
        return StridedView{free.dims.At(symbols), free.strides.At(symbols),
                           free.offset.At(symbols)};
      };
      for (int64_t point = 0; point < loops.size().At(symbols); ++point) {
        ASSERT_EQ(At(bound({loops.dims, result->strides, result->offset}), point),
                  At(bound(view), At(bound(loops), point)));
      }
    }
  }
  EXPECT_GT(composed, 100);
}

}  // namespace
}  // namespace planish::jit
