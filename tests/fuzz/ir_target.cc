// The text form. It is so terse that most changes reach an op's attributes, shapes and values.

#include "core/status.h"
#include "graph/text/parser.h"
#include "graph/text/printer.h"
#include "ops/builtin_ops.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/ir_mutator.h"
#include "tests/fuzz/target.h"
#include "tests/ops/golden_cases.h"
#include "tests/ops/graph_cases.h"

namespace planish::fuzz {
namespace {

constexpr int kSeedsPerOp = 4;
constexpr size_t kMaxSeedBytes = 3000;

absl::Status Run(absl::string_view input) {
  ASSIGN_OR_RETURN(Module module, ParseModule(input, BuiltinOps()));
  // The text form allows these, but no file of a model does.
  if (!module.main.parameters().empty()) return InvalidArgument("the graph has parameters");
  module.main.ClearResults();
  return Exercise({{std::move(module)}}, input);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](const Module& module) {
    std::string text = PrintModule(module, {.types = false, .origins = false});
    if (text.size() <= kMaxSeedBytes) seeds.push_back(std::move(text));
  };
  for (const std::string& op : GoldenOps()) {
    const absl::Span<const GoldenCase> cases = GoldenCasesOf(op);
    for (size_t i = 0; i < cases.size(); i += 1 + cases.size() / kSeedsPerOp) {
      if (const auto built = cases[i].Build(InputForm::kConstants); built.ok()) add(built->module);
    }
  }
  for (const GraphCase& graph_case : GraphCases()) {
    if (const auto module = graph_case.Load(BuiltinOps()); module.ok()) add(*module);
  }
  return seeds;
}

}  // namespace

Target IrTarget() { return {"ir", Run, Seeds, MutateIr}; }

}  // namespace planish::fuzz
