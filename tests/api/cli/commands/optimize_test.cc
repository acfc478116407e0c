// planish optimize. check_exports.py has TensorFlow load what it writes.

#include <filesystem>
#include <string>

#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class OptimizeCommand : public CommandTest {
 protected:
  // Returns the path of the result.
  std::string Optimize(const Words& arguments, const std::string& name = "out") const {
    Succeed(Words{"optimize", "-o", scratch_.Path(name)} + arguments);
    return scratch_.Path(name);
  }
};

class OptimizeSample : public OptimizeCommand, public testing::WithParamInterface<SampleRun> {};
INSTANTIATE_TEST_SUITE_P(Samples, OptimizeSample, testing::ValuesIn(SampleRuns()));

TEST_P(OptimizeSample, KeepsTheAnswer) {
  const auto& [answer, model, loading, selection] = GetParam();
  const Words source = Words{SampleModel(model)} + loading;
  const Words as_written = selection + Words{"--opt-level", "L0"};
  ExpectAnswer(Words{Optimize(source)} + as_written, answer);
  ExpectAnswer(Words{Optimize(source + selection, "part/")} + as_written, answer);
  ExpectAnswer(Words{Optimize(source + Words{"--max-frozen-bytes", "0"}, "large/")} + as_written,
               answer);
}

TEST_F(OptimizeCommand, FindsNothingToChangeInItsOwnSavedModel) {
  const std::string once = Optimize({SampleModel("tables")}, "once");
  const std::string twice = Optimize({once}, "twice");
  EXPECT_EQ(Succeed({"inspect", twice, "--ir"}), Succeed({"inspect", once, "--ir"}));
}

TEST_F(OptimizeCommand, SavesOnlyTheVariablesThatChange) {
  ASSERT_OK_AND_ASSIGN(
      const Checkpoint checkpoint,
      Checkpoint::Open(Optimize({SampleModel("module")}) + "/variables/variables"));
  EXPECT_TRUE(checkpoint.Read("calls").value_or(Tensor()) == Tensor::Scalar<int32_t>(41));
  EXPECT_FALSE(checkpoint.Contains("weights"));
  EXPECT_FALSE(checkpoint.Contains("momentum"));
}

TEST_F(OptimizeCommand, KeepsLargeWeightsAsVariables) {
  const Words large = {SampleModel("keras_export"), "--max-frozen-bytes", "8"};
  ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint,
                       Checkpoint::Open(Optimize(large) + "/variables/variables"));
  EXPECT_TRUE(checkpoint.Contains("dense/kernel"));
  EXPECT_THAT(Fail(Words{"optimize", "-o", scratch_.Path("out.pb")} + large),
              HasSubstr("too large for a GraphDef; write a SavedModel"));
}

TEST_F(OptimizeCommand, FreezesASignatureIntoAGraphDef) {
  const std::string graph = scratch_.Path("frozen.pbtxt");
  const Words optimize = {"optimize", SampleModel("module"), "-o", graph, "--signature"};
  EXPECT_THAT(Fail(optimize + Words{"count"}),
              HasSubstr("variable 'calls' can't become a constant"));
  EXPECT_FALSE(fs::exists(graph));
  EXPECT_THAT(Succeed(optimize + Words{"serving_default"}),
              ContainsRegex("input +x +serving_default_x:0"));
  EXPECT_THAT(ReadFile(graph).value(), AllOf(HasSubstr("MatMul"), Not(HasSubstr("Variable\""))));
}

TEST_F(OptimizeCommand, CutsASignatureDown) {
  const std::string cut = Optimize({SampleModel("session"), "--fetch", "hidden"});
  EXPECT_THAT(Succeed({"inspect", cut}),
              AllOf(ContainsRegex("input +features"), ContainsRegex("output +hidden"),
                    Not(HasSubstr("Relu")), Not(HasSubstr("Signature lookup"))));
}

TEST_F(OptimizeCommand, PassesOnWhatItDoesNotUnderstand) {
  const std::string model = scratch_.CopyFolder(SampleModel("session"), "model");
  scratch_.Write("model/assets.extra/notes/warmup", "requests");
  const std::string out = Optimize({model});
  EXPECT_EQ(ReadFile(out + "/assets.extra/notes/warmup").value_or(""), "requests");
  // A collection of the author's, and the version of TensorFlow.
  EXPECT_THAT(ReadFile(out + "/saved_model.pb").value(),
              AllOf(HasSubstr("nobody"), HasSubstr("2.19.1")));
}

