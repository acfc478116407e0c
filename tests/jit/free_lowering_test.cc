// A golden case that lowers with free sizes must give TensorFlow's answer at its own. Those are not
// the typical ones, so a lowering that takes a size from its context fails here.

#include <algorithm>
#include <set>

#include "core/float_mode.h"
#include "core/memory.h"
#include "graph/inference.h"
#include "ops/builtin_ops.h"
#include "ops/free_lowering.h"
#include "ops/op.h"
#include "tests/jit/harness.h"
#include "tests/ops/golden_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// Cases of one op differ little in their shapes, and each takes a while to compile.
constexpr int kMaxChecksOfOp = 8;

// Frees every dimension of size `size`. Returns whether the case could be compiled so.
bool CheckFreed(const GoldenCase& golden, int64_t size, const jit::Target& target) {
  const GoldenGraph graph = golden.Build(InputForm::kParameters).value();
  ShapePattern pattern;
  for (const Tensor& argument : graph.arguments) {
    SymDims& dims = pattern.emplace_back(argument.dtype(), argument.shape().dims()).dims;
    std::ranges::replace(dims, SymInt(size), SymInt::Symbol(0));
  }
  const Dims symbols = {size};
  const absl::StatusOr<FreeProgram> lowered =
      LowerFreeGraph(graph.module.main, pattern, JitLevel::kOn2);
  const auto holds = [&](const SymInt& slack) { return slack.At(symbols) >= 0; };
  if (!lowered.ok() || !std::ranges::all_of(lowered->program.assumptions, holds)) return false;

  ThreadPool pool(1);
  const auto code = MakeCheckedCompiler(target)
                        ->CompileFree(lowered->program, {}, pool)
                        .value()
                        ->At(symbols)
                        .value();
  std::vector<Tensor> results;
  for (const FreeType& type : lowered->results)
    results.push_back(Tensor::Allocate(type.dtype, type.At(symbols).shape).value());
  const ScopedKernelFloatMode float_mode;
  const auto scratch = AllocateBuffer(code->scratch_bytes()).value();
  const bool passes_guards =
      code->Run(PointersTo(graph.arguments), PointersTo(results), scratch.get(), pool, {});
  EXPECT_TRUE(passes_guards && golden.Matches(results))
      << golden.name << " with " << size << " free";
  return true;
}

TEST(FreeLoweringTest, MatchesTensorFlow) {
  const std::vector<jit::Target> targets = RunnableTargets();
  std::set<std::string> checked;
  for (const std::string& name : GoldenOps()) {
    const OpDef* op = BuiltinOps().Find(name);
    if (op == nullptr || !op->Has(kFreeSizes | kFreeOperands | kElementwise)) continue;
    int checks = 0;
    for (const GoldenCase& golden : GoldenCasesOf(name)) {
      if (golden.error || checks >= (op->Has(kElementwise) ? 1 : kMaxChecksOfOp)) continue;
      std::set<int64_t> sizes;
      const GoldenGraph graph = golden.Build(InputForm::kParameters).value();
      for (const Tensor& argument : graph.arguments)
        sizes.insert(argument.shape().dims().begin(), argument.shape().dims().end());
      sizes.erase(0);
      for (const int64_t size : sizes)
        checks += CheckFreed(golden, size, targets[checks % targets.size()]) ? 1 : 0;
    }
    if (checks > 0) checked.insert(name);
  }
  EXPECT_THAT(checked, testing::IsSupersetOf({"AddV2", "AvgPool", "BatchMatMulV2", "BiasAdd",
                                              "ConcatV2", "Conv2D", "Einsum", "GatherV2", "Mean",
                                              "Reshape", "Shape", "Slice", "Softmax", "Split",
                                              "StridedSlice", "Tile", "Transpose"}));
}

}  // namespace
}  // namespace planish
