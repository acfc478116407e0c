// State that is updated or extended a row at a time: how much is copied, and who may notice.

#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/substitute.h"
#include "core/reusable_buffer.h"
#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/step_observer.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr int kSteps = 256;
constexpr int kWidth = 8;
constexpr int64_t kStateBytes = kSteps * kWidth * sizeof(float);

// Adds up the large outputs that are not where the one before was. The graphs have one state each,
// and a copy can't have its source's address.
class CopyCounter : public StepObserver {
 public:
  absl::Status ObserveStep(const ObservedStep& /*step*/, const KernelArgs& args,
                           RunKernel run) override {
    const absl::Status status = run(args);
    for (const Tensor* output : args.outputs()) {
      if (!output->has_value() || output->byte_size() < kStateBytes) continue;
      if (std::exchange(last_, output->raw()) != output->raw()) bytes_ += output->byte_size();
    }
    return status;
  }

  int64_t bytes() const { return bytes_; }

 private:
  const std::byte* last_ = nullptr;
  int64_t bytes_ = 0;
};

Tensor Filled(const Shape& shape, float value) {
  return Tensor::Of<float>(shape, std::vector<float>(shape.num_elements(), value));
}

// Row i holds i + 1 if it is among the first `written`, and otherwise 0.
Tensor Ramp(const Shape& shape, int axis, int64_t written) {
  Tensor ramp = Filled(shape, 0);
  const int64_t stride = Product(DimSpan(shape.dims()).subspan(axis + 1));
  for (int64_t i = 0; i < ramp.size(); ++i) {
    const int64_t row = i / stride % shape[axis];
    if (row < written) ramp.mutable_data<float>()[i] = static_cast<float>(row + 1);
  }
  return ramp;
}

// Defines %row, a float32[1,8] of %i + 1, and small things that the updates use.
constexpr char kRow[] = R"(
    %c0 = Const() {value = int32[]{0}}
    %c1 = Const() {value = int32[]{1}}
    %j = AddV2(%i, %c1)
    %number = Cast(%j) {DstT = float32}
    %ones = Const() {value = float32[1,8]{1, 1, 1, 1, 1, 1, 1, 1}}
    %row = Mul(%ones, %number)
    %at = Pack(%i)
    %end = Pack(%j)
    %by = Pack(%c1)
    %index = Pack(%at))";

// `text` makes %new of %old, by writing row %i along `axis`.
struct Write {
  Shape shape;
  int axis;
  std::string text;
};

std::vector<Write> Writes() {
  const Shape rows = {kSteps, kWidth};
  const Shape cache = {1, 2, kSteps, kWidth / 2};
  const std::string heads = R"(%dims = Const() {value = int32[4]{1, 2, 1, 4}}
                               %heads = Reshape(%row, %dims)
                               %start = Pack(%c0, %c0, %i, %c0)
                               )";
  return {
      {rows, 0, "%start = Pack(%i, %c0)  %new = XlaDynamicUpdateSlice(%old, %row, %start)"},
      {rows, 0, "%new = TensorStridedSliceUpdate(%old, %at, %end, %by, %row)"},
      {rows, 0, "%new = TensorScatterUpdate(%old, %index, %row)"},
      {rows, 0, "%new = TensorScatterMax(%old, %index, %row)"},
      {rows, 0, R"(%half = TensorScatterSub(%old, %index, %ones)
                   %more = AddV2(%row, %ones)
                   %new = TensorScatterAdd(%half, %index, %more))"},
      {cache, 2, heads + "%new = XlaDynamicUpdateSlice(%old, %heads, %start)"},
      {cache, 2, heads + R"(%stop = Pack(%c0, %c0, %j, %c0)
           %steps = Const() {value = int32[4]{1, 1, 1, 1}}
           %new = TensorStridedSliceUpdate(%old, %start, %stop, %steps, %heads) {end_mask = 11})"},
  };
}

// Defines %gain, which is what the step has added to the state. The old state is read last.
constexpr char kGain[] = R"(
    %rank = Rank(%old)
    %axes = Range(%c0, %rank, %c1)
    %after = Sum(%new, %axes)
    %before = Sum(%old, %axes)
    %gain = Sub(%after, %before))";

