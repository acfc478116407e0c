// planish compile, and running what it writes.

#include <filesystem>
#include <string>

#include "absl/strings/ascii.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kDigits[] = "examples/digits/model.pb";

class CompileCommand : public CommandTest {
 protected:
  std::string Compile(const Words& arguments, const std::string& name = "model.planish") const {
    Succeed(Words{"compile", "-o", scratch_.Path(name)} + arguments);
    return scratch_.Path(name);
  }
  std::string Bench(const Words& arguments) const {
    return Succeed(Words{"bench", "--json", "--seconds", "0.001"} + arguments);
  }
};

class CompileSample : public CompileCommand, public testing::WithParamInterface<SampleRun> {};
INSTANTIATE_TEST_SUITE_P(Samples, CompileSample, testing::ValuesIn(SampleRuns()));

TEST_P(CompileSample, KeepsTheAnswer) {
  const auto& [answer, model, loading, selection] = GetParam();
  const Words inputs = {"--inputs", SampleModel("answers/" + answer + ".inputs.npz")};
  const std::string path = Compile(Words{SampleModel(model)} + loading + selection + inputs);
  ExpectAnswer(Words{path, "--compiled"} + selection, answer);
  ExpectAnswer(Words{Compile(Words{SampleModel(model)} + loading)} + selection, answer);
}

TEST_F(CompileCommand, ItsCodeRunsOnlyOnRequest) {
  const std::string path = Compile({kDigits}, "model.pb");
  EXPECT_THAT(Bench({path, "--compiled"}), HasSubstr(R"("stored_clusters": 1)"));
  EXPECT_THAT(Bench({path}), HasSubstr(R"("stored_clusters": 0)"));
  EXPECT_THAT(Fail({"bench", kDigits, "--compiled"}),
              HasSubstr("not a file that 'planish compile' wrote"));
}

TEST_F(CompileCommand, TheFileIsMappedOnRequest) {
  ExpectAnswer({Compile({SampleModel("module")}), "--compiled", "--mmap"}, "module");
}

TEST_F(CompileCommand, AnotherShapeThatIsPreparedGoesToTheJit) {
  EXPECT_THAT(Bench({Compile({kDigits}), "--compiled", "--shape", "images=3,8,8,1"}),
              AllOf(HasSubstr(R"("stored_clusters": 0)"), HasSubstr(R"("compiled_clusters": 1)")));
}

TEST_F(CompileCommand, ADimensionWithANameIsFree) {
  const Words compile = {"compile", kDigits, "-o", scratch_.Path("free.planish"), "--shape"};
  EXPECT_THAT(Succeed(compile + Words{"images=max_count,8,8,1"}),
              HasSubstr("(images: float32[max_count,8,8,1])"));
  EXPECT_THAT(Fail(compile + Words{"images=1,height,8,1"}), HasSubstr("'height' can't be free"));
}

TEST_F(CompileCommand, InspectShowsWhatHasCode) {
  const std::string path =
      Compile({kDigits, "--shape", "images=3,8,8,1", "--shape", "images=count,8,8,1"});
  EXPECT_THAT(Succeed({"inspect", path}),
              AllOf(HasSubstr("serving_default(images: float32[3,8,8,1])"),
                    HasSubstr("serving_default(images: float32[count,8,8,1])")));
  std::string json = Succeed({"inspect", path, "--json"});
  std::erase_if(json, absl::ascii_isspace);
  EXPECT_THAT(json, AllOf(HasSubstr(R"("shape":[3,8,8,1],"dimension_names":[null,null,null,null])"),
                          HasSubstr(R"([null,8,8,1],"dimension_names":["count",null,null,null])")));
}

TEST_F(CompileCommand, AnInputWithoutAShapeFollowsItsLike) {
  const auto input = [](const char* name) {
    return PlaceholderText(name, "DT_FLOAT", "dim { size: -1 } dim { size: -1 }");
  };
  const std::string model = scratch_.Write(
      "two.pbtxt",
      absl::StrCat(input("ids"), input("mask"),
                   NodeText("y", "Mul", {"ids", "mask"}, AttrText("T", "type: DT_FLOAT"))));
  EXPECT_THAT(
      Succeed({"compile", model, "-o", scratch_.Path("two.planish"), "--shape", "ids=2,32"}),
      HasSubstr("mask: float32[2,32]"));
}

