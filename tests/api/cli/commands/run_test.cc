// planish run

#include <filesystem>
#include <string>

#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;

const Tensor kRow = Tensor::Of<float>({1, 2}, {1, 0});
const std::string kFloat = AttrText("T", "type: DT_FLOAT");

class RunSample : public CommandTest, public testing::WithParamInterface<SampleRun> {};
INSTANTIATE_TEST_SUITE_P(Samples, RunSample, testing::ValuesIn(SampleRuns()));

TEST_P(RunSample, GivesTensorFlowsAnswer) {
  const auto& [answer, model, loading, selection] = GetParam();
  const Words arguments = Words{SampleModel(model)} + loading + selection;
  ExpectAnswer(arguments, answer);
  ExpectAnswer(arguments + Words{"--opt-level", "L0"}, answer);
}

using RunCommand = CommandTest;

TEST_F(RunCommand, TakesKeysAndTensorNamesAlike) {
  // The first row of the weights, and a scale in place of the default.
  const Tensor expected = Tensor::Of<float>({1, 4}, {-4, -3, -2, -1});
  const std::string inputs =
      WriteInputs({{"serving_default_x:0", kRow}, {"scale", Tensor::Scalar<int64_t>(4)}});
  EXPECT_THAT(Outputs({SampleModel("module"), "--inputs", inputs, "--fetch", "y"}),
              ElementsAre(Pair("y", expected)));
  EXPECT_THAT(Outputs({SampleModel("session"), "--inputs", WriteInputs({{"features", kRow}}),
                       "--fetch", "hidden:0", "--fetch", "scores"}),
              ElementsAre(Key("hidden:0"), Key("scores")));
}

TEST_F(RunCommand, GivesAnUnnamedArrayToTheOneInputThatNeedsIt) {
  EXPECT_THAT(Succeed({"run", SampleModel("module"), "--inputs", WriteInputs({{"arr_0", kRow}})}),
              AllOf(HasSubstr("y  float32[1,4]"), HasSubstr("-2 -1.5 -1 -0.5")));
}

TEST_F(RunCommand, FeedsAFilesBytes) {
  const Words lookup = {SampleModel("session"), "--signature", "lookup", "--input-file"};
  EXPECT_THAT(Outputs(lookup + Words{"words=" + scratch_.Write("word", "pear")}),
              ElementsAre(Pair("ids", Tensor::Vector<int64_t>({2}))));
  EXPECT_THAT(Outputs(lookup + Words{"words=" + scratch_.Write("word", "pear\0"s)}),
              ElementsAre(Pair("ids", Tensor::Vector<int64_t>({-1}))));
}

TEST_F(RunCommand, RunsAnInitializerOnRequest) {
  const Words graph = {SampleModel("training/without_saver.pb"), "--inputs",
                       WriteInputs({{"x", kRow}})};
  EXPECT_THAT(Fail(Words{"run"} + graph), AllOf(HasSubstr("--checkpoint"), HasSubstr("--init")));
  EXPECT_THAT(Outputs(graph + Words{"--init", "init"}),
              ElementsAre(Pair("y", Tensor::Of<float>({1, 4}, {0, 0, 0, 0}))));
}

TEST_F(RunCommand, ExplainsWrongNamesInTheSignaturesTerms) {
  const Words run = {"run", SampleModel("module")};
  EXPECT_THAT(Fail(run + Words{"--signature", "predict"}),
              HasSubstr("no signature 'predict'; the model has count, serving_default"));
  EXPECT_THAT(Fail(run), HasSubstr("signature 'serving_default' needs input 'x' (float32[?,2])"));
  EXPECT_THAT(Fail(run + Words{"--inputs", WriteInputs({{"image", kRow}})}),
              HasSubstr("inputs.npz: signature 'serving_default' has no input 'image'; it has "
                        "scale, x"));
  EXPECT_THAT(Fail(run + Words{"--fetch", "z"}), HasSubstr("has no output 'z'; it has best, y"));
}

TEST_F(RunCommand, RejectsInputsThatDoNotFit) {
  const std::string output = scratch_.Path("out.npz");
  const Words run = {"run", SampleModel("module"), "-o", output, "--inputs"};
  EXPECT_THAT(Fail(run + Words{WriteInputs({{"x", kRow.Reshaped({2, 1})}})}),
              HasSubstr("input 'x': it has shape [2,1], but the model takes [?,2]"));
  EXPECT_THAT(Fail(run + Words{WriteInputs({{"x", Tensor::Of<std::string>({1, 2}, {"a", "b"})}})}),
              AllOf(HasSubstr("input 'x'"), HasSubstr("string")));
  EXPECT_THAT(Fail(run + Words{scratch_.Write("text", "1 2")}), HasSubstr("not a NumPy"));
  EXPECT_THAT(Fail(run + Words{"absent.npz"}), HasSubstr("absent.npz: can't read"));
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(RunCommand, NamesADamagedCheckpoint) {
  const std::string model = scratch_.CopyFolder(SampleModel("session"), "model");
  const std::string data =
      scratch_.Write("model/variables/variables.data-00000-of-00001", std::string(32, 'x'));
  EXPECT_THAT(Fail({"run", model}), AllOf(HasSubstr(data), HasSubstr("fails its checksum")));
}

TEST_F(RunCommand, StopsAtTheDeadline) {
  const Words run = {"run", SampleModel("module"), "--inputs", WriteInputs({{"x", kRow}})};
  EXPECT_THAT(Fail(run + Words{"--timeout", "1e-9"}), HasSubstr("passed its deadline"));
  Succeed(run + Words{"--timeout", "1e300"});
}

}  // namespace
}  // namespace planish
