// What the commands print: inspect, bench, JSON reports, help and usage errors.

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Report : public CommandTest {
 protected:
  // Without white space, and with single quotes.
  std::string Json(const Words& arguments) const {
    return absl::StrReplaceAll(Succeed(arguments + Words{"--json"}),
                               {{" ", ""}, {"\n", ""}, {"\"", "'"}});
  }
};

TEST_F(Report, InspectShowsSignatures) {
  EXPECT_THAT(Succeed({"inspect", SampleModel("module")}),
              AllOf(ContainsRegex("Format +SavedModel"), HasSubstr("Signature count"),
                    ContainsRegex(R"(input +x +float32\[\?,2\] +serving_default_x:0)"),
                    ContainsRegex("scale.*optional"), ContainsRegex(R"(output +best +int64\[\?\])"),
                    HasSubstr("1  SaveV2"), HasSubstr("Every op that the signatures need")));
  EXPECT_THAT(Json({"inspect", SampleModel("session")}),
              AllOf(HasSubstr("'tags':['serve']"), HasSubstr("'unsupported_ops':[]"),
                    HasSubstr("{'name':'s_indices','dtype':'int64','shape':[null,2],'tensor':")));
}

TEST_F(Report, InspectCountsVariablesAsWeights) {
  // A kernel of 2 by 3 floats, and a bias.
  EXPECT_THAT(Json({"inspect", SampleModel("keras_export")}), HasSubstr("'weight_bytes':36,"));
}

TEST_F(Report, InspectGuessesABareGraphsEndpoints) {
  const std::string model = scratch_.Write(
      "model.pbtxt", PlaceholderText("x", "DT_FLOAT", "dim { size: -1 }") +
                         NodeText("y", "Neg", {"x"}, AttrText("T", "type: DT_FLOAT")) +
                         NodeText("log", "Custom", {"x"}));
  EXPECT_THAT(Json({"inspect", model}),
              AllOf(HasSubstr("'format':'GraphDef'"), HasSubstr("'nodes':3,"),
                    HasSubstr("'inputs':[{'name':'x','dtype':'float32','shape':[null]}]"),
                    HasSubstr("'outputs':[{'name':'y'"),
                    HasSubstr("'ops':{'Custom':1,'Neg':1,'Placeholder':1}"),
                    HasSubstr("'unsupported_ops':['Custom']")));
  EXPECT_THAT(Succeed({"inspect", model}), HasSubstr("Not supported: Custom"));
  EXPECT_THAT(Succeed({"inspect", model, "--ir"}), HasSubstr("%y = Neg(%x)"));
}

TEST_F(Report, InspectCountsLoopFramesAsSupported) {
  const std::string type = AttrText("T", "type: DT_FLOAT");
  const std::string model = scratch_.Write(
      "model.pbtxt", PlaceholderText("x", "DT_FLOAT", "") +
                         NodeText("in", "Enter", {"x"}, type + AttrText("frame_name", "s: 'f'")) +
                         NodeText("out", "Exit", {"in"}, type));
  EXPECT_THAT(Json({"inspect", model}), HasSubstr("'unsupported_ops':[]"));
}

TEST_F(Report, BenchGeneratesInputs) {
  const Words bench = {"bench", "--seconds", "0.01", "--threads", "1"};
  EXPECT_THAT(Json(bench + Words{SampleModel("module")}),
              AllOf(HasSubstr("'median_us':"), HasSubstr("'prepare_ms':"), HasSubstr("'load_ms':"),
                    HasSubstr("'threads':1")));
  // The signature's input is an inner tensor.
  EXPECT_THAT(Succeed(bench + Words{SampleModel("session"), "--signature", "head"}),
              HasSubstr("Median run"));
  Succeed(bench + Words{SampleModel("training")});
  EXPECT_THAT(Fail(bench + Words{SampleModel("tables")}),
              HasSubstr("input 'words': can't generate a string[?]"));
}

