#include "jit/transforms/weight_cache.h"

#include <vector>

#include "absl/hash/hash.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

// No sample of a hash has `odd_one`.
Tensor Weights(float odd_one = 0) {
  std::vector<float> values(1 << 16);
  values[1500] = odd_one;
  return Tensor::Vector<float>(values);
}

class WeightCacheTest : public testing::Test {
 protected:
  // Each result that is made is the next number.
  Tensor Get(const Tensor& weights, const WeightForm& form = {}) {
    return cache_.Get(weights, form, [&] { return Tensor::Scalar(++made_); }).value();
  }

  WeightCache cache_;
  int32_t made_ = 0;
};

TEST_F(WeightCacheTest, EqualWeightsShareAFormWhileItIsHeld) {
  const Tensor weights = Weights();
  {
    const Tensor first = Get(weights);
    EXPECT_EQ(Get(weights).raw(), first.raw());
    EXPECT_EQ(Get(Weights().Reshaped({256, 256})).raw(), first.raw());
    EXPECT_EQ(made_, 1);
  }
  EXPECT_EQ(weights.owner().use_count(), 1);
  EXPECT_EQ(Get(weights), Tensor::Scalar(2));
}

TEST_F(WeightCacheTest, OtherWeightsAndOtherFormsShareNothing) {
  ASSERT_EQ(absl::HashOf(Weights()), absl::HashOf(Weights(1)));
  const Tensor weights = Weights();
  const std::vector<Tensor> held = {Get(weights), Get(Weights(1)),
                                    Get(weights, {.derivation = {Buffer::Widen{}}}),
                                    Get(weights, {.panels = PanelLayout{.width = 16}}),
                                    Get(weights, {.panels = PanelLayout{.width = 32}})};
  EXPECT_EQ(made_, std::ssize(held));
}

TEST_F(WeightCacheTest, NoLockIsHeldWhileAFormIsMadeAndTheFirstToFinishWins) {
  const Tensor weights = Weights();
  Tensor sooner;
  const auto later = cache_.Get(weights, {}, [&] {
    sooner = Get(weights);
    return Tensor::Scalar(-1);
  });
  EXPECT_EQ(later.value().raw(), sooner.raw());
}

}  // namespace
}  // namespace planish::jit
