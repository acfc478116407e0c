#include "planish/pass.h"

#include <stdexcept>

#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"

namespace planish::v1 {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// `body` makes %y of %x, which has three elements.
Model Of(const std::string& body, const LoadOptions& options = {}) {
  return Must(Model::FromText("graph(%x: float32[3]) {" + body + " return %y }", options));
}

std::vector<float> Answer(const Model& model) {
  return ValuesOf(Must(Must(Session::Create(model)).Run({{"x", Floats({-1, 2, 9})}}, {"y"}))[0]);
}

Options Only(const Pass& pass) { return {.passes = {pass.name}, .custom_passes = {pass}}; }
Options Only(const Rule& rule) { return Only(Pass{"mine", {rule}}); }

std::string TextAfter(const Model& model, const Options& options) {
  return Must(Must(model.Optimize({}, options)).ToText());
}

std::string ReportOf(const Model& model, const Options& options) {
  std::string report;
  Must(model.Optimize({}, options, &report));
  return report;
}

Expr CappedRelu(const Expr& x) { return Op("Minimum", {Op("Relu", {x}), 6}); }
Expr Relu6(const Expr& x) { return Op("Relu6", {x}); }
Expr Negated(const Expr& x) { return -x; }
const Rule kCap = {"capped", CappedRelu, Relu6};

// The cap is a constant only once it has been folded.
constexpr char kLateCap[] = R"(
  %three = Const() {value = float32[]{3}}
  %six = AddV2(%three, %three)
  %positive = Relu(%x)
  %y = Minimum(%positive, %six))";

TEST(Rule, MatchesAliasesAndCommutedOperandsInBodies) {
  const Model model = Must(Model::FromText(R"(graph(%x: float32[3]) {
    %y = PartitionedCall(%x) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%v: float32[*]) {
    %square = Mul(%v, %v)
    %sum = Add(%v, %square)
    return %sum
  })"));
  const Rule rule = {"factored", [](const Expr& x) { return x * x + x; },
                     [](const Expr& x) { return x * (x + 1); }};
  EXPECT_THAT(ReportOf(model, Only(rule)), HasSubstr("\"factored\": 1"));
  EXPECT_THAT(Answer(Must(model.Optimize({}, Only(rule)))), ElementsAre(0, 6, 90));
}

TEST(Rule, ARepeatedWildcardIsOneValue) {
  const Rule rule = {"zero",
                     [](const Expr& x) { return x - x; },  // NOLINT(misc-redundant-expression)
                     [](const Expr& x) { return Op("ZerosLike", {x}); }};
  EXPECT_THAT(TextAfter(Of("%y = Sub(%x, %x)"), Only(rule)), HasSubstr("ZerosLike"));
  EXPECT_THAT(ReportOf(Of("%n = Neg(%x) %y = Sub(%x, %n)"), Only(rule)),
              HasSubstr("the pattern has one value where the graph has"));
}

TEST(Rule, TheConditionChoosesAmongCommutedMatches) {
  const Rule rule = {"divided", [](const Expr& x, const Expr& c) { return x * c; },
                     [](const Value& x, const Value& c) {
                       return x / (1.0 / *c.constant().value_or(Floats({0})).data<float>());
                     },
                     [](const Value& /*x*/, const Value& c) { return c.constant().has_value(); }};
  const Model model = Of("%c = Const() {value = float32[]{0.25}} %y = Mul(%c, %x)");
  EXPECT_THAT(TextAfter(model, Only(rule)), AllOf(HasSubstr("RealDiv(%x"), HasSubstr("{4")));
  EXPECT_THAT(ReportOf(Of("%y = Mul(%x, %x)"), Only(rule)), HasSubstr("the condition is false"));
}

TEST(Rule, AnAttributeThatIsLeftOutMustHaveItsDefault) {
  const Model model = Of("%y = LeakyRelu(%x) {alpha = 0.5}");
  const auto replacement = [](const Value& x, const Value& root) {
    return Op("Maximum", {x, x * std::get<double>(root.node().attrs().at("alpha"))});
  };
  const auto plain = [](const Expr& x) { return Op("LeakyRelu", {x}); };
  const auto any = [](const Expr& x) { return Op("LeakyRelu", {x}, {{"alpha", "*"}}); };
  EXPECT_THAT(ReportOf(model, Only(Rule{"r", plain, replacement})),
              HasSubstr("has alpha = 0.5, not 0.2"));
  const Model rewritten = Must(model.Optimize({}, Only(Rule{"r", any, replacement})));
  EXPECT_THAT(Must(rewritten.ToText()), Not(HasSubstr("LeakyRelu")));
  EXPECT_THAT(Answer(rewritten), ElementsAre(-0.5, 2, 9));
}

