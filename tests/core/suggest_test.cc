#include "core/suggest.h"

#include "gtest/gtest.h"

namespace planish {
namespace {

TEST(SuggestTest, OffersTheNearestFewNames) {
  EXPECT_EQ(SuggestNames("imput", {"output_bias", "input"}), "; did you mean 'input'?");
  EXPECT_EQ(SuggestNames("softmax", {"model/head/Softmax"}),
            "; did you mean 'model/head/Softmax'?");
  EXPECT_EQ(SuggestNames("dense", {"dense_2", "dense_1", "Dense", "dense_3"}),
            "; did you mean 'Dense', 'dense_1' or 'dense_2'?");
  EXPECT_EQ(SuggestNames("logits", {"image", "weights/read"}), "");
  EXPECT_EQ(SuggestNames("logits", {}), "");
}

}  // namespace
}  // namespace planish
