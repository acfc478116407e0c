// Which code a session gives each new shape.

#include <numeric>

#include "core/limits.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/shape_pattern.h"
#include "runtime/session.h"
#include "tests/runtime/counting_compiler.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// y[b, i] = (x[b, i] + table[i] + length) * mask[b, i]
constexpr char kModel[] = R"(graph() {
  %x = Placeholder() {dtype = int32, shape = shape[?,?]}
  %mask = Placeholder() {dtype = int32, shape = shape[?,?]}
  %zero = Const() {value = int32[]{0}}
  %one = Const() {value = int32[]{1}}
  %limit = Const() {value = int32[]{100}}
  %axes = Const() {value = int32[2]{0, 1}}
  %message = Const() {value = string[]{"x is negative"}}
  %signs = GreaterEqual(%x, %zero)
  %ok = All(%signs, %axes)
  %check = Assert(%ok, %message)
  %table = Range(%zero, %limit, %one)
  %dims = Shape(%x)
  %length = GatherV2(%dims, %one, %zero)
  %positions = Range(%zero, %length, %one)
  %picked = GatherV2(%table, %positions, %zero)
  %shifted = AddV2(%picked, %length)
  %sum = AddV2(%x, %shifted) after(%check)
  %y = Mul(%sum, %mask)
  return
})";

class FreeSizesTest : public testing::Test {
 protected:
  static Tensor Filled(const Shape& shape, int32_t value) {
    return Tensor::Of<int32_t>(shape, std::vector<int32_t>(shape.num_elements(), value));
  }

  absl::StatusOr<std::vector<Tensor>> Run(const Tensor& x, const Shape& mask) {
    return session_.Run({{"x", x}, {"mask", Filled(mask, 2)}}, {"y", "length"});
  }

  void Check(int64_t batch, int64_t length, const std::optional<Shape>& mask = std::nullopt) {
    std::vector<int32_t> expected(batch * length);
    for (int64_t i = 0; i < batch * length; ++i)
      expected[i] = static_cast<int32_t>(2 * (7 + i % length + length));
    ASSERT_OK_AND_ASSIGN(const auto results,
                         Run(Filled({batch, length}, 7), mask.value_or(Shape{batch, length})));
    EXPECT_EQ(results[0], Tensor::Of<int32_t>({batch, length}, expected)) << batch << "x" << length;
    EXPECT_EQ(results[1], Tensor::Scalar(static_cast<int32_t>(length)));
  }

  // Returns the number of exact clusters so far.
  int WarmUp() {
    for (const int64_t i : {1, 2, 3, 4}) Check(i, i * i);
    return counts_.exact;
  }

  CompileCounts counts_;
  Session session_{ParseModule(kModel, BuiltinOps()).value(),
                   {.threads = 2},
                   std::make_unique<CountingCompiler>(counts_)};
};

TEST_F(FreeSizesTest, ServesAGraphThatIsLargerThanACluster) {
  const int64_t steps = limits::cluster_nodes.value() + 1;
  std::string text = "graph() { %n0 = Placeholder() {dtype = int32, shape = shape[?]}";
  for (int64_t i = 1; i <= steps; ++i)
    absl::StrAppend(&text, " %n", i, " = Sub(%n0, %n", i - 1, ")");
  Session session(ParseModule(text + " return }", BuiltinOps()).value(), {.threads = 1},
                  std::make_unique<CountingCompiler>(counts_));
  for (int64_t length = 2; length < 9; ++length) {
    ASSERT_OK_AND_ASSIGN(const auto results,
                         session.Run({{"n0", Filled({length}, 7)}}, {absl::StrCat("n", steps)}));
    EXPECT_EQ(results[0], Filled({length}, steps % 2 == 0 ? 7 : 0));
  }
  EXPECT_EQ(counts_.free, 1);
}

TEST_F(FreeSizesTest, LaterShapesCompileNothing) {
  const int exact = WarmUp();
  for (const int64_t batch : {1, 2, 13, 300}) {
    for (int64_t length = 1; length <= 100; ++length) Check(batch, length);
  }
  EXPECT_EQ(counts_.exact, exact);
  EXPECT_EQ(counts_.free, 1);
  EXPECT_GT(session_.prepare_ms(), 0);
}

TEST_F(FreeSizesTest, AnEmptyBatchNeedsNoOtherFreeCode) {
  WarmUp();
  Check(0, 5);
  Check(5, 0);
  EXPECT_EQ(counts_.free, 1);
}

TEST_F(FreeSizesTest, ADimensionIsFreedWhenItFirstChanges) {
  for (const int64_t length : {1, 2, 3, 4, 5}) Check(1, length);
  EXPECT_EQ(counts_.free, 1);
  Check(2, 9);
  Check(7, 30);
  EXPECT_EQ(counts_.free, 2);
}

TEST_F(FreeSizesTest, ShapesOutsideThePatternStillRun) {
  WarmUp();
  Check(6, 9, Shape{1, 9});
  Check(6, 10, Shape{6, 1});
  EXPECT_ERROR(Run(Filled({6, 9}, 0), {6, 8}), "'y'");
  const int exact = counts_.exact;
  Check(6, 11);
  EXPECT_EQ(counts_.exact, exact);
}

TEST_F(FreeSizesTest, ErrorsAreThoseOfTheKernels) {
  WarmUp();
  EXPECT_ERROR(Run(Filled({5, 7}, -1), {5, 7}), "x is negative");
  EXPECT_ERROR(Run(Filled({5, 101}, 0), {5, 101}), "'picked'");
  Check(5, 7);
}

TEST_F(FreeSizesTest, AHotShapeEarnsItsOwnCodeWheneverItCame) {
  const int exact = WarmUp();
  for (int run = 0; run < 50; ++run) Check(9, 9);
  EXPECT_EQ(counts_.exact, exact);
  for (int run = 0; run < 50; ++run) Check(9, 9);
  EXPECT_GT(counts_.exact, exact);
}

TEST_F(FreeSizesTest, ShapesThatEachComeSeldomNeverTurnHot) {
  const int exact = WarmUp();
  for (int round = 0; round < 70; ++round) {
    for (int64_t length = 1; length <= 100; ++length) Check(5, length);
  }
  EXPECT_EQ(counts_.exact, exact);
}

TEST(ShapePatternTest, DimensionsThatKeepTheirDifferenceShareASymbol) {
  const auto types = [](int64_t batch, int64_t past) {
    return std::vector<TensorType>{{DType::kInt32, {batch, past + 1}},
                                   {DType::kFloat32, {batch, past, 64}}};
  };
  const std::optional<ShapePattern> pattern = Generalize({types(1, 5), types(2, 9), types(2, 3)});
  const SymInt batch = SymInt::Symbol(0);
  const SymInt past = SymInt::Symbol(1);
  ASSERT_EQ(pattern, (ShapePattern{{DType::kInt32, {batch, past + 1}},
                                   {DType::kFloat32, {batch, past, 64}}}));
  EXPECT_EQ(Match(*pattern, types(8, 100)), (Dims{8, 100, 1, 1, 1, 1, 1, 1}));
  EXPECT_EQ(Match(*pattern, {types(8, 100)[0], types(8, 99)[1]}), std::nullopt);
}

}  // namespace
}  // namespace planish