TEST(Rule, SaysWhyTheNearestMatchFailed) {
  const Model model = Of(R"(%five = Const() {value = float32[]{5}}
    %far = Minimum(%x, %five)
    %positive = Relu(%far)
    %y = Minimum(%positive, %five))");
  EXPECT_THAT(ReportOf(model, Only(kCap)),
              HasSubstr("node 'y' (Minimum): the nearest miss of rule 'capped': node 'five' "
                        "(Const) is float32[]{5}, where the pattern has int32[]{6}"));
}

TEST(Rule, DoesNotRewriteWhatItMade) {
  const Rule rule = {"capped", [](const Expr& x) { return Op("Relu", {x}); }, CappedRelu};
  EXPECT_THAT(ReportOf(Of("%y = Relu(%x)"), Only(rule)), HasSubstr("\"capped\": 1"));
  EXPECT_THAT(TextAfter(Of("%y = Relu(%x)"), Only(Pass{"both", {rule, kCap}})),
              HasSubstr("%y = Relu6(%x)"));
}

TEST(Rule, KeepsWhatTheMatchedNodesWaitedFor) {
  const Model model = Of(R"(%no = Const() {value = bool[]{false}}
    %check = Assert(%no, %x)
    %positive = Relu(%x) after(%check)
    %six = Const() {value = float32[]{6}}
    %y = Minimum(%positive, %six))");
  EXPECT_THAT(TextAfter(model, Only(kCap)), HasSubstr("Relu6(%x) after(%check)"));
}

TEST(Rule, AMistakeNamesThePassAndTheRule) {
  const auto error_of = [](const Rule& rule) {
    return ErrorOf(Of("%y = Neg(%x)").Optimize({}, Only(rule)));
  };
  const auto cast = [](const Expr& x) { return Op("Cast", {x}, {{"DstT", DType::kInt32}}); };
  EXPECT_THAT(error_of({"r", Negated, cast}),
              HasSubstr("pass 'mine': rule 'r' at node 'y' (Neg): the new value is int32"));
  EXPECT_THAT(error_of({"r", Negated, [](const Expr& x) { return Op("Sum", {x, 0}); }}),
              HasSubstr("has the shape [], but must keep [3]"));
  EXPECT_THAT(error_of({"r", Negated, [](const Expr& /*x*/, const Expr& root) { return -root; }}),
              HasSubstr("no input of a matched node"));
  EXPECT_THAT(error_of({"r", Negated, [](const Expr&) -> Expr { throw std::range_error("oh"); }}),
              HasSubstr("it threw: oh"));
  EXPECT_THAT(error_of({"r", Negated, [] { return Expr(1); }}), HasSubstr("has 0 parameters"));
  EXPECT_THAT(error_of({"r", Negated, {}}), HasSubstr("needs a pattern and a replacement"));
  EXPECT_THAT(error_of({"r", [](const Expr& x) { return x; }, Negated}), HasSubstr("has no op"));
  EXPECT_THAT(error_of({"r", [](const Expr&) { return Op("Neg", {1}); }, Negated}),
              HasSubstr("does not use its parameter 1"));
  EXPECT_THAT(error_of({"r", [](const Expr& x) { return Op("RandomUniform", {x}); }, Negated}),
              HasSubstr("has effects"));
}

TEST(Pass, RunsWhereTheOrderSays) {
  const auto is_capped = [](const std::vector<std::string>& order) {
    const Options options = {.passes = order, .custom_passes = {{"cap", {kCap}}}};
    return TextAfter(Of(kLateCap), options).find("Relu6") != std::string::npos;
  };
  EXPECT_FALSE(is_capped({}));
  EXPECT_FALSE(is_capped({"cap", "fold-constants"}));
  EXPECT_TRUE(is_capped({"fold-constants", "cap"}));
}

Status AddOne(Graph graph) {
  return graph.Replace(graph.outputs()[0], graph.outputs()[0] + 1).status();
}