// `step` makes %new of %old, and defines a scalar %gain. The loop adds those up.
std::string Loop(const std::string& step) {
  return absl::Substitute(R"(graph() {
    %x = Placeholder() {dtype = float32}
    %n = Placeholder() {dtype = int32, shape = shape[]}
    %zero = Const() {value = int32[]{0}}
    %none = Const() {value = float32[]{0}}
    %loop = While(%zero, %n, %x, %none) {cond = @cond, body = @body}
    return
  }
  func @cond(%i: int32[*], %n: int32[*], %old: float32[*], %sum: float32[*]) {
    %go = Less(%i, %n)
    return %go
  }
  func @body(%i: int32[*], %n: int32[*], %old: float32[*], %sum: float32[*]) {
    $0
    $1
    %total = AddV2(%sum, %gain)
    return %j, %n, %new, %total
  }
  func @write(%old: float32[*], %index: int32[*], %row: float32[*]) {
    %new = TensorScatterUpdate(%old, %index, %row)
    return %new
  })",
                          kRow, step);
}

// `step` reads %old from the variable %v, defines %gain, and writes the variable in %store.
std::string Stateful(const std::string& shape, const std::string& step) {
  return absl::Substitute(R"(graph() {
    %x = Placeholder() {dtype = float32}
    %i = Placeholder() {dtype = int32, shape = shape[]}
    %v = VarHandleOp() {dtype = float32, shape = shape$0}
    %reset = AssignVariableOp(%v, %x) {validate_shape = true}
    %value = ReadVariableOp(%v) {dtype = float32}
    $1
    %old = ReadVariableOp(%v) {dtype = float32}
    $2
    return
  })",
                          shape, kRow, step);
}

constexpr char kStore[] = "\n%store = AssignVariableOp(%v, %new) {validate_shape = true}";
constexpr char kResize[] = "\n%store = AssignVariableOp(%v, %new)";
constexpr char kScatter[] = "%new = TensorScatterUpdate(%old, %index, %row)";
constexpr char kAppend[] = "%new = ConcatV2(%old, %row, %c0)  %gain = Identity(%number)";

class InPlaceTest : public testing::TestWithParam<OptimizerOptions> {
 protected:
  void Load(const std::string& text) {
    session_.emplace(ParseModule(text, BuiltinOps()).value(), SessionOptions{GetParam(), 1},
                     MakeJitCompiler());
    copies_ = {};
  }

  // The final state, and the sum of the gains.
  std::vector<Tensor> RunLoop(const Tensor& start, int steps) {
    Callable* loop = session_->MakeCallable({{"x", "n"}, {"loop:2", "loop:3"}}).value();
    return loop->Run({start, Tensor::Scalar(steps)}, {.observer = &copies_}).value();
  }

  void Reset(const Tensor& value) { ASSERT_OK(session_->Run({{"x", value}}, {}, {"reset"})); }
  Tensor Value() { return session_->Run({}, {"value"}).value()[0]; }
  absl::StatusOr<std::vector<Tensor>> Step(int i, const std::string& fetch = "gain") {
    Callable* step = session_->MakeCallable({{"i"}, {fetch}, {"store"}}).value();
    return step->Run({Tensor::Scalar(i)}, {.observer = &copies_});
  }

  void ExpectLinearLoop(const Write& write) {
    SCOPED_TRACE(write.text);
    Load(Loop(write.text + kGain));
    const Tensor start = Filled(write.shape, 0);
    const std::vector<Tensor> results = RunLoop(start, kSteps);
    EXPECT_EQ(results[0], Ramp(write.shape, write.axis, kSteps));
    EXPECT_EQ(results[1], Tensor::Scalar<float>(0.5F * kWidth * kSteps * (kSteps + 1)));
    EXPECT_EQ(start, Filled(write.shape, 0));
    EXPECT_EQ(copies_.bytes(), kStateBytes);
  }

  void ExpectLinearRuns(const Write& write, const std::string& step) {
    SCOPED_TRACE(step);
    Load(Stateful(write.shape.ToString(), step));
    const Tensor start = Filled(write.shape, 0);
    Reset(start);
    for (int i = 0; i < kSteps; ++i) {
      ASSERT_EQ(Step(i).value()[0], Tensor::Scalar<float>(kWidth * (i + 1)));
    }
    EXPECT_EQ(Value(), Ramp(write.shape, write.axis, kSteps));
    EXPECT_EQ(start, Filled(write.shape, 0));
    // The first read, and the first update.
    EXPECT_EQ(copies_.bytes(), 2 * kStateBytes);
  }

  const Shape rows_ = {kSteps, kWidth};
  std::optional<Session> session_;
  CopyCounter copies_;
};

INSTANTIATE_TEST_SUITE_P(Levels, InPlaceTest,
                         testing::Values(OptimizerOptions{.opt_level = OptLevel::kL0},
                                         OptimizerOptions::Best()));

