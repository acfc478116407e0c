// What strict math rests on: a lowering that calls itself exact gives the kernel's bits, and an
// elementwise kernel gives a number the same bits wherever it stands.
//
// --gtest_random_seed draws other numbers.

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "graph/inference.h"
#include "ops/builtin_ops.h"
#include "ops/lower.h"
#include "passes/rewrite/matching.h"
#include "primitives/narrow_floats.h"
#include "tests/jit/harness.h"
#include "tests/ops/golden_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

template <typename T>
T AwkwardNumber(std::mt19937& random) {
  using Limits = std::numeric_limits<T>;
  constexpr T kSpecial[] = {0,
                            1,
                            2,
                            0.5,
                            2.5,
                            Limits::min(),
                            Limits::denorm_min(),
                            Limits::max(),
                            Limits::infinity(),
                            Limits::quiet_NaN()};
  const T sign = random() % 2 == 0 ? 1 : -1;
  if (random() % 3 == 0) return sign * kSpecial[random() % std::size(kSpecial)];
  return sign * std::exp(std::normal_distribution<T>(0, 2)(random));
}

void Redraw(Tensor& tensor, std::mt19937& random) {
  VisitType(TypeList<float, double>{}, tensor.dtype(), [&]<typename T>(T) {
    std::vector<T> values(tensor.size());
    for (T& value : values) value = AwkwardNumber<T>(random);
    tensor = Tensor::Of<T>(tensor.shape(), values);
  });
  VisitType(kNarrowFloats, tensor.dtype(), [&]<typename T>(T) {
    std::vector<T> values(tensor.size());
    for (T& value : values) {
      value = random() % 3 == 0 ? std::bit_cast<T>(static_cast<uint16_t>(random()))
                                : T(AwkwardNumber<float>(random));
    }
    tensor = Tensor::Of<T>(tensor.shape(), values);
  });
}

std::vector<GoldenCase> SucceedingCases() {
  std::vector<GoldenCase> cases;
  for (const std::string& name : GoldenOps()) {
    for (const GoldenCase& golden : GoldenCasesOf(name)) {
      if (!golden.error) cases.push_back(golden);
    }
  }
  return cases;
}

TEST(StrictMathTest, ExactLoweringsGiveTheKernelsBits) {
  const std::vector<jit::Target> targets = RunnableTargets();
  ThreadPool pool(1);
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  size_t compared = 0;
  for (GoldenCase& golden : SucceedingCases()) {
    if (std::ranges::none_of(golden.inputs, IsFloat, &Tensor::dtype)) continue;
    // The case's own constants come first, since a lowering may know only certain ones.
    for (const auto& [form, redrawn] :
         {std::pair(InputForm::kFirstParameterRestConstants, size_t{1}),
          {InputForm::kFirstParameterRestConstants, golden.inputs.size()},
          {InputForm::kParameters, golden.inputs.size()}}) {
      for (size_t i = 0; i < redrawn; ++i) Redraw(golden.inputs[i], random);
      const absl::StatusOr<GoldenGraph> graph = golden.Build(form);
      if (!graph.ok() || !LoweringOracle().CanCompile(*graph->node, /*keeps_bits=*/true).ok()) {
        continue;
      }
      ASSERT_OK_AND_ASSIGN(const prim::Program program, LowerGraph(graph->module.main));
      const auto compiled = CompileAndRun(program, graph->arguments, OutputTypesOf(*graph->node),
                                          targets[++compared % targets.size()]);
      // After a guard fails, the kernel runs.
      if (absl::IsAborted(compiled.status())) continue;
      ASSERT_OK(compiled);
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, golden.Evaluate(pool));
      for (size_t i = 0; i < expected.size(); ++i) {
        EXPECT_TRUE(TensorsMatch((*compiled)[i], expected[i], kExact)) << golden.name;
      }
    }
  }
  EXPECT_GT(compared, 200);
}

TEST(StrictMathTest, ElementwiseKernelsDoNotDependOnThePosition) {
  // Whole vectors of any width, and a remainder.
  constexpr int64_t kLength = 71;
  ThreadPool pool(1);
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  int compared = 0;
  for (GoldenCase& golden : SucceedingCases()) {
    const absl::StatusOr<GoldenGraph> graph = golden.Build(InputForm::kParameters);
    if (!graph.ok() || !graph->node->Has(kElementwise)) continue;
    if (!std::ranges::all_of(golden.inputs, IsWideFloat, &Tensor::dtype)) continue;
    for (Tensor& input : golden.inputs) {
      ASSERT_OK_AND_ASSIGN(input, Tensor::Allocate(input.dtype(), {kLength}));
      Redraw(input, random);
    }
    const auto element = [](const Tensor& vector, int64_t index) {
      auto* start = const_cast<std::byte*>(vector.raw());
      return Tensor::Wrap(vector.dtype(), {}, start + index * ElementSize(vector.dtype())).Clone();
    };
    const std::vector<Tensor> inputs = golden.inputs;
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> together, golden.Evaluate(pool));
    for (int64_t index = 0; index < kLength; ++index) {
      for (size_t i = 0; i < inputs.size(); ++i) golden.inputs[i] = *element(inputs[i], index);
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> alone, golden.Evaluate(pool));
      const auto match = TensorsMatch(alone[0], *element(together[0], index), kExact);
      EXPECT_TRUE(match) << golden.name << " at " << index;
      if (!match) break;
    }
    ++compared;
  }
  EXPECT_GT(compared, 50);
}

}  // namespace
}  // namespace planish