TEST_F(OptimizeCommand, OptimizesAroundAnUnknownOp) {
  const std::string type = AttrText("T", "type: DT_FLOAT");
  const std::string model = scratch_.Write(
      "model.pbtxt", PlaceholderText("x") + NodeText("a", "Neg", {"x"}, type) +
                         NodeText("b", "Neg", {"x"}, type) +
                         NodeText("y", "Custom", {"a", "b"}, AttrText("mode", "s: 'fast'")));
  const std::string out = Optimize({model}, "out.pbtxt");
  EXPECT_THAT(ReadFile(out).value(), HasSubstr("\"fast\""));
  EXPECT_THAT(Succeed({"inspect", out}), AllOf(HasSubstr("1  Neg"), HasSubstr("1  Custom")));
}

TEST_F(OptimizeCommand, WritesTheSameBytesEachTime) {
  EXPECT_EQ(ReadFile(Optimize({SampleModel("tables")}, "a") + "/saved_model.pb").value(),
            ReadFile(Optimize({SampleModel("tables")}, "b") + "/saved_model.pb").value());
}

TEST_F(OptimizeCommand, AGraphDefAnswersToTheChosenKeysAndToItsOwnNames) {
  const Words run = {
      Optimize({SampleModel("session"), "--feed", "features", "--fetch", "scores"}, "out.pb")};
  ExpectAnswer(run, "session");
  const std::string stem = SampleModel("answers/session");
  const std::string inputs = WriteInputs({{"x", ReadNumpy(stem + ".inputs.npz")->at(0).second}});
  EXPECT_TRUE(TensorsMatch(Outputs(run + Words{"--inputs", inputs, "--fetch", "y"}).at(0).second,
                           ReadNumpy(stem + ".outputs.npz")->at(0).second));
}

// Without its initializer a fixed table fails a look-up, but a mutable one would just be empty.
TEST_F(OptimizeCommand, AGraphDefMayHoldAFixedTable) {
  const std::string out = Optimize({SampleModel("session"), "--signature", "lookup"}, "out.pbtxt");
  EXPECT_THAT(ReadFile(out).value(), HasSubstr("HashTableV2"));
}

TEST_F(OptimizeCommand, AKeyChoosesTheOneSignatureThatHasIt) {
  ExpectAnswer({Optimize({SampleModel("session"), "--feed", "words", "--fetch", "ids"})},
               "session_lookup");
}

TEST_F(OptimizeCommand, VerifiesEachFormatAsItLoadsFromItsFile) {
  const Words verify = {"optimize", SampleModel("module"), "--verify", "--signature"};
  for (const Words& rest :
       {Words{"count", "-o", scratch_.Path("folder")},
        {"serving_default", "-o", scratch_.Path("graph.pbtxt"), "--feed", "x"},
        {"serving_default", "-o", scratch_.Path("function"), "--format", "optimized-function"}}) {
    EXPECT_THAT(Succeed(verify + rest), HasSubstr("Verified "));
  }
}

TEST_F(OptimizeCommand, WritesNothingThatDoesNotLoadAgain) {
  // Equal elements are written as one, and only then count against the limit on implied bytes.
  const std::string tensor =
      absl::StrCat("tensor { dtype: DT_UINT8 tensor_shape { dim { size: 2000 } } tensor_content: '",
                   std::string(2000, 'a'), "' }");
  const std::string model = scratch_.Write(
      "model.pbtxt",
      NodeText("y", "Const", {}, AttrText("dtype", "type: DT_UINT8") + AttrText("value", tensor)));
  for (const char* name : {"out.pb", "out/"}) {
    EXPECT_THAT(Fail({"optimize", model, "--verify", "--limit", "implied_bytes=1000", "-o",
                      scratch_.Path(name)}),
                HasSubstr("the written model does not load"));
    EXPECT_FALSE(fs::exists(scratch_.Path(name)));
  }
}

}  // namespace
}  // namespace planish
