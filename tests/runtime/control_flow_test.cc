// What loops cost and how they stop. The whole-graph cases check what they compute.

#include <atomic>
#include <chrono>
#include <thread>

#include "absl/strings/substitute.h"
#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using namespace std::chrono_literals;

// Counts %i up to %n. `start` defines %start, `step` makes %next of %v, and `end` defines %y.
std::string Loop(const char* dtype, const char* start, const char* step, const char* end) {
  return absl::Substitute(R"(graph() {
    %n = Placeholder() {dtype = int32, shape = shape[]}
    %zero = Const() {value = int32[]{0}}
    $1
    %loop = While(%zero, %n, %start) {cond = @cond, body = @body}
    $3
    return
  }
  func @cond(%i: int32[*], %n: int32[*], %v: $0[*]) { %go = Less(%i, %n)  return %go }
  func @body(%i: int32[*], %n: int32[*], %v: $0[*]) {
    %one = Const() {value = int32[]{1}}
    %j = AddV2(%i, %one)
    $2
    return %j, %n, %next
  }
  func @push(%v: variant[*], %i: int32[*]) { %r = TensorListPushBack(%v, %i)  return %r })",
                          dtype, start, step, end);
}

constexpr char kEndless[] = R"(graph() {
  %yes = Const() {value = bool[]{true}}
  %y = StatelessWhile(%yes) {cond = @same, body = @same}
  return
}
func @same(%v: bool[*]) { return %v })";

class ControlFlowTest : public testing::TestWithParam<OptimizerOptions> {
 protected:
  Callable& Load(const std::string& text, std::vector<std::string> feeds = {"n"}) {
    session_.emplace(ParseModule(text, BuiltinOps()).value(), SessionOptions{GetParam(), 1},
                     MakeJitCompiler());
    return *session_->MakeCallable({std::move(feeds), {"y"}}).value();
  }
  static bool compiles() { return GetParam().jit_level() != JitLevel::kOff; }

 private:
  std::optional<Session> session_;
};

// Copying the list each time would move 2e10 items, which no machine does before the deadline.
TEST_P(ControlFlowTest, AListGrowsInPlace) {
  constexpr int32_t kLength = 200'000;
  for (const char* step : {
           "%next = TensorListPushBack(%v, %i)",
           "%next = TensorListSetItem(%v, %i, %i) {resize_if_index_out_of_bounds = true}",
           "%next = If(%j, %v, %i) {Tout = [variant], then_branch = @push, else_branch = @push}",
           // The old list is still to be read when, in the graph's order, the new one is made.
           R"(%pushed = TensorListPushBack(%v, %i)
              %length = TensorListLength(%v)
              %next = TensorListSetItem(%pushed, %length, %j))",
       }) {
    Callable& callable = Load(Loop("variant", R"(%any = Const() {value = int32[]{-1}}
        %start = EmptyTensorList(%any, %any) {element_dtype = int32})",
                                   step, "%y = TensorListLength(%loop:2)"));
    const auto run = [&] { return callable.Run({Tensor::Scalar(kLength)}); };
    ASSERT_OK_AND_ASSIGN(const auto out, Cancellable(Cancellation(20), run));
    EXPECT_EQ(out[0], Tensor::Scalar(kLength)) << step;
  }
}

TEST_P(ControlFlowTest, ALongChainOfContainersIsFreedWithoutRecursion) {
  const std::string stacks = Loop("resource", "%start = StackV2(%zero) {elem_type = resource}", R"(
      %stack = StackV2(%one) {elem_type = resource}
      %pushed = StackPushV2(%stack, %v)
      %next = Identity(%stack) after(%pushed))",
                                  "%y = Identity(%loop)");
  const std::string ragged = Loop("variant", "%start = OptionalNone()", R"(
      %next = RaggedTensorToVariant(%v) {RAGGED_RANK = 0, batched_input = false})",
                                  "%y = Identity(%loop)");
  const Tensor length = Tensor::Scalar(200'000);
  for (const std::string& text : {stacks, ragged}) {
    ASSERT_OK_AND_ASSIGN(const auto out, Load(text).Run({length}));
    EXPECT_EQ(out[0], length);
  }
}

TEST_P(ControlFlowTest, ALoopIsCompiledBeforeItRunsAndSoIsWhatFollows) {
  Callable& callable = Load(Loop("float32", "%start = Const() {value = float32[2]{1, 3}}",
                                 "%next = AddV2(%v, %v)", "%y = Neg(%loop:2)"));
  ASSERT_OK(callable.Prepare({{DType::kInt32, {}}}));
  EXPECT_EQ(callable.compiled_clusters(), compiles() ? 3 : 0);
  ASSERT_OK_AND_ASSIGN(const auto out, callable.Run({Tensor::Scalar(3)}));
  EXPECT_EQ(out[0], Tensor::Vector<float>({-8, -24}));
  EXPECT_EQ(callable.compiled_clusters(), compiles() ? 3 : 0);
}

TEST_P(ControlFlowTest, ALoopWhoseShapesChangeIsNotCompiledForEach) {
  Callable& callable = Load(Loop("int32", "%start = Const() {value = int32[1]{1}}",
                                 R"(%last = Pack(%j)
                                    %axis = Const() {value = int32[]{0}}
                                    %next = ConcatV2(%v, %last, %axis))",
                                 "%y = Sum(%loop:2, %zero)"));
  ASSERT_OK_AND_ASSIGN(const auto out, callable.Run({Tensor::Scalar(100)}));
  EXPECT_EQ(out[0], Tensor::Scalar(1 + 5050));
  // The condition and the body, each for the first shapes and for any.
  EXPECT_EQ(callable.compiled_clusters(), compiles() ? 4 : 0);
}

TEST_P(ControlFlowTest, AnEndlessLoopStopsAtTheDeadline) {
  const auto run = [&] { return Load(kEndless, {}).Run({}); };
  EXPECT_TRUE(absl::IsDeadlineExceeded(Cancellable(Cancellation(0.02), run).status()));
}

TEST_P(ControlFlowTest, AnotherThreadCanCancelARunAndTheNextIsUnharmed) {
  Callable& callable = Load(
      Loop("int32", "%start = Identity(%zero)", "%next = Identity(%j)", "%y = Identity(%loop:2)"));
  std::atomic<bool> cancel = false;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(20ms);
    cancel = true;
  });
  const auto run = [&] { return callable.Run({Tensor::Scalar(INT32_MAX)}); };
  EXPECT_TRUE(absl::IsCancelled(Cancellable(Cancellation(std::nullopt, &cancel), run).status()));
  ASSERT_OK_AND_ASSIGN(const auto out, callable.Run({Tensor::Scalar(3)}));
  EXPECT_EQ(out[0], Tensor::Scalar(3));
}

TEST_P(ControlFlowTest, AShapeThatAModelOnlyClaimsIsChecked) {
  Callable& callable = Load(Loop("int32", "%start = Identity(%zero)", "%next = Identity(%j)", R"(
      %lie = While(%zero, %n, %n) {cond = @cond, body = @body,
                                   _proven_shapes = [shape[], shape[], shape[999]]}
      %y = Neg(%lie:2))"));
  EXPECT_ERROR(callable.Run({Tensor::Scalar(1)}), "where the graph promises [999]");
}

INSTANTIATE_TEST_SUITE_P(Levels, ControlFlowTest,
                         testing::Values(OptimizerOptions{.opt_level = OptLevel::kL0},
                                         OptimizerOptions::Best()));

}  // namespace
}  // namespace planish