TEST_P(InPlaceTest, ALoopCopiesItsStateOnce) {
  for (const Write& write : Writes()) ExpectLinearLoop(write);
}

TEST_P(InPlaceTest, SoDoesOneWithAnInplaceOpOrABranch) {
  for (const std::string step : {"%new = InplaceUpdate(%old, %at, %row)",
                                 R"(%new = If(%j, %old, %index, %row)
                                      {Tout = [float32], then_branch = @write, else_branch = @write})"}) {
    Load(Loop(step + "  %gain = Identity(%number)"));
    const Tensor start = Filled(rows_, 0);
    EXPECT_EQ(RunLoop(start, kSteps)[0], Ramp(rows_, 0, kSteps));
    EXPECT_EQ(start, Filled(rows_, 0));
    EXPECT_EQ(copies_.bytes(), kStateBytes);
  }
}

TEST_P(InPlaceTest, AVariableIsCopiedOnce) {
  for (const Write& write : Writes()) {
    // Between two updates the variable still has to hold the old value.
    if (write.text.starts_with("%half")) continue;
    ExpectLinearRuns(write, write.text + kGain + kStore);
  }
  ExpectLinearRuns({rows_, 0}, std::string(R"(
      %store = ResourceScatterNdUpdate(%v, %index, %row) after(%old)
      %new = ReadVariableOp(%v) after(%store) {dtype = float32})") +
                                   kGain);
}

// Doubling copies under twice the final size. Without it, the sum is about 1,000 times that.
TEST_P(InPlaceTest, AppendingIsLinear) {
  constexpr int kRows = 8 * kSteps;
  const Tensor empty = Filled({0, kWidth}, 0);
  const Tensor expected = Ramp({kRows, kWidth}, 0, kRows);
  Load(Loop(kAppend));
  EXPECT_EQ(RunLoop(empty, kRows)[0], expected);
  EXPECT_LE(copies_.bytes(), 2 * expected.byte_size());

  Load(Stateful("[?,8]", std::string(kAppend) + kResize));
  Reset(empty);
  for (int i = 0; i < kRows; ++i) ASSERT_OK(Step(i));
  EXPECT_EQ(Value(), expected);
  EXPECT_LE(copies_.bytes(), 2 * expected.byte_size());
}

TEST_P(InPlaceTest, AppendsAlongInnerAxes) {
  for (const Shape& shape : {Shape{1, 1, kSteps, 8}, Shape{1, 2, kSteps, 4}}) {
    Load(Loop(absl::Substitute(R"(%dims = Const() {value = int32[4]{1, $0, 1, -1}}
                                  %heads = Reshape(%row, %dims)
                                  %axis = Const() {value = int32[]{2}}
                                  %new = Concat(%axis, %old, %heads)
                                  %gain = Identity(%number))",
                               shape[1])));
    EXPECT_EQ(RunLoop(Filled({1, shape[1], 0, shape[3]}, 0), kSteps)[0], Ramp(shape, 2, kSteps));
  }
}

TEST_P(InPlaceTest, TwoContinuationsOfOneStateStayApart) {
  Load(Loop(kAppend));
  const Tensor common = RunLoop(Filled({0, kWidth}, 0), 300)[0];
  const Tensor first = RunLoop(common, 2)[0];
  ASSERT_EQ(first.raw(), common.raw());
  Load(Loop("%new = ConcatV2(%old, %old, %c0)  %gain = Identity(%number)"));
  const Tensor second = RunLoop(common, 1)[0];
  Load(Loop("%minus = Neg(%row)  %new = ConcatV2(%old, %minus, %c0)  %gain = Identity(%number)"));
  const Tensor third = RunLoop(common, 1)[0];

  EXPECT_EQ(common, Ramp({300, kWidth}, 0, 300));
  EXPECT_EQ(first.data<float>()[common.size()], 1);
  EXPECT_EQ(second.bytes(), absl::StrCat(common.bytes(), common.bytes()));
  EXPECT_EQ(third.data<float>()[common.size()], -1);
}

TEST_P(InPlaceTest, AResultThatIsFedBackIsNotWritten) {
  Load(Loop(std::string(kScatter) + kGain));
  const Tensor first = RunLoop(Filled(rows_, 0), 3)[0];
  ASSERT_TRUE(IsReusable(first));
  EXPECT_EQ(RunLoop(first, 9)[0], Ramp(rows_, 0, 9));
  EXPECT_EQ(first, Ramp(rows_, 0, 3));
}

