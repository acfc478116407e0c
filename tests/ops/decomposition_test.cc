// What the built-in formulas don't show: odd results, and mistakes in a definition.

#include "ops/decomposition/decomposition.h"

#include "core/status.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "ops/evaluate.h"
#include "tests/ops/no_callees.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::ElementsAre;

Tensor Floats(absl::Span<const float> values) { return Tensor::Vector(values); }

// Runs an op of two outputs on [1, 2, 3].
absl::StatusOr<std::vector<Tensor>> Evaluate(Definition definition) {
  OpTable ops;
  AddBuiltinOps(ops);
  ops.Add(FormulaOp(ops, "Mine(x: T) -> (y: T, z: T)", std::move(definition)));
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

TEST(FormulaTest, ResultMayBeAnInputOrAConstant) {
  ASSERT_OK_AND_ASSIGN(const auto outputs, Evaluate([](Formula& f) -> Terms {
                         return {f.input(0), f.Constant(Floats({7}))};
                       }));
  EXPECT_THAT(outputs, ElementsAre(Floats({1, 2, 3}), Floats({7})));
}

TEST(FormulaTest, ResultMayBePartOfAnother) {
  ASSERT_OK_AND_ASSIGN(const auto outputs, Evaluate([](Formula& f) -> Terms {
                         const Term doubled = f.input(0) * 2;
                         return {f.Part(doubled, 1, {2}), doubled};
                       }));
  EXPECT_THAT(outputs, ElementsAre(Floats({4, 6}), Floats({2, 4, 6})));
}

TEST(FormulaTest, MistakesAreErrors) {
  const auto with = [](const std::function<Term(Formula&, Term)>& result) {
    return Evaluate([&](Formula& f) -> Terms { return {result(f, f.input(0)) + 1, f.input(0)}; });
  };
  EXPECT_ERROR(with([](Formula&, Term x) { return Map("Nothing", x); }), "Nothing");
  EXPECT_ERROR(with([](Formula&, Term x) { return Map("AddV2", x); }), "takes 2 inputs");
  EXPECT_ERROR(with([](Formula& f, Term x) { return x + f.Part(x, 0, {2}); }), "broadcast");
  EXPECT_ERROR(with([](Formula& f, Term x) { return f.Part(x, 2, {2}); }), "part");
  EXPECT_ERROR(with([](Formula& f, Term x) { return f.Apply("Sum", {x, f.Int(0) + f.Int(0)}); }),
               "static input of Sum");
  EXPECT_ERROR(Evaluate([](Formula& f) { return Terms{f.input(0)}; }), "number of results");
}

}  // namespace
}  // namespace planish