TEST_F(CompileCommand, TheOrderOfFeedsAndFetchesDoesNotMatter) {
  const std::string path = Compile({SampleModel("module")});
  EXPECT_THAT(Bench({path, "--compiled", "--feed", "x", "--feed", "scale", "--fetch", "y",
                     "--fetch", "best"}),
              HasSubstr(R"("stored_clusters": 1)"));
}

TEST_F(CompileCommand, TheFileNeedsNoOtherAndBecomesASavedModelAgain) {
  const std::string path = Compile({scratch_.CopyFolder(SampleModel("tables"), "source")});
  std::filesystem::remove_all(scratch_.Path("source"));
  Succeed({"optimize", path, "-o", scratch_.Path("again")});
  ExpectAnswer({scratch_.Path("again")}, "tables");
}

TEST_F(CompileCommand, WritesTheSameBytesEachTime) {
  const Words all = {kDigits, "--target", "x86-64-v3,X86-64-V4,armv8-a"};
  EXPECT_EQ(ReadFile(Compile(all, "a")).value(), ReadFile(Compile(all, "b")).value());
  EXPECT_THAT(Succeed({"inspect", scratch_.Path("a")}),
              AllOf(HasSubstr("x86-64-v4"), HasSubstr("armv8-a")));
}

TEST_F(CompileCommand, FilesOfTheFirstVersionOpen) {
  for (const std::string name : {"module", "tables"}) {
    ExpectAnswer({"tests/formats/data/" + name + "_1.planish", "--compiled"}, name);
  }
  ExpectAnswer({"tests/formats/data/module_1.planish", "--signature", "count"}, "module_count");
}

TEST_F(CompileCommand, NoticesDamage) {
  const std::string whole = ReadFile(Compile({kDigits})).value();
  const auto error_of = [&](const std::string& bytes) {
    return Fail({"bench", scratch_.Write("bad.planish", bytes), "--compiled"});
  };
  const auto changed_at = [&](size_t position) {
    std::string bytes = whole;
    bytes[position] ^= 2;
    return error_of(bytes);
  };
  EXPECT_THAT(error_of(whole.substr(0, 20)), HasSubstr("bad.planish: it is truncated"));
  EXPECT_THAT(error_of(whole.substr(0, whole.size() - 1)), HasSubstr("it is truncated"));
  EXPECT_THAT(changed_at(8), HasSubstr("of version 3, and this release reads version 1"));
  for (const size_t position : {size_t{12}, size_t{24}, size_t{100}, whole.size() - 1})
    EXPECT_THAT(changed_at(position), HasSubstr("checksum is wrong"));
}

TEST_F(CompileCommand, NamesWrongShapesAndTargets) {
  const Words compile = {"compile", kDigits, "-o", scratch_.Path("out")};
  EXPECT_THAT(Fail(compile + Words{"--shape", "image=1"}),
              HasSubstr("no input 'image'; the model has images"));
  EXPECT_THAT(Fail(compile + Words{"--shape", "images=1"}), HasSubstr("the model takes [?,8,8,1]"));
  EXPECT_THAT(Fail(compile + Words{"--target", "z80"}, 2), HasSubstr("x86-64-v3"));
  EXPECT_FALSE(std::filesystem::exists(scratch_.Path("out")));
}

TEST_F(CompileCommand, InputsGiveTheShapesThatTheModelLeavesOpen) {
  const std::string model = scratch_.Write(
      "divide.pbtxt", PlaceholderText("x") + PlaceholderText("d") +
                          NodeText("y", "RealDiv", {"x", "d"}, AttrText("T", "type: DT_FLOAT")));
  EXPECT_THAT(Succeed({"compile", model, "-o", scratch_.Path("none")}),
              HasSubstr("rank is unknown"));
  const Words inputs = {"--inputs", WriteInputs({{"x", Tensor::Vector<float>({7, -5.5})},
                                                 {"d", Tensor::Scalar(2.0F)}})};
  const Words run = Words{Compile(Words{model} + inputs), "--compiled"} + inputs;
  EXPECT_THAT(Bench(run), HasSubstr(R"("stored_clusters": 1)"));
  EXPECT_EQ(Outputs(run).at(0).second, Tensor::Vector<float>({3.5, -2.75}));
}

}  // namespace
}  // namespace planish
