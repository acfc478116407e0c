// What a deadline stops, and what is left afterwards.

#include "core/cancellation.h"

#include <atomic>
#include <chrono>
#include <thread>

#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/resumable_once.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using namespace std::chrono_literals;

constexpr double kTimeout = 0.05;

Module Parse(const std::string& nodes) {
  return ParseModule(
             absl::StrCat("graph() {\n%x = Placeholder() {dtype = float32}\n", nodes, "\nreturn }"),
             BuiltinOps())
      .value();
}

Tensor Varied(const Shape& shape) {
  Tensor x = Tensor::Allocate(DType::kFloat32, shape).value();
  for (int64_t i = 0; i < x.size(); ++i)
    x.mutable_data<float>()[i] = static_cast<float>(i * i % 1009) / 1009;
  return x;
}

// Asks to stop at its n-th poll, so no test depends on the speed of the machine.
class Countdown : public Cancellation {
 public:
  explicit Countdown(int polls) : polls_(polls) {}
  absl::Status Check() const override {
    return --polls_ < 0 ? absl::CancelledError() : absl::OkStatus();
  }

 private:
  mutable std::atomic<int> polls_;
};

struct LongKernel {
  std::string name;
  Shape shape;
  std::string nodes;
};

void PrintTo(const LongKernel& kernel, std::ostream* stream) { *stream << kernel.name; }

constexpr char kPairs[] = R"(%order = Const() {value = int32[2]{1, 0}}
    %t = Transpose(%x, %order)  %d = Sub(%x, %t)  %e = Erf(%d)  %f = Tanh(%e))";

// Each is one step that takes seconds.
const LongKernel kKernels[] = {
    {"Product", {6000, 6000}, "%y = MatMul(%x, %x)"},
    {"DeepProduct", {200000, 500}, "%y = MatMul(%x, %x) {transpose_a = true}"},
    {"Pooling",
     {1, 900, 900, 1},
     R"(%y = AvgPool(%x) {ksize = [1, 400, 400, 1], strides = [1, 1, 1, 1], padding = "VALID"})"},
    {"Sort", {20000000}, "%k = Const() {value = int32[]{20000000}}  %y = TopKV2(%x, %k)"},
    {"Decomposition", {500, 500}, "%y = Svd(%x)"},
    {"Suppression",
     {60000, 4},
     R"(%axis = Const() {value = int32[]{1}}  %scores = Sum(%x, %axis)
        %most = Const() {value = int32[]{60000}}
        %y = NonMaxSuppression(%x, %scores, %most) {iou_threshold = 1.0})"},
};

// Stopping only between steps, the run would end before it had polled this often.
void ExpectStopsWithin(const LongKernel& kernel, const SessionOptions& options) {
  constexpr int kPolls = 20;
  Session session(Parse(kernel.nodes), options, MakeJitCompiler());
  ASSERT_OK_AND_ASSIGN(Callable * callable, session.MakeCallable({{"x"}, {"y"}}));
  const Tensor x = Varied(kernel.shape);
  ASSERT_OK(callable->Prepare({x.type()}));
  Trace trace;
  const auto run = [&] { return callable->Run({x}, {TraceLevel::kSoftware, &trace}); };
  EXPECT_TRUE(absl::IsCancelled(Cancellable(Countdown(kPolls), run).status()));
  for (const TraceEvent& event : trace.events) EXPECT_NE(event.site, nullptr);
}

class LongKernelTest : public testing::TestWithParam<LongKernel> {};

TEST_P(LongKernelTest, IsStoppedInTheMiddle) {
  for (const int threads : {1, 2}) {
    ExpectStopsWithin(GetParam(), {.threads = threads});
    ExpectStopsWithin(GetParam(), {.optimizer = {}, .threads = threads});
  }
}

INSTANTIATE_TEST_SUITE_P(, LongKernelTest, testing::ValuesIn(kKernels),
                         testing::PrintToStringParamName());

TEST(CancellationTest, ACompiledSumOfOneOutputIsStoppedInTheMiddle) {
  ExpectStopsWithin({"", {100000, 1}, absl::StrCat(kPairs, " %y = Sum(%f, %order)")},
                    {.threads = 1});
}

