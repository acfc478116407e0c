#include "passes/constants/fold_pads_into_convolutions.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class FoldPadsIntoConvolutionsTest : public ExpressionTest {
 protected:
  FoldPadsIntoConvolutionsTest()
      : ExpressionTest(FoldPadsIntoConvolutions{.is_for_export = true}) {}
};

std::string Convolution(absl::string_view input, absl::string_view attrs = R"(padding = "VALID")",
                        absl::string_view op = "Conv2D") {
  return absl::StrCat(op, "(", input, ", float32[3,3,1,1]{2}) {strides = [1, 1, 1, 1], ", attrs,
                      "}");
}

TEST_F(FoldPadsIntoConvolutionsTest, PaddingThatIsEvenBecomesSame) {
  Given("%x: float32[?,8,8,1]");
  Becomes(Convolution("Pad(%x, int32[4,2]{0, 0, 1, 1, 1, 1, 0, 0})"),
          Convolution("%x", R"(padding = "SAME")"));
}

TEST_F(FoldPadsIntoConvolutionsTest, AddsToTheConvolutionsOwnPadding) {
  Given("%x: float32[?,8,8,1]");
  Becomes(
      Convolution("Pad(%x, int32[4,2]{0, 0, 2, 0, 0, 3, 0, 0})", R"(padding = "SAME")"),
      Convolution("%x", R"(padding = "EXPLICIT", explicit_paddings = [0, 0, 3, 1, 1, 4, 0, 0])"));
}

TEST_F(FoldPadsIntoConvolutionsTest, SaysWhyAPadStays) {
  Given("%x: float32[?,8,8,1], %w: float32[3,3,1,1]");
  const std::string pad = "Pad(%x, int32[4,2]{0, 0, 1, 1, 1, 1, 0, 0})";
  Stays(Convolution("PadV2(%x, int32[4,2]{0, 0, 1, 1, 1, 1, 0, 0}, 1.0)"), "not zero");
  Stays(Convolution("Pad(%x, int32[4,2]{1, 0, 0, 0, 0, 0, 0, 0})"), "the batch or the channels");
  Stays(Convolution("Pad(%x, int32[4,2]{0, 0, 2, 0, 0, 3, 0, 0})", R"(padding = "VALID")",
                    "DepthwiseConv2dNative"),
        "TensorFlow 1.15");
  Stays(Convolution(pad) + ", " + pad, "other readers");
  Stays("Conv2D(" + pad + R"(, %w) {strides = [1, 1, 1, 1], padding = "VALID"})",
        "may not be finite");
}

}  // namespace
}  // namespace planish
