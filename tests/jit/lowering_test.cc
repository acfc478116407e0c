// Every golden case that lowers must give TensorFlow's answer as compiled code too.

#include "absl/container/flat_hash_set.h"
#include "graph/inference.h"
#include "jit/aot/linker.h"
#include "jit/aot/targets.h"
#include "jit/codegen/object_code.h"
#include "jit/transforms/pipeline.h"
#include "ops/builtin_ops.h"
#include "ops/lower.h"
#include "ops/support/allocating.h"
#include "primitives/narrow_floats.h"
#include "tests/jit/harness.h"
#include "tests/ops/golden_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

std::vector<std::string> OpsWithLowerings() {
  std::vector<std::string> ops = GoldenOps();
  std::erase_if(ops, [](const std::string& name) {
    const auto* op = dynamic_cast<const Op*>(BuiltinOps().Find(name));
    return op == nullptr || !op->lower;
  });
  return ops;
}

bool HasHugeAngle(const Tensor& angles) {
  return std::ranges::any_of(Converted(angles, DType::kFloat64)->values<double>(), [](double x) {
    return std::isfinite(x) && std::abs(x) > prim::kMaxAngle;
  });
}

bool IsLeftToTheKernel(const GoldenCase& golden) {
  if (golden.op == "Sin" || golden.op == "Cos" || golden.op == "Tan")
    return HasHugeAngle(golden.inputs[0]);
  // Compiled code pads with the code for zero, and a guard sees that a positive range has none.
  return golden.op == "QuantizedConv2D" && golden.attrs.String("padding") == "SAME" &&
         *golden.inputs[2].data<float>() > 0;
}

// Returns whether the case could be lowered.
bool CheckCompiled(const GoldenCase& golden, InputForm form, const jit::Target& target,
                   const CompileOptions& options) {
  const absl::StatusOr<GoldenGraph> graph = golden.Build(form);
  if (!graph.ok()) return false;
  const absl::StatusOr<prim::Program> program = LowerGraph(graph->module.main);
  if (!program.ok()) {
    EXPECT_NE(program.status().code(), absl::StatusCode::kInternal)
        << golden.name << program.status();
    return false;
  }
  const auto results =
      CompileAndRun(*program, graph->arguments, OutputTypesOf(*graph->node), target, options);
  if (golden.error || IsLeftToTheKernel(golden)) {
    EXPECT_EQ(results.status().code(), absl::StatusCode::kAborted) << golden.name;
  } else {
    EXPECT_TRUE(golden.Matches(results)) << golden.name << " on " << target.cpu;
  }
  return true;
}

absl::Status CompileAndLink(const prim::Program& program, const jit::Target& target) {
  jit::WeightCache weights;
  ASSIGN_OR_RETURN(const jit::ScheduledProgram scheduled,
                   jit::ScheduleProgram(program, {.verifies = true}, target, 1, weights));
  std::vector<jit::NamedNest> nests;
  nests.reserve(scheduled.nests.size());
  for (const jit::ScheduledNest& nest : scheduled.nests)
    nests.push_back({absl::StrCat("nest", nests.size()), &nest});
  ASSIGN_OR_RETURN(const std::string object, jit::CompileToObject(nests, target));
  return jit::Link({object}, {}).status();
}

// The case with its float32 inputs rounded to T.
template <typename T>
GoldenCase Narrowed(GoldenCase golden) {
  for (Tensor& input : golden.inputs) {
    if (input.dtype() != DType::kFloat32) continue;
    const absl::Span<const float> values = input.values<float>();
    input = Tensor::Of<T>(input.shape(), std::vector<T>(values.begin(), values.end()));
  }
  return golden;
}

absl::StatusOr<prim::Program> LowerCase(const absl::StatusOr<GoldenGraph>& graph) {
  return graph.ok() ? LowerGraph(graph->module.main) : graph.status();
}

class LoweringTest : public testing::TestWithParam<std::string> {};

TEST_P(LoweringTest, MatchesTensorFlow) {
  const std::vector<jit::Target> targets = RunnableTargets();
  int compiled = 0;
  size_t turn = 0;
  for (const GoldenCase& golden : GoldenCasesOf(GetParam())) {
    for (const InputForm form : {InputForm::kParameters, InputForm::kFirstParameterRestConstants}) {
      const jit::Target& target = targets[turn % targets.size()];
      compiled += CheckCompiled(golden, form, target, {.shapes_vary = ++turn % 5 == 0}) ? 1 : 0;
    }
  }
  EXPECT_GT(compiled, 0) << "no case exercises the lowering";
}

// Few golden cases have 16-bit floats, so here the kernels are the reference.
TEST_P(LoweringTest, Serves16BitFloatsAsTheKernelDoes) {
  if (GetParam() == "Bitcast") GTEST_SKIP() << "its shapes depend on the type";
  constexpr InputForm kForm = InputForm::kFirstParameterRestConstants;
  const std::vector<jit::Target> targets = RunnableTargets();
  ThreadPool pool(1);
  size_t turn = 0;
  for (const GoldenCase& golden : GoldenCasesOf(GetParam())) {
    if (std::ranges::count(golden.inputs, DType::kFloat32, &Tensor::dtype) == 0) continue;
    if (!LowerCase(golden.Build(kForm)).ok()) continue;
    const GoldenCase narrow = ++turn % 2 == 0 ? Narrowed<Half>(golden) : Narrowed<BFloat16>(golden);
    const absl::StatusOr<std::vector<Tensor>> expected = narrow.Evaluate(pool);
    const absl::StatusOr<GoldenGraph> graph = narrow.Build(kForm);
    const absl::StatusOr<prim::Program> program = LowerCase(graph);
    if (!program.ok()) {
      EXPECT_FALSE(expected.ok()) << golden.name << program.status();
      continue;
    }
    const auto results = CompileAndRun(*program, graph->arguments, OutputTypesOf(*graph->node),
                                       targets[turn % targets.size()]);
    // After a guard fails, the kernel runs.
    if (absl::IsAborted(results.status())) continue;
    ASSERT_OK(results) << golden.name;
    ASSERT_OK(expected) << golden.name;
    for (size_t i = 0; i < expected->size(); ++i)
      EXPECT_TRUE(TensorsMatch((*results)[i], (*expected)[i])) << golden.name;
  }
}

// A compiled file's code can call no library, and few machines can run every target.
TEST_P(LoweringTest, LinksByItselfForEveryTarget) {
  const std::vector<jit::NamedTarget> targets = jit::NamedTargets();
  absl::flat_hash_set<DType> seen;
  for (const GoldenCase& golden : GoldenCasesOf(GetParam())) {
    const auto graph = golden.Build(InputForm::kFirstParameterRestConstants);
    if (!graph.ok() || golden.inputs.empty()) continue;
    const absl::StatusOr<prim::Program> program = LowerGraph(graph->module.main);
    if (!program.ok() || !seen.insert(golden.inputs[0].dtype()).second) continue;
    for (const jit::NamedTarget& target : targets) {
      EXPECT_OK(CompileAndLink(*program, target.target)) << golden.name << " on " << target.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Golden, LoweringTest, testing::ValuesIn(OpsWithLowerings()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace planish
