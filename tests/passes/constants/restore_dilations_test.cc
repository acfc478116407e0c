#include "passes/constants/restore_dilations.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class RestoreDilationsTest : public ExpressionTest {
 protected:
  RestoreDilationsTest() : ExpressionTest(RestoreDilations{.is_for_export = true}) {}
};

std::string Convolution(absl::string_view input, absl::string_view attrs = R"(padding = "VALID")",
                        absl::string_view op = "Conv2D") {
  return absl::StrCat(op, "(", input, ", float32[3,3,1,1]{2}) {strides = [1, 1, 1, 1], ", attrs,
                      "}");
}

std::string Atrous(absl::string_view pads, absl::string_view crops,
                   absl::string_view op = "Conv2D") {
  const std::string phases = absl::StrCat("SpaceToBatchND(%x, [2, 2], int32[2,2]{", pads, "})");
  return absl::StrCat("BatchToSpaceND(", Convolution(phases, R"(padding = "VALID")", op),
                      ", [2, 2], int32[2,2]{", crops, "})");
}

TEST_F(RestoreDilationsTest, FindsTheDilationAndThePadding) {
  Given("%x: float32[?,8,7,1]");
  Becomes(Atrous("2, 2, 2, 3", "0, 0, 0, 1"),
          Convolution("%x", R"(padding = "SAME", dilations = [1, 2, 2, 1])"));
  Becomes(Atrous("0, 0, 0, 1", "0, 0, 0, 1"),
          Convolution("%x", R"(padding = "VALID", dilations = [1, 2, 2, 1])"));
  Becomes(Atrous("4, 0, 0, 1", "0, 0, 0, 0"), Convolution("%x", R"(padding = "EXPLICIT",
      explicit_paddings = [0, 0, 4, 0, 0, 1, 0, 0], dilations = [1, 2, 2, 1])"));
}

TEST_F(RestoreDilationsTest, FindsAConvolutionInOneDimension) {
  Given("%x: float32[?,8,1]");
  Becomes(R"(BatchToSpaceND(Squeeze(Conv2D(
                 ExpandDims(SpaceToBatchND(%x, [4], int32[1,2]{4, 4}), -3), float32[1,3,1,1]{2})
                 {strides = [1, 1, 1, 1], padding = "VALID"}) {squeeze_dims = [-3]},
                 [4], int32[1,2]{0}))",
          R"(Squeeze(Conv2D(ExpandDims(%x, -3), float32[1,3,1,1]{2})
                 {strides = [1, 1, 1, 1], padding = "SAME", dilations = [1, 1, 4, 1]})
                 {squeeze_dims = [-3]})");
}

TEST_F(RestoreDilationsTest, SaysWhyItLeavesThePattern) {
  Given("%x: float32[?,8,8,1]");
  Stays(Atrous("0, 0, 0, 0", "1, 0, 0, 0"), "crops more");
  Stays(Atrous("0, 0, 0, 0", "0, 0, 0, 0", "DepthwiseConv2dNative"), "does not dilate");
  Given("%x: float32[?,?,8,1]");
  Stays(Atrous("0, 0, 0, 0", "0, 0, 0, 0"), "depend on the input's size");
}

}  // namespace
}  // namespace planish
