// What a session keeps between runs, under limits::plan_bytes and limits::total_bytes.

#include <functional>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/step_observer.h"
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
struct StubCompiler : ClusterCompiler {
  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& /*program*/,
                                                           CompileOptions /*options*/,
                                                           ThreadPool& /*pool*/) override {
    ++count;
    if (const auto once = std::exchange(next, nullptr)) RETURN_IF_ERROR(once());
    return nullptr;
  }

  int count = 0;
  // What the next call does.
  std::function<absl::Status()> next;
};

absl::Status RunOnZeros(Session& session, int64_t size, const std::string& fetch = "y") {
  const Tensor x = Tensor::Vector<float>(std::vector<float>(1000 + size));
  return session.Run({{"x", x}, {"z", Tensor::Scalar(1.0F)}}, {fetch}).status();
}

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

TEST_F(PlanBudgetTest, AllShapesAndSelectionsTakeTurnsWithOneArena) {
  for (int fetches = 1; fetches <= 10; ++fetches) ExpectRuns(kMegabyte + 4096 * fetches, fetches);
  ExpectRuns(kMegabyte / 2);
  EXPECT_EQ(IdleBytes() / kMegabyte, 1);
}

TEST_F(PlanBudgetTest, SmallArenasOfAllSelectionsShareAnEighth) {
  constexpr int64_t kSmall = 128 << 10;
  ASSERT_OK(limits::plan_bytes.Set(28 * kSmall));
  for (int fetches = 1; fetches <= 10; ++fetches) ExpectRuns(kSmall, fetches);
  EXPECT_EQ(IdleBytes() / kSmall, 3);
}

TEST_F(PlanBudgetTest, AResultsMemoryServesAgainOnlyWhenItIsDropped) {
  const auto negate = [&](float value) {
    const Tensor x = Tensor::Vector<float>(std::vector<float>(kMegabyte / 4, value));
    return session_.Run({{"x", x}}, {"negated"}).value()[0];
  };
  const Tensor kept = negate(1);
  const std::byte* dropped = negate(2).raw();
  EXPECT_EQ(IdleBytes() / kMegabyte, 2);
  EXPECT_EQ(negate(3).raw(), dropped);
  EXPECT_EQ(kept, Tensor::Vector<float>(std::vector<float>(kMegabyte / 4, -1)));
}

// It holds each run in its first step until all have come.
class Rendezvous : public StepObserver {
 public:
  explicit Rendezvous(std::latch& all) : all_(all) {}

  absl::Status ObserveStep(const ObservedStep& /*step*/, const KernelArgs& args,
                           RunKernel run) override {
    if (!std::exchange(has_come_, true)) all_.arrive_and_wait();
    return run(args);
  }

 private:
  std::latch& all_;
  bool has_come_ = false;
};

TEST_F(PlanBudgetTest, MemoryIsReturnedAfterABurst) {
  constexpr int kRuns = 8;
  ASSERT_OK(limits::plan_bytes.Set(10 * kMegabyte));
  Callable* sums = session_.MakeCallable({{"x", "z"}, {"y"}}).value();
  const auto burst = [&](int64_t bytes) {
    const Tensor x = Tensor::Vector<float>(std::vector<float>(bytes / 4));
    std::latch all(kRuns);
    std::vector<std::jthread> threads(kRuns);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        Rendezvous rendezvous(all);
        EXPECT_OK(sums->Run({x, Tensor::Scalar(1.0F)}, {.observer = &rendezvous}));
      });
    }
  };
  burst(kMegabyte);
  EXPECT_EQ(IdleBytes() / kMegabyte, 2);
  // These are too large for the pool. The last run of a burst may find another at the trimming.
  burst(4 * kMegabyte);
  ExpectRuns(4);
  EXPECT_EQ(IdleBytes() / kMegabyte, 2);
}

TEST_F(PlanBudgetTest, AFailedBuildIsTriedAgain) {
  auto compiler = std::make_unique<StubCompiler>();
  compiler->next = [] { return Internal("not now"); };
  Session session(ParseModule(kSums, BuiltinOps()).value(), {.threads = 1}, std::move(compiler));
  EXPECT_ERROR(RunOnZeros(session, 0), "not now");
  EXPECT_OK(RunOnZeros(session, 0));
}

TEST_F(PlanBudgetTest, OtherShapesRunAndCompileWhileOneCompiles) {
  auto compiler = std::make_unique<StubCompiler>();
  StubCompiler& stub = *compiler;
  Session session(ParseModule(kSums, BuiltinOps()).value(), {.threads = 1}, std::move(compiler));
  ASSERT_OK(RunOnZeros(session, 0));
  stub.next = [&] {
    const std::jthread other([&] {
      EXPECT_OK(RunOnZeros(session, 0));
      EXPECT_OK(RunOnZeros(session, 2));
    });
    return absl::OkStatus();
  };
  EXPECT_OK(RunOnZeros(session, 1));
  EXPECT_EQ(stub.count, 3);
}

TEST_F(PlanBudgetTest, ThePlanThatRanLastKeepsItsArenaWhateverTheBudget) {
  ASSERT_OK(limits::plan_bytes.Set(0));
  ExpectRuns(2 * kMegabyte);
  ExpectRuns(kMegabyte);
  EXPECT_EQ(IdleBytes() / kMegabyte, 1);
}

TEST_F(PlanBudgetTest, TheLeastRecentPlansGoAndAreMadeAgain) {
  auto compiler = std::make_unique<StubCompiler>();
  const int& compiled = compiler->count;
  Session session(ParseModule(kSums, BuiltinOps()).value(), {.threads = 1}, std::move(compiler));
  const auto makes_plan = [&](int64_t size, const std::string& fetch = "y") {
    const int before = compiled;
    EXPECT_OK(RunOnZeros(session, size, fetch));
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
