#include "planish/model.h"

#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"
#include "tests/support/scratch_folder.h"

namespace planish::v1 {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

std::vector<float> AtOneAndTwo(const Model& model) {
  return ValuesOf(Must(Must(Session::Create(model)).Run({{"x", Floats({1, 2})}}, {"y"}))[0]);
}

TEST(GraphBuilder, TakesPortsControlInputsAndAttributesOfNearKinds) {
  GraphBuilder graph;
  const std::string x = graph.Placeholder("x", DType::kFloat32, {2});
  const std::string axis = graph.Constant(Tensor({}, std::vector{0}));
  const std::string halves = graph.Add("Split", {axis, graph.Add("Neg", {x})}, {{"num_split", 2}});
  graph.Add("LeakyRelu", {halves + ":1", "^" + x}, {{"alpha", 3}}, "y");
  EXPECT_THAT(AtOneAndTwo(Must(graph.Build())), ElementsAre(-6));
}

TEST(GraphBuilder, ReportsTheFirstMistake) {
  const auto error_of = [](const std::string& op, const std::string& input,
                           const std::string& name) {
    GraphBuilder graph;
    graph.Placeholder("x", DType::kFloat32, {});
    graph.Add("Neg", {graph.Add(op, {input}, {}, name)});
    return ErrorOf(graph.Build());
  };
  EXPECT_THAT(error_of("Nag", "x", "y"), HasSubstr("node 'y': there is no op 'Nag'"));
  EXPECT_THAT(error_of("Neg", "x:1", "y"), HasSubstr("input 'x:1' does not exist"));
  EXPECT_THAT(error_of("Neg", "x", "x"), HasSubstr("two nodes are named 'x'"));
  EXPECT_THAT(error_of("Mul", "x", "y"), HasSubstr("node 'y' (Mul)"));
}

TEST(Model, IsOptimizedAndSavedInProcess) {
  const ScratchFolder scratch;
  std::string report;
  const Model optimized = Must(Affine().Optimize({.fetches = {"y"}}, {}, &report));
  EXPECT_THAT(report, HasSubstr("fold-constants"));
  EXPECT_EQ(Must(Affine().Optimize({}, {.opt_level = OptLevel::kL0})).node_count(),
            Affine().node_count());
  EXPECT_THAT(AtOneAndTwo(Must(Model::Parse(Must(optimized.ToGraphDef())))), ElementsAre(3, 5));
  for (const char* name : {"text.pbtxt", "folder/"}) {
    ASSERT_EQ(optimized.Save(scratch.Path(name)).message(), "");
    EXPECT_THAT(AtOneAndTwo(Must(Model::Load(scratch.Path(name)))), ElementsAre(3, 5));
  }
}

TEST(Model, KeepsItsVariablesThroughOptimizingAndSaving) {
  const ScratchFolder scratch;
  const Model optimized =
      Must(Must(Model::Load(SampleModel("module"))).Optimize({.signatures = {"count"}}));
  EXPECT_THAT(optimized.signatures(), ElementsAre(Key("count")));
  EXPECT_THAT(ErrorOf(optimized.ToGraphDef()), HasSubstr("variable 'calls'"));
  ASSERT_EQ(optimized.Save(scratch.Path("out")).message(), "");
  for (const Model& model : {optimized, Must(Model::Load(scratch.Path("out")))}) {
    const auto outputs = Must(Must(Session::Create(model)).Call("count", {}));
    EXPECT_THAT(ValuesOf<int32_t>(outputs.at("calls")), ElementsAre(42));
  }
}

TEST(Model, ReplacesItsOriginalOnlyWithAllOfItOrOnRequest) {
  const ScratchFolder scratch;
  const std::string path = scratch.Path("model.pb");
  ASSERT_EQ(Affine().Save(path).message(), "");
  const Model original = Must(Model::Load(path));
  const Model part = Must(Must(original.Optimize({.fetches = {"y"}})).Optimize());
  EXPECT_THAT(part.Save(path).message(), HasSubstr("SaveOptions::overwrite"));
  EXPECT_EQ(Must(original.Optimize()).Save(path).message(), "");
  EXPECT_EQ(part.Save(path, {.overwrite = true}).message(), "");
}

TEST(Model, DescribesItsSignatures) {
  const Model model = Must(Model::Load(SampleModel("module")));
  const TensorInfo& x = model.signatures().at("serving_default").inputs.at("x");
  EXPECT_EQ(x.dtype, DType::kFloat32);
  EXPECT_EQ(x.shape, Shape({-1, 2}));
  EXPECT_THAT(Affine().signatures().at("serving_default").outputs, ElementsAre(Key("y")));
}

TEST(Model, ErrorsAreReturned) {
  EXPECT_EQ(Model::Load("nowhere").status().code(), Code::kNotFound);
  EXPECT_THAT(ErrorOf(Model::Parse("node {")), HasSubstr("line 1"));
  EXPECT_THAT(ErrorOf(Model::LoadCompiled(SampleModel("module"))), HasSubstr("planish compile"));
  EXPECT_THAT(ErrorOf(Affine().Optimize({.fetches = {"z"}})), HasSubstr("'z'"));
  EXPECT_THAT(ErrorOf(Affine().Optimize({}, {.config = "opt_levle: L0"})), HasSubstr("opt_levle"));
  EXPECT_THAT(Affine().Save("nowhere/out.pb").message(), HasSubstr("nowhere/out.pb"));
  EXPECT_THAT(SetLimit("size", 1).message(), HasSubstr("no limit 'size'"));
}

// For x = (1, 2), the model gives (3, 5) and the baseline (1, 4).
TEST(ModelTest, ComparesWithABaseline) {
  GraphBuilder graph;
  graph.Add("Square", {graph.Placeholder("x", DType::kFloat32, {-1})}, {}, "y");
  const Model square = Must(graph.Build());
  CompareOptions options{.inputs = {{"x", Floats({1, 2})}}, .seconds = 0.001};
  const Comparison comparison = Must(Affine().Compare(square, options));
  EXPECT_EQ(comparison.output_change, 0.5);
  EXPECT_LE(comparison.ratio_low, comparison.ratio_high);
  EXPECT_THAT(comparison.summary, HasSubstr("differ by up to 0.5"));
  EXPECT_THAT(Must(square.Compare(square, {.seconds = 0.001})).summary, HasSubstr("'x' is [1]"));

  options.inputs = {{"z", Floats({1})}};
  EXPECT_THAT(ErrorOf(square.Compare(square, options)), HasSubstr("'z'"));
  const std::atomic<bool> stop = true;
  EXPECT_EQ(square.Compare(square, {.options = {.cancel = &stop}}).status().code(),
            Code::kCancelled);
}

}  // namespace
}  // namespace planish::v1
