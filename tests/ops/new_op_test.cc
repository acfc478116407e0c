// An op that only this file knows is optimized as the built-in ones are.

#include <cmath>
#include <memory>

#include "absl/strings/str_join.h"
#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "ops/support/elementwise.h"
#include "runtime/exec/step_observer.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

prim::Array LowerHypot(prim::Builder& b, const prim::Array& x, const prim::Array& y) {
  using enum prim::Opcode;
  return b.Unary(kSqrt, b.Binary(kAdd, b.Binary(kMul, x, x), b.Binary(kMul, y, y)));
}

OpSpec HypotOp() {
  const auto hypot = [](auto x, auto y) { return std::sqrt(x * x + y * y); };
  return ElementwiseOp(BinarySignature("Hypot"), BinaryLoops(kFloats, hypot), LowerTo(LowerHypot));
}

std::string OpsOf(const Graph& graph) {
  std::vector<std::string> ops;
  for (const Node* node : graph.Operations()) {
    if (!node->Has(kConstant)) ops.push_back(node->op().name());
  }
  return absl::StrJoin(ops, " ");
}

struct NestCounter : StepObserver {
  absl::Status ObserveStep(const ObservedStep& /*step*/, const KernelArgs& args,
                           RunKernel run) override {
    return run(args);
  }
  void ObservePart(const ObservedPart& /*part*/, absl::FunctionRef<void()> run) override {
    ++nests;
    run();
  }

  int nests = 0;
};

class NewOpTest : public testing::Test {
 protected:
  NewOpTest() {
    AddBuiltinOps(ops_);
    ops_.Add(HypotOp());
  }

  // Feeds %x and checks %y. Returns what the module has become.
  std::shared_ptr<const Module> Run(absl::string_view text, JitLevel jit, const Tensor& x,
                                    const Tensor& y) {
    SessionOptions options = {.threads = 1};
    options.optimizer.global_jit_level = jit;
    session_.emplace(ParseModule(text, ops_.registry()).value(), options, MakeJitCompiler());
    Callable& callable = *session_->MakeCallable({.feeds = {"x"}, .fetches = {"y"}}).value();
    EXPECT_TRUE(TensorsMatch(callable.Run({x}, {.observer = &counter_}).value()[0], y));
    return callable.Prepare({x.type()}).value();
  }

  OpTable ops_;
  NestCounter counter_;
  std::optional<Session> session_;
};

TEST_F(NewOpTest, IsFusedWithItsNeighbours) {
  constexpr absl::string_view kText = R"(graph() {
    %x = Placeholder() {dtype = float32}
    %a = Square(%x)
    %h = Hypot(%a, %x)
    %y = Neg(%h)
    return
  })";
  const auto module = Run(kText, JitLevel::kOn1, Tensor::Vector<float>({0.75F, 0, -2.4F}),
                          Tensor::Vector<float>({-0.9375F, 0, -6.24F}));
  EXPECT_EQ(OpsOf(module->main), "_Cluster");
  EXPECT_EQ(counter_.nests, 1);
}

// The number of trips depends on %x, so only what can't fail may leave the loop.
TEST_F(NewOpTest, IsHoistedOutOfALoop) {
  constexpr absl::string_view kText = R"(graph() {
    %x = Placeholder() {dtype = float32}
    %loop = While(%x, %x) {cond = @below_20, body = @step}
    %y = Identity(%loop:0)
    return
  }
  func @below_20(%sum: float32[*], %x: float32[*]) {
    %twenty = Const() {value = float32[]{20}}
    %more = Less(%sum, %twenty)
    return %more
  }
  func @step(%sum: float32[*], %x: float32[*]) {
    %four = Const() {value = float32[]{4}}
    %h = Hypot(%x, %four)
    %next = AddV2(%sum, %h)
    return %next, %x
  })";
  const auto module = Run(kText, JitLevel::kOff, Tensor::Scalar(3.0F), Tensor::Scalar(23.0F));
  EXPECT_EQ(OpsOf(module->main), "Hypot While");
  EXPECT_EQ(OpsOf(module->functions.at("step").body), "AddV2");
}

TEST_F(NewOpTest, IsPassedByATranspose) {
  constexpr absl::string_view kText = R"(graph() {
    %x = Placeholder() {dtype = float32}
    %swap = Const() {value = int32[2]{1, 0}}
    %legs = Const() {value = float32[2]{12, 24}}
    %t = Transpose(%x, %swap)
    %h = Hypot(%t, %legs)
    %y = Transpose(%h, %swap)
    return
  })";
  const auto module = Run(kText, JitLevel::kOff, Tensor::Of<float>({2, 3}, {5, 9, 16, 7, 10, 18}),
                          Tensor::Of<float>({2, 3}, {13, 15, 20, 25, 26, 30}));
  EXPECT_EQ(OpsOf(module->main), "Hypot");
}

}  // namespace
}  // namespace planish
