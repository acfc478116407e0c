// What the built-in decompositions don't show: odd results, and mistakes in a definition.

#include "ops/decomposition/decomposition.h"

#include "core/status.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "ops/evaluate.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::ElementsAre;

Tensor Floats(absl::Span<const float> values) { return Tensor::Vector(values); }

// Runs an op of two outputs on [1, 2, 3].
absl::StatusOr<std::vector<Tensor>> Evaluate(Definition definition) {
  OpTable ops;
  AddBuiltinOps(ops);
  ops.Add(DecomposedOp(ops, "Mine(x: T) -> (y: T, z: T)", std::move(definition)));
  ASSIGN_OR_RETURN(const Module module,
                   ParseModule("graph(%x: float32[3]) { %op = Mine(%x) return }", ops.registry()));
  const Tensor x = Floats({1, 2, 3});
  Tensor y;
  Tensor z;
  NoCallees callees;
  ThreadPool pool(1);
  RETURN_IF_ERROR(EvaluateNode(*module.main.Operations().back(), {&x}, {&y, &z}, callees, {pool}));
  return std::vector{y, z};
}

TEST(DecompositionTest, ResultMayBeAnInputOrAConstant) {
  ASSERT_OK_AND_ASSIGN(const auto outputs, Evaluate([](Decomposer& d) -> Terms {
                         return {d.input(0), d.Constant(Floats({7}))};
                       }));
  EXPECT_THAT(outputs, ElementsAre(Floats({1, 2, 3}), Floats({7})));
}

TEST(DecompositionTest, ResultMayBePartOfAnother) {
  ASSERT_OK_AND_ASSIGN(const auto outputs, Evaluate([](Decomposer& d) -> Terms {
                         const Term doubled = d.input(0) * 2;
                         return {d.Part(doubled, 1, {2}), doubled};
                       }));
  EXPECT_THAT(outputs, ElementsAre(Floats({4, 6}), Floats({2, 4, 6})));
}

TEST(DecompositionTest, MistakesAreErrors) {
  const auto with = [](const std::function<Term(Decomposer&, Term)>& result) {
    return Evaluate(
        [&](Decomposer& d) -> Terms { return {result(d, d.input(0)) + 1, d.input(0)}; });
  };
  EXPECT_ERROR(with([](Decomposer&, Term x) { return Map("Nothing", x); }), "Nothing");
  EXPECT_ERROR(with([](Decomposer&, Term x) { return Map("AddV2", x); }), "takes 2 inputs");
  EXPECT_ERROR(with([](Decomposer& d, Term x) { return x + d.Part(x, 0, {2}); }), "broadcast");
  EXPECT_ERROR(with([](Decomposer& d, Term x) { return d.Part(x, 2, {2}); }), "part");
  EXPECT_ERROR(with([](Decomposer& d, Term x) { return d.Apply("Sum", {x, d.Int(0) + d.Int(0)}); }),
               "static input of Sum");
  EXPECT_ERROR(Evaluate([](Decomposer& d) { return Terms{d.input(0)}; }), "number of results");
}

}  // namespace
}  // namespace planish
