// One step off in a code is a large error, so the quantization ops compile to their kernels' bits.

#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "graph/inference.h"
#include "ops/builtin_ops.h"
#include "ops/lower.h"
#include "primitives/opcode_rules.h"
#include "tests/jit/harness.h"
#include "tests/ops/golden_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

std::vector<std::string> CompiledQuantizationOps() {
  std::vector<std::string> ops = GoldenOps();
  std::erase_if(ops, [](const std::string& name) {
    const auto* op = dynamic_cast<const Op*>(BuiltinOps().Find(name));
    return op == nullptr || !op->lower || !absl::StrContains(absl::AsciiStrToLower(name), "quant");
  });
  return ops;
}

// Any codes, and floats that keep their signs.
void Redraw(Tensor& tensor, std::mt19937& random) {
  tensor = *tensor.Clone();
  if (prim::IsQuantized(tensor.dtype())) {
    std::generate_n(tensor.mutable_raw(), tensor.byte_size(),
                    [&] { return static_cast<std::byte>(random()); });
  }
  if (tensor.dtype() != DType::kFloat32) return;
  for (float& x : absl::MakeSpan(tensor.mutable_data<float>(), tensor.size()))
    x *= std::uniform_real_distribution<float>(0.6F, 1.6F)(random);
}

class QuantizedOpsTest : public testing::TestWithParam<std::string> {};

TEST_P(QuantizedOpsTest, GiveTheKernelsBitsForOtherCodesAndRanges) {
  constexpr int kDraws = 40;
  const std::vector<jit::Target> targets = RunnableTargets();
  const absl::Span<const GoldenCase> cases = GoldenCasesOf(GetParam());
  ThreadPool pool(1);
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  int compared = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    GoldenCase golden = cases[random() % cases.size()];
    for (Tensor& input : golden.inputs) Redraw(input, random);
    const absl::StatusOr<GoldenGraph> graph = golden.Build(
        draw % 2 == 0 ? InputForm::kParameters : InputForm::kFirstParameterRestConstants);
    if (!graph.ok()) continue;
    const absl::StatusOr<prim::Program> program = LowerGraph(graph->module.main);
    if (!program.ok()) continue;
    const auto compiled = CompileAndRun(*program, graph->arguments, OutputTypesOf(*graph->node),
                                        targets[draw % targets.size()]);
    // After a guard fails, the kernel runs.
    if (absl::IsAborted(compiled.status())) continue;
    ASSERT_OK(compiled) << golden.name;
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, golden.Evaluate(pool));
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(TensorsMatch((*compiled)[i], expected[i], kExact)) << golden.name;
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

INSTANTIATE_TEST_SUITE_P(Golden, QuantizedOpsTest, testing::ValuesIn(CompiledQuantizationOps()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace planish
