// What a session keeps between runs, under limits::plan_bytes and limits::total_bytes.

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "core/limits.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr int64_t kMegabyte = 1 << 20;

// The arena holds `negated`, which is as large as `x`.
constexpr const char* kSums = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[?]}
  %z = Placeholder() {dtype = float32, shape = shape[]}
  %axes = Const() {value = int32[1]{0}}
  %negated = Neg(%x)
  %sum = Sum(%negated, %axes)
  %y = Sub(%z, %sum)
  return
})";

// It leaves each cluster to the kernels.
struct CountingCompiler : ClusterCompiler {
  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& /*program*/,
                                                           CompileOptions /*options*/,
                                                           ThreadPool& /*pool*/) override {
    ++count;
    return nullptr;
  }

  int count = 0;
};

class PlanBudgetTest : public testing::Test {
 protected:
  ~PlanBudgetTest() override {
    EXPECT_OK(limits::plan_bytes.Set(plan_bytes_));
    EXPECT_OK(limits::total_bytes.Set(INT64_MAX));
  }

  // Each number of `fetches` is a selection of its own.
  void ExpectRuns(int64_t bytes, int fetches = 1) {
    const Tensor ones = Tensor::Vector<float>(std::vector<float>(bytes / 4, 1));
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> y,
                         session_.Run({{"x", ones}, {"z", Tensor::Scalar(1.0F)}},
                                      std::vector<std::string>(fetches, "y")));
    EXPECT_EQ(y.back(), Tensor::Scalar(static_cast<float>(ones.size() + 1)));
  }

  int64_t IdleBytes() const { return LiveBufferBytes() - bytes_before_; }

  const int64_t plan_bytes_ = limits::plan_bytes.value();
  Session session_{ParseModule(kSums, BuiltinOps()).value(), {.threads = 1}, nullptr};
  const int64_t bytes_before_ = LiveBufferBytes();
};

TEST_F(PlanBudgetTest, ArenasOfAllSelectionsShareAnEighth) {
  ASSERT_OK(limits::plan_bytes.Set(28 * kMegabyte));
  for (int fetches = 1; fetches <= 10; ++fetches) ExpectRuns(kMegabyte, fetches);
  EXPECT_EQ(IdleBytes() / kMegabyte, 3);
}

TEST_F(PlanBudgetTest, ThePlanThatRanLastKeepsItsArenaWhateverTheBudget) {
  ASSERT_OK(limits::plan_bytes.Set(0));
  ExpectRuns(2 * kMegabyte);
  ExpectRuns(kMegabyte);
  EXPECT_EQ(IdleBytes() / kMegabyte, 1);
}

TEST_F(PlanBudgetTest, TheLeastRecentPlansGoAndAreMadeAgain) {
  auto compiler = std::make_unique<CountingCompiler>();
  const int& compiled = compiler->count;
  Session session(ParseModule(kSums, BuiltinOps()).value(), {.threads = 1}, std::move(compiler));
  const auto makes_plan = [&](int64_t size, const std::string& fetch = "y") {
    const int before = compiled;
    const Tensor x = Tensor::Vector<float>(std::vector<float>(1000 + size));
    EXPECT_OK(session.Run({{"x", x}, {"z", Tensor::Scalar(1.0F)}}, {fetch}));
    return compiled > before;
  };
  EXPECT_TRUE(makes_plan(0, "sum"));
  for (int64_t size = 0; size < 8; ++size) EXPECT_TRUE(makes_plan(size));
  EXPECT_FALSE(makes_plan(0));

  ASSERT_OK(limits::plan_bytes.Set(0));
  EXPECT_TRUE(makes_plan(8));
  EXPECT_FALSE(makes_plan(0));
  EXPECT_TRUE(makes_plan(1));
  EXPECT_TRUE(makes_plan(0, "sum"));
}

TEST_F(PlanBudgetTest, IdleArenasGiveWayBeforeARunFails) {
  ASSERT_OK(limits::total_bytes.Set(bytes_before_ + 3 * kMegabyte));
  for (int more = 0; more < 3; ++more) ExpectRuns(2 * kMegabyte + 64 * more);
}

TEST_F(PlanBudgetTest, TheOrderOfFeedsMakesNoDifference) {
  ExpectRuns(kMegabyte);
  const Tensor zeros = Tensor::Vector<float>(std::vector<float>(kMegabyte / 4));
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> y,
                       session_.Run({{"z", Tensor::Scalar(5.0F)}, {"x", zeros}}, {"y"}));
  EXPECT_EQ(y[0], Tensor::Scalar(5.0F));
  EXPECT_EQ(IdleBytes() / kMegabyte, 1);
}

TEST_F(PlanBudgetTest, ThreadsRunWhileTheirPlansAreTaken) {
  ASSERT_OK(limits::plan_bytes.Set(0));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int run = 0; run < 100; ++run) ExpectRuns(4 + 4 * (run % 5), 1 + (run + thread) % 7);
    });
  }
}

}  // namespace
}  // namespace planish