TEST_F(Report, RunAndOptimizeSayWhatTheyDid) {
  const std::string model = SampleModel("keras_export");
  const Words run = {"run", model, "--inputs", SampleModel("answers/keras_export.inputs.npz")};
  EXPECT_THAT(Json(run + Words{"--jit", "OFF"}),
              AllOf(HasSubstr("{'name':'output_0','dtype':'float32','shape':[3,3]}"),
                    HasSubstr("'compiled_clusters':0")));
  EXPECT_THAT(Json(run + Words{"--jit", "ON_2"}), HasSubstr("'compiled_clusters':1"));
  EXPECT_THAT(Json({"optimize", model, "-o", scratch_.Path("out")}),
              AllOf(HasSubstr("'nodes_before':"), HasSubstr("'nodes_after':"),
                    HasSubstr("'optimize_ms':"), HasSubstr("'variables':0")));
}

TEST_F(Report, EveryCommandHasHelpAndNamesAModelThatItCannotLoad) {
  EXPECT_THAT(Succeed({"--version"}), HasSubstr("planish "));
  for (const Words& command : {Words{"inspect"}, Words{"run"}, Words{"bench"},
                               Words{"optimize", "-o", scratch_.Path("out")}}) {
    EXPECT_THAT(Succeed({"--help"}), HasSubstr(command[0]));
    EXPECT_THAT(Succeed({command[0], "--help"}), AllOf(HasSubstr("--tags"), HasSubstr("Example")));
    EXPECT_THAT(Fail(command + Words{"absent.pb"}), HasSubstr("absent.pb: can't read"));
    EXPECT_THAT(Fail(command + Words{SampleModel("foreign/model.h5")}),
                HasSubstr("model.h5: this is a Keras .h5 file"));
  }
}

TEST_F(Report, WrongUsageHasItsOwnStatus) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "a command is needed"},
      {{"optimise"}, "did you mean 'optimize'"},
      {{"run"}, "MODEL is required"},
      {{"optimize", "m"}, "--output is required"},
      {{"optimize", "m", "-o", "o", "--format", "onnx"}, "is not one of graph-def|saved-model"},
      {{"optimize", "m", "-o", "o", "--max-frozen-bytes", "big"}, "is not a size"},
      {{"run", "m", "--threads", "-1"}, "is not a whole number"},
      {{"run", "m", "--timeout", "0"}, "is not a positive number"},
      {{"run", "m", "--cache", "-"}, "--cache: '-' is a stream"},
      {{"run", "m", "--jit", "ON_3"}, "--jit: 'ON_3' is not one of"},
      {{"run", "m", "--pin", "x"}, "--pin: 'x' is not NAME=VALUE"},
      {{"optimize", "m", "-o", "o", "--threads", "1"}, "--threads"},
      {{"run", "m", "--input-file", "x"}, "is not NAME=PATH"},
      {{"run", "m", "--signature", "a", "--signature", "b"}, "--signature"},
      {{"inspect", "m", "--ir", "--json"}, "excludes"},
  };
  for (const auto& [arguments, words] : mistakes) {
    EXPECT_THAT(Fail(arguments, 2), AllOf(HasSubstr(words), HasSubstr("--help")));
  }
}

TEST_F(Report, EachProfilingModeHasItsOwnTables) {
  const Words bench = {"bench", SampleModel("keras_export"), "--seconds", "0.01"};
  const Words tables = {"'ops':[{", "'nodes':[{", "'functions':[{", "'scopes':[{",
                        "'bandwidth':[{"};
  for (const auto& [mode, shown] : {std::pair("disabled", "-----"),
                                    {"operations", "xx---"},
                                    {"Methods,BANDWIDTH", "--xxx"},
                                    {"ALL", "xxxxx"}}) {
    const std::string report = Json(bench + Words{"--profiling-mode", mode});
    for (size_t i = 0; i < tables.size(); ++i) {
      EXPECT_EQ(absl::StrContains(report, tables[i]), shown[i] == 'x') << mode << tables[i];
    }
  }
  EXPECT_THAT(Fail(bench + Words{"--profiling-mode", "NAN"}, 2), HasSubstr("NAN_PANIC"));
}

TEST_F(Report, AFileToWriteImpliesASoftwareTrace) {
  const std::string path = scratch_.Path("trace.json");
  EXPECT_THAT(Json({"bench", SampleModel("keras_export"), "--seconds", "0.01", "--trace", path}),
              HasSubstr("'level':'SOFTWARE_TRACE'"));
  EXPECT_THAT(ReadFile(path).value(), HasSubstr(R"("op":"MatMul")"));
}

}  // namespace
}  // namespace planish
