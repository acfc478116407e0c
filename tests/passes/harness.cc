#include "tests/passes/harness.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "graph/text/parser.h"
#include "graph/text/printer.h"
#include "ops/lower.h"
#include "passes/pass_manager.h"
#include "passes/verifying_observer.h"
#include "runtime/exec/kernel_evaluator.h"

namespace planish {
namespace {

class RecordingEvaluator : public KernelEvaluator {
 public:
  explicit RecordingEvaluator(std::vector<std::string>& names) : names_(names) {}

  absl::StatusOr<std::vector<Tensor>> Evaluate(
      const Module& module, const Node& node,
      absl::Span<const Tensor* const> inputs) const override {
    names_.push_back(node.name());
    return KernelEvaluator::Evaluate(module, node, inputs);
  }

 private:
  std::vector<std::string>& names_;
};

}  // namespace

void PassTest::UsePass(absl::string_view name, PassFunction pass) {
  Use([name, pass = std::move(pass)](
          Module& module, const PipelineContext& context) -> absl::StatusOr<OptimizationReport> {
    PassManager manager(module, context);
    // A copy, so that a pass with a memory starts each module afresh.
    RETURN_IF_ERROR(manager.Run({{name, true, pass}}).status());
    return std::move(manager).Finish();
  });
}

void PassTest::Use(Transform transform) { transform_ = std::move(transform); }

absl::Status PassTest::Run(absl::string_view text) {
  ASSIGN_OR_RETURN(module_, ParseModule(text, *ops_));
  evaluated_.clear();
  const RecordingEvaluator evaluator(evaluated_);
  const LoweringOracle oracle;
  VerifyingObserver observer;
  ASSIGN_OR_RETURN(report_, transform_(*module_, {options_, evaluator, oracle, &observer}));
  return absl::OkStatus();
}

void PassTest::ExpectRewrite(absl::string_view before, absl::string_view after) {
  SCOPED_TRACE(before);
  ASSERT_OK(Run(before));
  ASSERT_OK_AND_ASSIGN(const Module expected, ParseModule(after, *ops_));
  const PrintOptions options{.origins = absl::StrContains(after, "from(")};
  EXPECT_EQ(PrintModule(module(), options), PrintModule(expected, options));
}

void PassTest::ExpectUnchanged(absl::string_view text) { ExpectRewrite(text, text); }

std::string PassTest::Ops() const {
  std::vector<std::string> ops;
  for (const Node* node : module().main.Operations()) ops.push_back(node->op().name());
  return absl::StrJoin(ops, " ");
}

int64_t PassTest::Counter(const std::string& name) const {
  int64_t total = 0;
  for (const PassStatistics& pass : report_.passes) {
    if (pass.counters.contains(name)) total += pass.counters.at(name);
  }
  return total;
}

std::string PassTest::Refusals() const {
  std::vector<std::string> refusals;
  for (const PassStatistics& pass : report_.passes) {
    refusals.insert(refusals.end(), pass.refusals.begin(), pass.refusals.end());
  }
  return absl::StrJoin(refusals, "\n");
}

std::string PassTest::Evaluated() const { return absl::StrJoin(evaluated_, " "); }

}  // namespace planish
