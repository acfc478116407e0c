#include "jit/transforms/fusion.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"
#include "jit/ir/affine.h"
#include "jit/schedule/schedule.h"
#include "primitives/builder.h"

namespace planish::jit {
namespace {

using prim::Array;
using enum prim::Opcode;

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
    const std::optional<Affine> result = Compose({loops.offset, loops.strides}, view, loops.dims);
    if (!result) continue;
    ++composed;
    for (int64_t point = 0; point < loops.size(); ++point) {
      ASSERT_EQ(At({loops.dims, result->strides, result->offset}, point),
                At(view, At(loops, point)));
    }
  }
  EXPECT_GT(composed, 2000);
}

class FusionTest : public testing::Test {
 protected:
  Array Input(DimSpan dims) { return b_.Parameter(DType::kFloat32, dims); }

  std::vector<LoopNest> Nests(absl::Span<const Array> results, bool may_recompute = false) {
    EXPECT_TRUE(b_.status().ok()) << b_.status();
    return Fuse(prim::Builder(b_).Finish(results), {may_recompute}).nests;
  }

  prim::Builder b_;
};

TEST_F(FusionTest, ElementwiseChainWithBroadcastsIsOneNest) {
  const Array sum = b_.Binary(kAdd, Input({5, 7, 9}), Input({9}));
  const std::vector<LoopNest> nests = Nests({b_.Binary(kMul, sum, b_.Unary(kLogistic, sum))});
  ASSERT_EQ(nests.size(), 1);
  EXPECT_EQ(nests[0].extents, (Dims{35, 9}));
}

TEST_F(FusionTest, ConvolutionTakesItsEpilogueAndNeedsNoPatchBuffer) {
  const Array conv = b_.Conv(Input({1, 10, 12, 8}), Input({3, 3, 8, 16}),
                             {{3, 3}, {1, 1}, {1, 1}, {0, 0}, {0, 0}});
  const std::vector<LoopNest> nests =
      Nests({b_.Binary(kMax, b_.Binary(kAdd, conv, Input({16})), 0.0)});
  ASSERT_EQ(nests.size(), 1);
  EXPECT_TRUE(nests[0].is_matmul);
  EXPECT_EQ(nests[0].extents, (Dims{8, 10, 16, 3, 24}));
}

TEST_F(FusionTest, ProductWritesStraightIntoAConcatenation) {
  const Array x = Input({6, 20});
  const Array joined = b_.Concat({b_.MatMul(x, Input({20, 16})), b_.MatMul(x, Input({20, 32}))}, 1);
  const std::vector<LoopNest> nests = Nests({joined});
  ASSERT_EQ(nests.size(), 2);
  EXPECT_EQ(nests[1].store.index.strides, (Dims{48, 1, 0}));
}

TEST_F(FusionTest, ProducerJoinsAReduction) {
  EXPECT_EQ(Nests({b_.Reduce(kAdd, b_.Unary(kExp, Input({30, 40})), {1})}).size(), 1);
}

TEST_F(FusionTest, BroadcastValueIsComputedOnce) {
  EXPECT_EQ(Nests({b_.Binary(kMul, Input({30, 40}), b_.Unary(kExp, Input({40})))}, true).size(), 2);
}

TEST_F(FusionTest, CheapValueIsRecomputedOnlyIfAllowed) {
  const Array difference = b_.Binary(kSub, Input({100, 1}), Input({100}));
  const std::vector<Array> results = {b_.Reduce(kAdd, difference, {1}),
                                      b_.Reduce(kMax, difference, {1})};
  EXPECT_EQ(Nests(results, false).size(), 3);
  EXPECT_EQ(Nests(results, true).size(), 2);
}

TEST_F(FusionTest, ProductTilesFitTheRegisters) {
  for (const int64_t size : {3, 7, 49, 100, 384}) {
    const LoopNest nest = Nests({b_.MatMul(Input({size, 64}), Input({64, 3 * size}))})[0];
    for (const Target& target :
         {Target{.resources = {.vector_bytes = 32, .vector_registers = 16}},
          Target{.resources = {.vector_bytes = 64, .vector_registers = 32}},
          Target{.resources = {.vector_bytes = 16, .vector_registers = 32}}}) {
      const Schedule schedule = ChooseSchedule(nest, target);
      const int64_t rows = schedule.loops[0].tile;
      const int64_t vectors = CeilDiv(schedule.loops[1].tile, schedule.lanes);
      EXPECT_LE(rows * vectors + (rows > 1 ? vectors : 0) + 1, target.resources.vector_registers);
      if (size >= 49) EXPECT_GE(rows * vectors, 8);
    }
  }
}

}  // namespace
}  // namespace planish::jit
