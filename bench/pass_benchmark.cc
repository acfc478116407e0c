// Single passes and the whole pipeline, on generated graphs of growing size.

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/substitute.h"
#include "benchmark/benchmark.h"
#include "core/status.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "ops/lower.h"
#include "passes/pass_list.h"
#include "passes/pass_manager.h"
#include "passes/pipeline.h"
#include "runtime/exec/kernel_evaluator.h"

namespace planish {
namespace {

// A chain of layers, each of which has work for every pass.
std::string ModelText(int64_t layers) {
  std::string text = "graph(%x0: float32[4,16]) {";
  for (int64_t layer = 0; layer < layers; ++layer) {
    absl::SubstituteAndAppend(&text, R"(
      %w$0 = Const() {value = float32[16,16]{$1}}
      %read$0 = Identity(%w$0)
      %product$0 = MatMul(%x$0, %w$0)
      %variance$0 = Const() {value = float32[16]{$1}}
      %scaled$0 = Mul(%product$0, %variance$0)
      %root$0 = Rsqrt(%variance$0)
      %shifted$0 = AddV2(%scaled$0, %root$0)
      %a$0 = Tanh(%shifted$0)
      %b$0 = Tanh(%shifted$0)
      %x$1 = PartitionedCall(%a$0, %b$0, %read$0) {Tout = [float32], f = @mix} : float32[4,16])",
                              layer, layer + 1);
  }
  absl::SubstituteAndAppend(&text, R"(
      return %x$0
    }
    func @mix(%a: float32[*], %b: float32[*], %w: float32[*]) {
      %product = MatMul(%a, %w)
      %sum = AddV2(%product, %b)
      return %sum
    })",
                            layers);
  return text;
}

// Making and freeing each copy of the model is not timed.
void Measure(benchmark::State& state,
             absl::FunctionRef<absl::Status(Module&, const PipelineContext&)> optimize) {
  const Module original = ParseModule(ModelText(state.range(0)), BuiltinOps()).value();
  const OptimizerOptions options = OptimizerOptions::Best();
  const KernelEvaluator evaluator;
  const LoweringOracle oracle;
  std::optional<Module> module;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    module.emplace(original.Clone());
    state.ResumeTiming();
    if (const absl::Status status = optimize(*module, {options, evaluator, oracle}); !status.ok()) {
      return state.SkipWithError(status.ToString().c_str());
    }
  }
  state.SetItemsProcessed(state.iterations() * original.CountNodes());
  state.SetComplexityN(original.CountNodes());
}

void OnePass(benchmark::State& state, const PassFunction& pass) {
  Measure(state, [&](Module& module, const PipelineContext& context) {
    ASSIGN_OR_RETURN(const bool changed, PassManager(module, context).Run({{"pass", true, pass}}));
    return changed ? absl::OkStatus() : Internal("the pass found nothing to do");
  });
}

// All that a session does to a graph before it plans.
void WholePipeline(benchmark::State& state) {
  const Selection selection = {.feeds = {"x0"}, .fetches = {absl::StrCat("x", state.range(0))}};
  Measure(state, [&](Module& module, const PipelineContext& context) {
    RETURN_IF_ERROR(OptimizeForSession(module, selection, context).status());
    return Specialize(module, {Shape{4, 16}}, context).status();
  });
}

void RegisterAll() {
  const auto add = [](const char* name, auto function, const auto&... arguments) {
    benchmark::RegisterBenchmark(name, function, arguments...)
        ->ArgName("layers")
        ->RangeMultiplier(10)
        ->Range(10, 10'000)
        ->Unit(benchmark::kMillisecond)
        ->Complexity();
  };
  const PassList passes = BuiltinPasses(OptimizerOptions::Best());
  for (const char* name : {"inline-functions", "forward-identities", "fold-constants", "cse",
                           "fold-affine-into-weights", "cluster"}) {
    add(name, OnePass, passes.Find(name)->run);
  }
  add("pipeline", WholePipeline);
}

}  // namespace
}  // namespace planish

int main(int argc, char** argv) {
  planish::RegisterAll();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
