// Models and inputs as people save, name and place them.

#include "absl/strings/str_replace.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

using OrdinaryFiles = CommandTest;

std::string Utf16(const std::string& ascii, bool is_big_endian) {
  std::string bytes = is_big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : ascii) {
    bytes += is_big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  }
  return bytes;
}

TEST_F(OrdinaryFiles, TextReadsHoweverItWasSaved) {
  const std::string text = ReadFile(SampleModel("training/graph.pbtxt")).value();
  const std::string windows = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  for (const std::string& saved : {
           windows,
           "\xef\xbb\xbf" + windows,
           Utf16(windows, false),
           Utf16(text, true),
           "# Exported by José\n\n" + text + "# The end",
           absl::StrReplaceAll(text, {{"  op: ", "  later_field { size: 3 }\n  op: "}}),
       }) {
    ExpectAnswer({scratch_.Write("graph.pb", saved), "--checkpoint", SampleModel("training")},
                 "training_2");
  }
}

TEST_F(OrdinaryFiles, PathsMayHaveSpacesAccentsAndVersions) {
  scratch_.CopyFolder(SampleModel("module"), "mes modèles [1]/9");
  const std::string model = scratch_.CopyFolder(SampleModel("tables"), "mes modèles [1]/10");
  for (const std::string& path :
       {model, model + "/", model + "/saved_model.pb", scratch_.Path("mes modèles [1]")}) {
    ExpectAnswer({path}, "tables");
  }
  ExpectAnswer({scratch_.CopyFolder(SampleModel("old_training"), "vieux * modèle")}, "training_2");
}

TEST_F(OrdinaryFiles, WideInputsAreConvertedUnlessAnIntegerDoesNotFit) {
  const std::string model =
      scratch_.Write("model", PlaceholderText("x") + PlaceholderText("n", "DT_INT32"));
  const auto with = [&](int64_t n) {
    const std::string inputs = WriteInputs(
        {{"x", Tensor::Vector<double>({0.1, 1e300})}, {"n", Tensor::Scalar<int64_t>(n)}});
    return Words{model, "--fetch", "x", "--fetch", "n", "--inputs", inputs};
  };
  EXPECT_THAT(Outputs(with(-2147483648)),
              ElementsAre(Pair("x", Tensor::Vector<float>({0.1F, INFINITY})),
                          Pair("n", Tensor::Scalar<int32_t>(INT32_MIN))));
  EXPECT_THAT(Fail(Words{"run"} + with(2147483648)),
              AllOf(HasSubstr("'n'"), HasSubstr("2147483648")));
}

TEST_F(OrdinaryFiles, FloatsForAnIntegerInputLoseTheirFractions) {
  const std::string model = scratch_.Write("model", PlaceholderText("n", "DT_INT32"));
  const auto with = [&](double n) {
    const std::string inputs = WriteInputs({{"n", Tensor::Vector<double>({3, -2.7, n})}});
    return Words{model, "--fetch", "n", "--inputs", inputs};
  };
  EXPECT_THAT(Outputs(with(2147483647.5)),
              ElementsAre(Pair("n", Tensor::Vector<int32_t>({3, -2, INT32_MAX}))));
  EXPECT_THAT(Fail(Words{"run"} + with(2147483648.0)), HasSubstr("can't hold 2147483648"));
  EXPECT_THAT(Fail(Words{"run"} + with(NAN)), HasSubstr("can't hold nan"));
  EXPECT_THAT(Fail({"run", model, "--fetch", "n", "--pin", "n=0.5"}),
              HasSubstr("'0.5' is no int32"));
}

TEST_F(OrdinaryFiles, ACheckpointsStateFileMayBeUtf16) {
  const std::string model = scratch_.CopyFolder(SampleModel("training"), "edited");
  scratch_.Write("edited/checkpoint", Utf16("model_checkpoint_path: 'model.ckpt-2'\r\n", false));
  ExpectAnswer({model}, "training_2");
}

TEST_F(OrdinaryFiles, AStateFileThatCannotBeReadIsNamed) {
  const std::string model = scratch_.CopyFolder(SampleModel("training"), "edited");
  const std::string state = Utf16("model_checkpoint_path: 'model.ckpt-2'", false).substr(2);
  scratch_.Write("edited/checkpoint", state);
  EXPECT_THAT(
      Fail({"inspect", model}),
      testing::HasSubstr(
          "edited/checkpoint: not a CheckpointState; if it is UTF-16 text, save it as UTF-8"));
}

TEST_F(OrdinaryFiles, LeftoversOfBranchesAndLoopsAreNotTakenForOutputs) {
  const std::string floats = AttrText("T", "type: DT_FLOAT");
  const std::string bools = AttrText("T", "type: DT_BOOL");
  const std::string pair = floats + AttrText("N", "i: 2");
  const std::string frame = floats + AttrText("frame_name", "s: 'loop'");
  // Squares |x| until it reaches the bound.
  const std::string text = absl::StrCat(
      PlaceholderText("x"), PlaceholderText("bound"), NodeText("minus", "Neg", {"x"}, floats),
      NodeText("p", "Less", {"x", "minus"}, floats), NodeText("cond", "Switch", {"p", "p"}, bools),
      NodeText("switch_f", "Identity", {"cond"}, bools),
      NodeText("switch_t", "Identity", {"cond:1"}, bools),
      NodeText("side", "Switch", {"x", "p"}, floats),
      NodeText("flipped", "Neg", {"side:1"}, floats),
      NodeText("size", "Merge", {"side", "flipped"}, pair),
      NodeText("first", "Enter", {"size"}, frame),
      NodeText("limit", "Enter", {"bound"}, frame + AttrText("is_constant", "b: true")),
      NodeText("header", "Merge", {"first", "next"}, pair),
      NodeText("below", "Less", {"header", "limit"}, floats),
      NodeText("goes_on", "LoopCond", {"below"}),
      NodeText("turn", "Switch", {"header", "goes_on"}, floats),
      NodeText("unused", "Exp", {"turn:1"}, floats),
      NodeText("square", "Square", {"turn:1"}, floats),
      NodeText("next", "NextIteration", {"square"}, floats),
      NodeText("y", "Exit", {"turn"}, floats));
  const std::string inputs =
      WriteInputs({{"x", Tensor::Scalar(-2.0F)}, {"bound", Tensor::Scalar(10.0F)}});
  EXPECT_THAT(Outputs({scratch_.Write("model", text), "--inputs", inputs}),
              ElementsAre(Pair("y", Tensor::Scalar(16.0F))));
}

}  // namespace
}  // namespace planish
