#include "offline/verification.h"

#include "graph/text/parser.h"
#include "offline/export.h"
#include "ops/builtin_ops.h"
#include "passes/rewrite/rewriter.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

Model Chain() {
  return {ParseModule(R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[2]}
    %same = Identity(%x)
    %sine = Sin(%same)
    %size = Abs(%sine)
    %root = Sqrt(%size)
    %idle = Relu(%root)
    %y = Exp(%idle)
    %dims = Shape(%x)
    %noise = RandomUniform(%dims) {dtype = float32}
    return
  })",
                      BuiltinOps())
              .value()};
}

// Optimizes with a pass that replaces each `op` with its input. `write` may then spoil the result.
absl::StatusOr<Verification> VerifyWithout(absl::string_view op,
                                           const std::function<void(Model&)>& write = nullptr) {
  const Model model = Chain();
  const auto skip = [op](Module& module, PassContext& context) {
    const auto rule = [](Node& root, Rewrite& /*rewrite*/) { return ValueList{root.input(0)}; };
    return ApplyRules(module, context, {{"skipped", {op}, rule}});
  };
  const Selection selection{{"x"}, {"y", "noise"}};
  const auto optimize = [&](std::shared_ptr<PassObserver> observer) {
    return ExportModel(model.Clone(), {.selection = selection}, {},
                       {{{"skip", true, skip}}, std::move(observer)});
  };
  ASSIGN_OR_RETURN(ExportedModel exported, optimize(nullptr));
  if (write) write(exported.model);
  return VerifyOptimized(model, exported.model,
                         {selection, selection, selection, {Tensor::Vector<float>({1, -1})}},
                         [&](std::shared_ptr<PassObserver> observer) {
                           return optimize(std::move(observer)).status();
                         });
}

TEST(VerificationTest, ComparesAllThatIsNotRandom) {
  ASSERT_OK_AND_ASSIGN(const Verification verification, VerifyWithout("Relu"));
  EXPECT_EQ(verification.compared, 1);
  EXPECT_EQ(verification.random, 1);
  EXPECT_EQ(verification.largest_difference, 0);
}

TEST(VerificationTest, RunsTheWrittenModelWithItsOwnSetup) {
  const auto add_setup = [](Model& written) { written.setup = {{.targets = {"absent"}}}; };
  EXPECT_ERROR(VerifyWithout("Relu", add_setup),
               "the written model is wrong: it fails: initializing the model");
}

TEST(VerificationTest, NamesThePassAndTheFirstNodeAtFault) {
  const absl::Status status = VerifyWithout("Abs").status();
  EXPECT_ERROR(status, "pass 'skip' changes the results, first at node 'root'");
  EXPECT_ERROR(status, "'y' differs: element [1] is");
}

}  // namespace
}  // namespace planish
