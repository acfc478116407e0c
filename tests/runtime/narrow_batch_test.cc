// In narrow arithmetic no image affects another, whichever algorithm a convolution gets.

#include <algorithm>
#include <limits>
#include <random>

#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// Winograd's algorithm suits the first, and widening the second.
constexpr char kModel[] = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[2,32,32,128]}
  %seed = Const() {value = int32[2]{1, 2}}
  %wide = Const() {value = int32[4]{3, 3, 128, 128}}
  %long = Const() {value = int32[4]{1, 9, 128, 4}}
  %w = StatelessRandomNormal(%wide, %seed) {dtype = float32}
  %v = StatelessRandomNormal(%long, %seed) {dtype = float32}
  %h = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %y = Conv2D(%h, %v) {strides = [1, 1, 1, 1], padding = "SAME"}
  return
})";

TEST(NarrowBatchTest, AHugeOrInfinitePixelLeavesTheOtherImageAlone) {
  SessionOptions options{.threads = 1};
  options.optimizer.precision = Precision::kInt16;
  ASSERT_OK_AND_ASSIGN(Module module, ParseModule(kModel, BuiltinOps()));
  Session session(std::move(module), options, MakeJitCompiler());
  std::vector<float> pixels(size_t{2} * 32 * 32 * 128);
  std::mt19937 random(1);
  std::ranges::generate(pixels, [&] { return std::normal_distribution<float>()(random); });
  const auto second_image = [&](float first_pixel) {
    pixels[0] = first_pixel;
    const Tensor y =
        session.Run({{"x", Tensor::Of<float>({2, 32, 32, 128}, pixels)}}, {"y"}).value()[0];
    return std::string(y.bytes().substr(y.byte_size() / 2));
  };
  const std::string expected = second_image(1);
  EXPECT_TRUE(second_image(1e20F) == expected);
  EXPECT_TRUE(second_image(std::numeric_limits<float>::infinity()) == expected);
}

}  // namespace
}  // namespace planish
