#include <cmath>

#include "examples/custom_op/soft_shrink.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "ops/decomposition/decomposition.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

constexpr const char* kModel = "examples/custom_op/model.pbtxt";

class CustomOpTest : public testing::Test {
 protected:
  CustomOpTest() { AddBuiltinOps(ops_); }

  // Checks y for the given x, and returns what ran.
  Callable* Run(absl::StatusOr<Module> module, OptimizerOptions options, absl::Span<const float> x,
                absl::Span<const float> y) {
    EXPECT_OK(ops_.status());
    session_.emplace(std::move(module).value(), SessionOptions{std::move(options), 1},
                     MakeJitCompiler());
    const Tensor actual = session_->Run({{"x", Tensor::Vector(x)}}, {"y"}).value().at(0);
    EXPECT_TRUE(TensorsMatch(actual, Tensor::Vector(y)));
    return session_->MakeCallable({.feeds = {"x"}, .fetches = {"y"}}).value();
  }

  // The weights shrink to [2, -1, 0, 0.5].
  Callable* RunExample(OptimizerOptions options) {
    return Run(ReadGraphDef(kModel, ops_.registry()), std::move(options), {2, 3, 4, 1},
               {3, -2, 0, 0});
  }

  OpTable ops_;
  std::optional<Session> session_;
};

TEST_F(CustomOpTest, RunsOnItsKernel) {
  ops_.Add(example::SoftShrinkOp());
  EXPECT_EQ(RunExample({.opt_level = OptLevel::kL0})->compiled_clusters(), 0);
}

TEST_F(CustomOpTest, FoldsOnConstants) {
  ops_.Add(example::SoftShrinkOp());
  const int64_t as_written = RunExample({.opt_level = OptLevel::kL0})->report().nodes_after;
  EXPECT_EQ(RunExample({.opt_level = OptLevel::kL1})->report().nodes_after, as_written - 1);
}

TEST_F(CustomOpTest, CompilesByItsLowering) {
  OpSpec spec = example::SoftShrinkOp();
  spec.kernel = [](const KernelSetup&) {
    return Kernel{[](const KernelArgs&) { return absl::InternalError("the kernel ran"); }};
  };
  ops_.Add(std::move(spec));
  const OptimizerOptions only_jit = {.opt_level = OptLevel::kL0,
                                     .global_jit_level = JitLevel::kOn2};
  EXPECT_EQ(RunExample(only_jit)->compiled_clusters(), 1);
}

TEST_F(CustomOpTest, MayBeADecomposition) {
  ops_.Add(DecomposedOp(ops_, R"("Addons>Mish"(features: T) -> (activations: T))",
                        [](Decomposer& d) -> Terms {
                          return {d.input(0) * Map("Tanh", Map("Softplus", d.input(0)))};
                        }));
  constexpr const char* kText = R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[?]}
    %y = "Addons>Mish"(%x)
    return
  })";
  const auto mish = [](float x) { return x * std::tanh(std::log1p(std::exp(x))); };
  for (const JitLevel level : {JitLevel::kOff, JitLevel::kOn2}) {
    const Callable* callable = Run(ParseModule(kText, ops_.registry()), {.global_jit_level = level},
                                   {-1, 2}, {mish(-1), mish(2)});
    EXPECT_EQ(callable->compiled_clusters(), level == JitLevel::kOff ? 0 : 1);
  }
}

TEST_F(CustomOpTest, LeavesTheBuiltinTableAlone) {
  ops_.Add(example::SoftShrinkOp());
  ASSERT_OK_AND_ASSIGN(Module module, ReadGraphDef(kModel, BuiltinOps()));
  Session session(std::move(module), {}, nullptr);
  EXPECT_ERROR(session.MakeCallable({{"x"}, {"y"}}), "Addons>Softshrink");
}

TEST_F(CustomOpTest, CannotTakeABuiltinName) {
  ops_.Add({.signature = "Relu(features: T) -> (activations: T)"});
  EXPECT_ERROR(ops_.status(), "Relu");
}

}  // namespace
}  // namespace planish
