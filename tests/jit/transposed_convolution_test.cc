// The lowering of transposed convolution shares no code with its kernel, so each checks the other.

#include <limits>
#include <random>

#include "graph/inference.h"
#include "graph/text/attr_syntax.h"
#include "ops/lower.h"
#include "tests/jit/harness.h"
#include "tests/ops/golden_case.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

class RandomCase {
 public:
  explicit RandomCase(int seed) : random_(seed) {}

  GoldenCase Draw() {
    const int groups = Between(1, 2);
    const int group_channels = Between(1, 5);
    Dims image = {Between(1, 2)};
    Dims output = image;
    Dims filter;
    Dims strides = {1};
    Dims dilations = {1};
    Dims paddings = {0, 0};
    for (int axis = 0; axis < 2; ++axis) {
      const int size = filter.emplace_back(Between(1, 5));
      const int stride = strides.emplace_back(Between(1, size + 2));
      const int span = (size - 1) * dilations.emplace_back(stride == 1 ? Between(1, 3) : 1) + 1;
      const int padding = paddings.emplace_back(Between(0, 4));
      const int padded = padding + paddings.emplace_back(Between(0, 4)) +
                         image.emplace_back(std::max(span - padding, 1) + Between(1, 6));
      output.push_back((padded - span) / stride + 1);
    }
    image.push_back(groups * group_channels);
    output.push_back(groups * Between(1, 4));
    filter.insert(filter.end(), {group_channels, output.back()});
    strides.push_back(1);
    dilations.push_back(1);
    paddings.insert(paddings.end(), {0, 0});
    return {{},
            "Conv2DBackpropInputV2",
            {{"strides", Attr::ListOf(strides)},
             {"dilations", Attr::ListOf(dilations)},
             {"padding", "EXPLICIT"},
             {"explicit_paddings", Attr::ListOf(paddings)}},
            {WholeNumbers(image), WholeNumbers(filter), WholeNumbers(output)}};
  }

 private:
  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  // Their sums are exact in any order.
  Tensor WholeNumbers(DimSpan dims) {
    std::vector<float> values(Product(dims));
    for (float& value : values) value = static_cast<float>(Between(-9, 9));
    return Tensor::Of<float>(Shape(dims), values);
  }

  std::mt19937 random_;
};

TEST(TransposedConvolutionTest, CompiledCodeAgreesWithTheKernel) {
  const std::vector<jit::Target> targets = RunnableTargets();
  ThreadPool pool(1);
  for (int seed = 0; seed < 60; ++seed) {
    const GoldenCase drawn = RandomCase(seed).Draw();
    SCOPED_TRACE(absl::StrCat("seed ", seed, " ", PrintAttrs(drawn.attrs)));
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, drawn.Evaluate(pool));
    ASSERT_OK_AND_ASSIGN(
        const GoldenGraph graph,
        drawn.Build(seed % 2 == 0 ? InputForm::kParameters : InputForm::kConstants));
    ASSERT_OK_AND_ASSIGN(const prim::Program program, LowerGraph(graph.module.main));
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> actual,
                         CompileAndRun(program, graph.arguments, OutputTypesOf(*graph.node),
                                       targets[seed / 2 % targets.size()]));
    EXPECT_TRUE(TensorsMatch(actual[0], expected[0]));
  }
}

// The padding's zeros would spread an infinite weight to pixels that it does not reach.
TEST(TransposedConvolutionTest, LeavesAWeightThatIsNotFiniteToTheKernel) {
  GoldenCase drawn = RandomCase(0).Draw();
  drawn.inputs[1].mutable_data<float>()[0] = std::numeric_limits<float>::infinity();
  ASSERT_OK_AND_ASSIGN(const GoldenGraph constant, drawn.Build(InputForm::kConstants));
  EXPECT_ERROR(LowerGraph(constant.module.main), "not finite");
  ASSERT_OK_AND_ASSIGN(const GoldenGraph fed, drawn.Build(InputForm::kParameters));
  ASSERT_OK_AND_ASSIGN(const prim::Program program, LowerGraph(fed.module.main));
  EXPECT_FALSE(
      CompileAndRun(program, fed.arguments, OutputTypesOf(*fed.node), RunnableTargets()[0]).ok());
}

}  // namespace
}  // namespace planish