TEST(CancellationTest, WorkThatEndsLateFails) {
  const absl::Status status = Cancellable(Cancellation(0.001), [] {
    std::this_thread::sleep_for(2ms);
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsDeadlineExceeded(status));
}

// Takes longer than the timeout, in each pass.
class SlowPasses : public PassObserver {
 public:
  absl::Status BeforePass(absl::string_view /*pass*/, const Module& /*module*/) override {
    ++runs;
    std::this_thread::sleep_for(delay);
    return absl::OkStatus();
  }

  std::chrono::milliseconds delay{0};
  int runs = 0;
};

TEST(CancellationTest, RetriesResumeOptimizingAndRepeatNoPass) {
  const auto count_passes = [](std::chrono::milliseconds delay, int& attempts) {
    const auto passes = std::make_shared<SlowPasses>();
    passes->delay = delay;
    Session session(Parse("%s = Square(%x)  %y = Neg(%s)"), {}, MakeJitCompiler(),
                    {.observer = passes});
    const auto run = [&] { return session.Run({{"x", Tensor::Scalar(3.0F)}}, {"y"}); };
    absl::StatusOr<std::vector<Tensor>> y = absl::DeadlineExceededError("");
    for (attempts = 0; absl::IsDeadlineExceeded(y.status()); ++attempts) {
      y = Cancellable(Cancellation(kTimeout), run);
    }
    EXPECT_EQ(y.value()[0], Tensor::Scalar(-9.0F));
    return passes->runs;
  };
  int attempts = 0;
  const int undisturbed = count_passes(0ms, attempts);
  EXPECT_EQ(count_passes(10ms, attempts), undisturbed);
  EXPECT_GT(attempts, 4);
}

TEST(CancellationTest, AFoldThatIsCutOffIsNotTakenForOneThatFails) {
  Session session(Parse(R"(%c = Const() {value = float32[600,600]{1}}  %p = MatMul(%c, %c)
                           %y = Mul(%p, %x))"),
                  {.optimizer = {}}, nullptr);
  absl::StatusOr<Callable*> callable = absl::CancelledError();
  for (int polls = 0; absl::IsCancelled(callable.status()); ++polls) {
    callable = Cancellable(Countdown(polls), [&] { return session.MakeCallable({{"x"}, {"y"}}); });
  }
  ASSERT_OK(callable);
  ASSERT_OK_AND_ASSIGN(const auto planned, (*callable)->Prepare({{DType::kFloat32, {}}}));
  for (const Node& node : planned->main) EXPECT_FALSE(node.Is("MatMul"));
}

absl::Status RunWithTimeout(ResumableOnce& once, const std::function<void()>& work) {
  return Cancellable(Cancellation(kTimeout), [&] {
    once.Run(work);
    return absl::OkStatus();
  });
}

TEST(ResumableOnceTest, PausedWorkStandsStillAndIsUnwoundAtTheEnd) {
  const auto alive = std::make_shared<int>();
  {
    std::atomic<int> turns = 0;
    ResumableOnce once;
    const auto endless = [&] {
      for (const std::shared_ptr<const int> held = alive;; Poll()) turns += *held + 1;
    };
    EXPECT_TRUE(absl::IsDeadlineExceeded(RunWithTimeout(once, endless)));
    const int turns_at_deadline = turns;
    std::this_thread::sleep_for(20ms);
    EXPECT_EQ(turns, turns_at_deadline);
    EXPECT_EQ(alive.use_count(), 2);
  }
  EXPECT_EQ(alive.use_count(), 1);
}

TEST(ResumableOnceTest, ACallerThatWaitsForAnotherKeepsItsDeadline) {
  ResumableOnce once;
  std::atomic<bool> has_started = false;
  std::atomic<bool> may_end = false;
  const std::jthread other([&] {
    once.Run([&] {
      has_started = true;
      has_started.notify_all();
      may_end.wait(false);
    });
  });
  has_started.wait(false);
  EXPECT_TRUE(absl::IsDeadlineExceeded(RunWithTimeout(once, [] { FAIL(); })));
  may_end = true;
  may_end.notify_all();
}

}  // namespace
}  // namespace planish
