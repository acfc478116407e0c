// Outputs and inputs as standard streams, and strings as exact bytes.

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
using ::testing::StartsWith;

constexpr char kDigits[] = "examples/digits/model.pb";
constexpr char kImages[] = "examples/digits/inputs.npz";

class Streams : public CommandTest {
 protected:
  // The program is "$@" in the script, and `file` is "$0".
  void RunThrough(const std::string& script, const std::string& file) {
    launcher_ = {"sh", "-c", script, file};
  }
  std::string Contents(const std::string& name) const {
    return ReadFile(scratch_.Path(name)).value();
  }
};

TEST_F(Streams, StandardOutputGetsWhatAFileWouldAndTheReportMovesAside) {
  const Words run = {"run", kDigits, "--inputs", kImages, "--json"};
  for (const Words& command : {Words{"optimize", kDigits, "-o"},
                               {"compile", kDigits, "-o"},
                               run + Words{"-o"},
                               run + Words{"--dot"}}) {
    Succeed(command + Words{scratch_.Path("file"), "--overwrite"});
    for (const char* stream : {"-", "/dev/stdout", "/dev/fd/1"}) {
      EXPECT_NE(Remarks(command + Words{stream}), "");
      EXPECT_TRUE(Contents("stdout") == Contents("file")) << command[0] << " " << stream;
    }
  }
}

TEST_F(Streams, EveryOutputFlagTakesADash) {
  const Words bench = {"bench", kDigits, "--seconds", "0.001"};
  for (const auto& [command, start] :
       {std::pair{bench + Words{"--trace"}, "{"},
        {bench + Words{"--run-metadata"}, "\n"},
        {bench + Words{"--dump-ir"}, "# 000-input.ir\n"},
        {{"impact", kDigits, "--seconds", "0.001", "--jit", "OFF", "--html"}, "<!"}}) {
    EXPECT_NE(Remarks(command + Words{"-"}), "");
    EXPECT_THAT(Contents("stdout"), StartsWith(start));
  }
  EXPECT_FALSE(std::filesystem::exists("-"));
}

TEST_F(Streams, ALogIsAppendedTo) {
  Succeed({"optimize", kDigits, "-o", scratch_.Path("file")});
  const std::string log = scratch_.Path("log");
  for (const auto& [script, output] : {std::pair{R"("$@" >>"$0")", "/dev/stdout"s},
                                       {R"("$@" >>"$0")", log},
                                       {R"("$@" 2>>"$0")", "/dev/stderr"},
                                       {R"("$@" 3>>"$0" >/dev/null)", "/dev/fd/3"}}) {
    scratch_.Write("log", "earlier\n");
    RunThrough(script, log);
    EXPECT_EQ(Execute({"optimize", kDigits, "-o", output}), 0);
    EXPECT_TRUE(Contents("log") == "earlier\n" + Contents("file")) << output;
  }
}

TEST_F(Streams, AModelOrItsInputsComeThroughAPipe) {
  const std::string summary = Succeed({"run", kDigits, "--inputs", kImages});
  RunThrough(R"(cat "$0" | "$@")", kDigits);
  EXPECT_EQ(Succeed({"run", "-", "--inputs", kImages}), summary);
  RunThrough(R"(cat "$0" | "$@")", kImages);
  EXPECT_EQ(Succeed({"run", kDigits, "--inputs", "-"}), summary);
}

TEST_F(Streams, OneStreamCarriesOneFile) {
  EXPECT_THAT(Fail({"run", "-", "--inputs", "-"}, 2), HasSubstr("only one input"));
  EXPECT_THAT(Fail({"run", kDigits, "-o", "-", "--trace", "/dev/stdout"}, 2),
              HasSubstr("two outputs"));
  EXPECT_THAT(Fail({"run", kDigits, "-o", "a", "--dot", "./a"}, 2), HasSubstr("two outputs"));
  EXPECT_THAT(Fail({"optimize", kDigits, "--format", "saved-model", "-o", "-"}),
              HasSubstr("a SavedModel is a folder"));
}

TEST_F(Streams, AStringKeepsItsLastZeroBytesOrIsRefused) {
  const std::string bytes = "a\0b\0\0"s;
  const std::string model = scratch_.Write(
      "model.pbtxt", PlaceholderText("x", "DT_STRING") +
                         NodeText("y", "Identity", {"x"}, AttrText("T", "type: DT_STRING")) +
                         NodeText("length", "StringLength", {"x"}));
  const Words given = {model, "--input-file", "x=" + scratch_.Write("in", bytes)};
  const Words run = Words{"run"} + given;
  EXPECT_THAT(Fail(run + Words{"-o", scratch_.Path("out.npz")}),
              AllOf(HasSubstr("'y'"), HasSubstr("--output-file")));
  EXPECT_FALSE(std::filesystem::exists(scratch_.Path("out.npz")));

  EXPECT_THAT(Outputs(given + Words{"--output-file", "y=" + scratch_.Path("y")}),
              ElementsAre(Key("length")));
  EXPECT_EQ(Contents("y"), bytes);
  Remarks(run + Words{"--fetch", "length", "--output-file", "y=-"});
  EXPECT_EQ(Contents("stdout"), bytes);
  EXPECT_THAT(Fail(run + Words{"--output-file", "length=" + scratch_.Path("y")}),
              HasSubstr("takes one string, but 'length' is int32[]"));
}

}  // namespace
}  // namespace planish
