#include "planish/graph.h"

#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"
#include "tests/support/scratch_folder.h"

namespace planish::v1 {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Not;

constexpr char kLayer[] = R"(graph(%x: float32[?,2]) {
  %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
  %product = MatMul(%x, %w)
  %y = Relu(%product)
  return %y
})";

std::vector<float> Answer(const Model& model, const std::string& fetch = "y") {
  const Tensor x({1, 2}, std::vector<float>{2, -1});
  return ValuesOf(Must(Must(Session::Create(model)).Run({{"x", x}}, {fetch}))[0]);
}

class GraphTest : public testing::Test {
 protected:
  Value At(const std::string& name) const { return Must(graph_.FindValue(name)); }

  const Model model_ = Must(Model::FromText(kLayer));
  Graph graph_ = Must(model_.Edit());
};

TEST_F(GraphTest, IsWalked) {
  std::vector<std::string> ops;
  for (const Node& node : graph_.nodes()) ops.push_back(node.op());
  EXPECT_THAT(ops, ElementsAre("Placeholder", "Const", "MatMul", "Relu"));
  const Node product = At("product").node();
  EXPECT_EQ(product.inputs(), (std::vector{At("x"), At("w")}));
  EXPECT_EQ(At("w").users(), std::vector{product});
  EXPECT_FALSE(std::get<bool>(product.attrs().at("transpose_a")));
  EXPECT_EQ(At("y").shape(), (Shape{-1, 2}));
  EXPECT_EQ(graph_.inputs(), std::vector{At("x")});
  EXPECT_EQ(graph_.outputs(), std::vector{At("y")});
  EXPECT_THAT(At("y").users(), IsEmpty());
  EXPECT_EQ(At("w").constant().value_or(Tensor()).raw(),
            Must(Must(model_.Edit()).FindValue("w")).constant().value_or(Floats({0})).raw());
}

TEST_F(GraphTest, AReplacedOutputKeepsItsNameAndTheOriginalStays) {
  Must(graph_.Replace(At("y"), At("y") - At("product") * 2));
  const Model edited = Must(graph_.Commit());
  EXPECT_THAT(edited.signatures().at("serving_default").outputs, ElementsAre(Key("y")));
  EXPECT_THAT(Answer(edited), ElementsAre(2, 0));
  EXPECT_THAT(Answer(model_), ElementsAre(0, 0));
}

TEST_F(GraphTest, NewWeightsMayHaveAnotherShape) {
  Must(graph_.Replace(At("w"), Tensor({2, 3}, std::vector<double>{1, 2, 3, 0, 0, 1})));
  EXPECT_EQ(At("y").shape(), (Shape{-1, 3}));
  const Model edited = Must(graph_.Commit());
  EXPECT_EQ(edited.node_count(), model_.node_count());
  EXPECT_THAT(Answer(edited), ElementsAre(2, 4, 5));
}

TEST_F(GraphTest, ErasingTheLastLayerLeavesTheRest) {
  ASSERT_EQ(graph_.Erase(At("y").node()).message(), "");
  const Model edited = Must(graph_.Commit());
  EXPECT_THAT(edited.signatures().at("serving_default").outputs, ElementsAre(Key("product")));
}

TEST_F(GraphTest, OnlyNamedAdditionsStayUnused) {
  Must(graph_.Add(Op("Exp", {At("x")})));
  Must(graph_.Add(Op("Split", {1, At("product")}, {{"num_split", 2}}).output(0) * 3, "first"));
  const Model edited = Must(graph_.Commit());
  EXPECT_THAT(Must(edited.ToText()), Not(HasSubstr("Exp")));
  EXPECT_THAT(Answer(edited, "first"), ElementsAre(-3));
}