TEST_P(InPlaceTest, AConstantIsNotWritten) {
  Load(Loop(R"(%dims = Const() {value = int32[2]{256, 8}}
               %nought = Const() {value = float32[]{0}}
               %zeros = Fill(%dims, %nought)
               %new = TensorScatterAdd(%zeros, %index, %row)
               %axes = Const() {value = int32[2]{0, 1}}
               %gain = Sum(%new, %axes))"));
  EXPECT_EQ(RunLoop(Filled(rows_, 0), 10)[1], Tensor::Scalar<float>(kWidth * 55));
}

TEST_P(InPlaceTest, AReaderThatMustComeLaterSeesTheOldState) {
  Load(Loop(std::string(kScatter) + R"(
      %change = Sub(%new, %old)
      %axes = Const() {value = int32[2]{0, 1}}
      %gain = Sum(%change, %axes))"));
  EXPECT_EQ(RunLoop(Filled(rows_, 0), 10)[1], Tensor::Scalar<float>(kWidth * 55));
}

TEST_P(InPlaceTest, WhatWasFetchedFromAVariableIsNotWritten) {
  Load(Stateful(rows_.ToString(), std::string(kScatter) + kGain + kStore));
  Reset(Filled(rows_, 0));
  ASSERT_OK(Step(0));
  const Tensor read = Value();
  ASSERT_OK(Step(1));
  const Tensor old = Step(2, "old").value()[0];
  const Tensor updated = Step(3, "new").value()[0];
  ASSERT_OK(Step(4));
  EXPECT_EQ(read, Ramp(rows_, 0, 1));
  EXPECT_EQ(old, Ramp(rows_, 0, 2));
  EXPECT_EQ(updated, Ramp(rows_, 0, 4));
  EXPECT_EQ(Value(), Ramp(rows_, 0, 5));
}

TEST_P(InPlaceTest, AnUpdateThatFailsOrIsNotStoredLeavesTheVariable) {
  Load(Stateful(rows_.ToString(), std::string(kScatter) + kGain + kStore + R"(
      %w = VarHandleOp() {dtype = float32, shape = shape[256,8]}
      %elsewhere = AssignVariableOp(%w, %new))"));
  Reset(Filled(rows_, 0));
  ASSERT_OK(Step(0));
  EXPECT_FALSE(Step(kSteps).ok());
  ASSERT_OK(session_->Run({{"i", Tensor::Scalar(5)}}, {"new"}));
  ASSERT_OK(session_->Run({{"i", Tensor::Scalar(6)}}, {}, {"elsewhere"}));
  ASSERT_OK(Step(1));
  EXPECT_EQ(Value(), Ramp(rows_, 0, 2));
}

TEST_P(InPlaceTest, AnotherThreadReadsOnlyWholeSteps) {
  for (const bool appends : {false, true}) {
    Load(Stateful("[?,8]", (appends ? kAppend : std::string(kScatter) + kGain) + kResize));
    Reset(Filled({appends ? 0 : kSteps, kWidth}, 0));
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const Tensor seen = Value();
        const auto written =
            std::ranges::count_if(seen.values<float>(), [](float x) { return x != 0; });
        std::this_thread::yield();
        ASSERT_EQ(seen, Ramp(seen.shape(), 0, written / kWidth));
      }
    });
    for (int i = 0; i < kSteps; ++i) ASSERT_OK(Step(i));
    EXPECT_EQ(Value(), Ramp(rows_, 0, kSteps));
  }
}

TEST_P(InPlaceTest, ABoundCallWritesOnlyItsFetch) {
  Load(absl::Substitute(R"(graph() {
    %x = Placeholder() {dtype = float32}
    %i = Placeholder() {dtype = int32, shape = shape[]}
    $0
    %old = TensorScatterAdd(%x, %index, %ones)
    $1
    return
  })",
                        kRow, kScatter));
  const Tensor x = Filled(rows_, 0);
  const Tensor i = Tensor::Scalar(0);
  Tensor y = Filled(rows_, 7);
  Callable* callable = session_->MakeCallable({{"x", "i"}, {"new"}}).value();
  const std::unique_ptr<BoundCall> call = callable->Bind({x.type(), i.type()}).value();
  ASSERT_OK(call->Run({x.raw(), i.raw()}, {y.mutable_raw()}));
  EXPECT_EQ(x, Filled(rows_, 0));
  EXPECT_EQ(y, Ramp(rows_, 0, 1));
}

}  // namespace
}  // namespace planish