TEST(Pass, RunsOnceUnlessTheOptionsForbidIt) {
  const auto first_answer = [](Options options, bool is_exact = false) {
    options.custom_passes = {{"add-one", {}, AddOne, is_exact}};
    return Answer(Must(Of(kLateCap).Optimize({}, options)))[0];
  };
  EXPECT_EQ(first_answer({}), 1);
  EXPECT_EQ(first_answer({.disable_passes = {"add-one"}}), 0);
  EXPECT_EQ(first_answer({.strict_math = true}), 0);
  EXPECT_EQ(first_answer({.strict_math = true}, /*is_exact=*/true), 1);
}

TEST(Pass, VerificationNamesIt) {
  Options options = {.custom_passes = {{"cap", {kCap}}, {"add-one", {}, AddOne}},
                     .verify = Verify{{{"x", Floats({-1, 2, 9})}}}};
  EXPECT_THAT(ErrorOf(Of(kLateCap).Optimize({}, options)),
              HasSubstr("pass 'add-one' changes the results"));
  options.verify->tolerance = 0.2;
  EXPECT_THAT(ReportOf(Of(kLateCap), options), HasSubstr("\"largest_difference\": 0.16"));
}

TEST(Pass, ItsHandlesEndWithIt) {
  std::vector<Graph> graphs;
  std::vector<Value> values;
  const auto keep_value = [&](const Value& x) { return -values.emplace_back(x); };
  const auto keep_graph = [&](const Graph& graph) {
    EXPECT_THAT(ErrorOf(graphs.emplace_back(graph).Commit()), HasSubstr("by returning"));
    values.push_back(graph.outputs()[0]);
    return Status();
  };
  Must(Of("%y = Neg(%x)")
           .Optimize({}, Only(Pass{"keep", {{"r", Negated, keep_value}}, keep_graph})));
  ASSERT_EQ(values.size(), 2);
  for (const Value& value : values)
    EXPECT_THAT(value.status().message(), HasSubstr("has returned"));
  EXPECT_THAT(ErrorOf(graphs.at(0).Add(1)), HasSubstr("has returned"));
}

TEST(Pass, IsRefusedUnderABadNameAndByASession) {
  const Model model = Of(kLateCap);
  EXPECT_THAT(ErrorOf(model.Optimize({}, {.custom_passes = {{"cse"}}})),
              HasSubstr("two passes are named 'cse'"));
  EXPECT_THAT(ErrorOf(model.Optimize({}, {.custom_passes = {{"a/b"}}})), HasSubstr("can't name"));
  EXPECT_THAT(ErrorOf(Session::Create(model, {.custom_passes = {{"cap", {kCap}}}})),
              HasSubstr("optimize the model with it first"));
}

CustomOp SumAndScaled() {
  return {.signature = "Both(a: T, b: T) -> (sum: T, scaled: T) {factor: float = 2}",
          .decomposition = [](const std::vector<Value>& inputs, const Attrs& attrs) {
            return std::vector{inputs[0] + inputs[1],
                               inputs[0] * std::get<double>(attrs.at("factor"))};
          }};
}

TEST(Decomposition, ReplacesTheOpInBodiesByItsOutputsNames) {
  const Model model = Must(Model::FromText(R"(graph(%x: float32[3]) {
    %call = PartitionedCall(%x) {Tout = [float32], f = @f}
    %y = opaque Both(%call, %x) : float32[*]
    return %y
  }
  func @f(%v: float32[*]) {
    %both = opaque Both(%v, %v) {factor = 10.0} outputs("scaled:0") : float32[*]
    return %both
  })",
                                           {.custom_ops = {SumAndScaled()}}));
  EXPECT_THAT(Must(model.ToText()), Not(HasSubstr("opaque")));
  EXPECT_THAT(Answer(model), ElementsAre(-11, 22, 99));
}

TEST(Decomposition, AMistakeNamesTheNode) {
  const auto error_of = [](const CustomOp& op) {
    return ErrorOf(
        Model::FromText("graph(%x: float32[3]) { %y = opaque Both(%x, %x) : float32[*] return %y }",
                        {.custom_ops = {op}}));
  };
  CustomOp op = SumAndScaled();
  op.decomposition = [](const auto& inputs, const Attrs&) { return std::vector<Expr>{inputs[0]}; };
  EXPECT_THAT(error_of(op), HasSubstr("node 'y' (Both): its decomposition gave 1 values for 2"));
  op.signature = "Both(a: T) -> (b: T)";
  EXPECT_THAT(error_of(op), HasSubstr("takes 1 inputs, not 2"));
  op.signature = "Relu(a: T) -> (b: T)";
  EXPECT_THAT(error_of(op), HasSubstr("an op of that name already"));
}

}  // namespace
}  // namespace planish::v1