TEST_F(GraphTest, AMistakeNamesItsCauseAndChangesNothing) {
  const Value x = At("x");
  const Value whole = Must(graph_.Add(Op("Cast", {x}, {{"DstT", DType::kInt32}})));
  const size_t nodes = graph_.nodes().size();
  const auto error_of = [&](const Expr& expr) { return ErrorOf(graph_.Replace(At("y"), expr)); };
  EXPECT_THAT(error_of(Op("Rellu", {-x})), HasSubstr("no op 'Rellu'; did you mean 'Relu'"));
  EXPECT_THAT(error_of(-whole), HasSubstr("is int32, but must be float32"));
  EXPECT_THAT(error_of(x + whole), HasSubstr("AddV2: input 1 ('y') must be float32"));
  EXPECT_THAT(error_of(whole * 0.5), HasSubstr("int32 can't hold 0.5"));
  EXPECT_THAT(error_of(x + Floats({1, 2, 3})), HasSubstr("AddV2: "));
  EXPECT_THAT(error_of(Op("LeakyRelu", {x}, {{"alpah", 1}})), HasSubstr("no attribute 'alpah'"));
  EXPECT_THAT(error_of(Op("Relu", {x}).output(1)), HasSubstr("no output 1"));
  EXPECT_THAT(error_of(Must(model_.Edit()).inputs()[0]), HasSubstr("belongs to another graph"));
  Expr deep = x;
  for (int i = 0; i < 100'000; ++i) deep = -deep;
  EXPECT_THAT(error_of(deep), HasSubstr("ops deep"));
  EXPECT_THAT(ErrorOf(graph_.Add(-x, "w")), HasSubstr("has a node 'w' already"));
  EXPECT_THAT(ErrorOf(graph_.Add(-x, "a:1")), HasSubstr("can't name a node"));
  EXPECT_THAT(graph_.Erase(At("w").node()).message(), HasSubstr("'product' (MatMul) reads it"));
  EXPECT_THAT(graph_.SetInput(At("y").node(), 1, x).message(), HasSubstr("has no input 1"));
  EXPECT_EQ(graph_.nodes().size(), nodes);
  EXPECT_EQ(Must(Must(graph_.Commit()).ToText()), Must(model_.ToText()));
}

TEST_F(GraphTest, AnErasedNodesHandlesAreStale) {
  const Value y = At("y");
  ASSERT_TRUE(graph_.Erase(y.node()).ok());
  Must(graph_.Add(Op("Exp", {At("x")})));
  EXPECT_THAT(y.status().message(), HasSubstr("stale: its node was erased"));
  EXPECT_EQ(y.node().op(), "");
  EXPECT_THAT(ErrorOf(graph_.Add(-y)), HasSubstr("stale"));
}

TEST_F(GraphTest, CommitRefusesACycleOrAMisfitUntilItIsUndone) {
  const Node product = At("product").node();
  ASSERT_TRUE(graph_.SetInput(product, 0, At("y")).ok());
  EXPECT_THAT(ErrorOf(graph_.Commit()), HasSubstr("is part of a cycle"));
  ASSERT_TRUE(graph_.SetInput(product, 0, Tensor({1, 3}, std::vector<float>{1, 2, 3})).ok());
  EXPECT_THAT(ErrorOf(graph_.Commit()), HasSubstr("node 'product' (MatMul)"));
  ASSERT_TRUE(graph_.SetInput(product, 0, -At("x")).ok());
  EXPECT_THAT(Answer(Must(graph_.Commit())), ElementsAre(1, 0));
}

TEST(Graph, EditsFunctionBodies) {
  Graph graph = Must(Must(Model::FromText(R"(graph(%x: float32[1,2]) {
    %y = PartitionedCall(%x) {Tout = [float32], f = @negate}
    return %y
  }
  func @negate(%v: float32[*]) { %z = Neg(%v) return %z })"))
                         .Edit());
  Graph body = graph.functions().at(Must(graph.FindNode("y")).callees().at(0));
  Must(body.Replace(body.outputs()[0], body.inputs()[0] + 10));
  EXPECT_THAT(Answer(Must(graph.Commit())), ElementsAre(12, 9));
}

TEST(Graph, PutsConstantsIntoATensorFlow1Loop) {
  // It doubles x until its sum is 8 or more.
  Graph graph = Must(Must(Model::FromText(R"(graph(%x: float32[1,2]) {
    %enter = Enter(%x) {frame_name = "loop"}
    %merge = Merge(%enter, %next)
    %axes = Const() after(%merge) {value = int32[2]{0, 1}}
    %sum = Sum(%merge, %axes)
    %limit = Const() after(%merge) {value = float32[]{8}}
    %less = Less(%sum, %limit)
    %goes_on = LoopCond(%less)
    %switch = Switch(%merge, %goes_on)
    %body = Identity(%switch:1)
    %twice = AddV2(%body, %body)
    %next = NextIteration(%twice)
    %y = Exit(%switch)
    return %y
  })"))
                         .Edit());
  Must(graph.Replace(Must(graph.FindValue("twice")), Must(graph.FindValue("body")) * 3));
  EXPECT_THAT(Answer(Must(graph.Commit())), ElementsAre(18, -9));
}

TEST(Graph, KeepsSignaturesTablesAndAssets) {
  const ScratchFolder scratch;
  const Model model = Must(Model::Load(SampleModel("tables")));
  Graph graph = Must(model.Edit());
  const Signature& signature = model.signatures().at("serving_default");
  const Value prices = Must(graph.FindValue(signature.outputs.at("prices").name));
  EXPECT_THAT(graph.Erase(graph.inputs()[0].node()).message(), HasSubstr("a signature"));
  Must(graph.Replace(prices, prices + 100));
  ASSERT_EQ(Must(graph.Commit()).Save(scratch.Path("edited/")).message(), "");

  const auto call = [](const Model& each) {
    const Tensor words({2}, std::vector<std::string>{"apple", "no such word"});
    return Must(Must(Session::Create(each)).Call("serving_default", {{"words", words}}));
  };
  const auto before = call(model);
  const auto after = call(Must(Model::Load(scratch.Path("edited"))));
  const std::vector<float> old_prices = ValuesOf(before.at("prices"));
  EXPECT_THAT(ValuesOf(after.at("prices")), ElementsAre(old_prices[0] + 100, old_prices[1] + 100));
  EXPECT_EQ(ValuesOf<int64_t>(after.at("ids_component_0")),
            ValuesOf<int64_t>(before.at("ids_component_0")));
}

TEST(Model, JoinsAModelToItself) {
  const Model twice = Must(Model::Join(Affine(), Affine()));
  const auto outputs =
      Must(Must(Session::Create(twice)).Call("serving_default", {{"x", Floats({1, 2})}}));
  EXPECT_THAT(ValuesOf(outputs.at("y")), ElementsAre(7, 11));
  EXPECT_THAT(ErrorOf(Model::Join(Affine(), Affine(), {{"x", "z"}})), HasSubstr("no output 'z'"));
  EXPECT_THAT(ErrorOf(Model::Join(Affine(), Must(Model::FromText(kLayer)))),
              HasSubstr("output 'y' is float32[?], but input 'x' takes float32[?,2]"));
}

TEST(Model, ChangesVariables) {
  const Model model = Must(Model::Load(SampleModel("keras_export")));
  const auto [name, old] = *Must(model.Variables()).begin();
  const Model changed =
      Must(model.WithVariables({{name, Tensor(old.shape(), std::vector<int>(old.size(), 3))}}));
  EXPECT_THAT(ValuesOf(Must(changed.Variables()).at(name)), testing::Each(3));
  EXPECT_EQ(Must(model.Variables()).at(name).raw(), old.raw());
  EXPECT_THAT(ErrorOf(model.WithVariables({{name + "s", old}})), HasSubstr("did you mean"));
  EXPECT_THAT(ErrorOf(model.WithVariables({{name, Tensor({0, 7}, std::vector<float>())}})),
              HasSubstr("not [0,7]"));
}

}  // namespace
}  // namespace planish::v1
