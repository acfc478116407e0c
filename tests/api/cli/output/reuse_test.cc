// Optimized functions and the cache folder. check_optimized_functions.py has TensorFlow read them.

#include <filesystem>
#include <string>

#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Reuse : public CommandTest {
 protected:
  std::string WriteModel(const std::string& factor) const {
    const std::string type = AttrText("T", "type: DT_FLOAT");
    return scratch_.Write(
        "model.pbtxt",
        PlaceholderText("x") +
            NodeText(
                "k", "Const", {},
                AttrText("dtype", "type: DT_FLOAT") +
                    AttrText("value", "tensor { dtype: DT_FLOAT float_val: " + factor + " }")) +
            NodeText("y", "Mul", {"x", "k"}, type));
  }

  // Two ops, so that they form a cluster.
  std::string WriteCluster(const std::string& op) const {
    const std::string type = AttrText("T", "type: DT_FLOAT");
    return scratch_.Write("cluster.pbtxt", PlaceholderText("x") +
                                               NodeText("square", "Square", {"x"}, type) +
                                               NodeText("y", op, {"square", "x"}, type));
  }

  fs::path CodeEntry() const {
    for (const fs::directory_entry& entry : fs::directory_iterator(scratch_.Path("cache"))) {
      if (entry.path().extension() == ".planish-code") return entry;
    }
    return {};
  }

  Words Run(const std::string& model) const {
    return {"run", model, "--inputs", WriteInputs({{"x", Tensor::Vector<float>({7})}})};
  }

  const Words cache_ = {"--cache", scratch_.Path("cache")};
};

class ReuseSample : public Reuse, public testing::WithParamInterface<SampleRun> {};
INSTANTIATE_TEST_SUITE_P(Samples, ReuseSample, testing::ValuesIn(SampleRuns()));

TEST_P(ReuseSample, AHitGivesTheAnswer) {
  const auto& [answer, model, loading, selection] = GetParam();
  const Words arguments = Words{SampleModel(model)} + loading + selection + cache_;
  ExpectAnswer(arguments, answer);
  ExpectAnswer(arguments, answer);
}

TEST_F(Reuse, TheKeyHasTheWeightsAndTheOptions) {
  const Words run = Run(WriteModel("3")) + cache_;
  EXPECT_THAT(Succeed(run), AllOf(HasSubstr("Optimized afresh"), HasSubstr("0 of 2 entries")));
  EXPECT_THAT(Succeed(run), AllOf(HasSubstr("JIT, from the cache"), HasSubstr("2 of 2 entries"),
                                  HasSubstr("Time saved"), HasSubstr("21")));
  EXPECT_THAT(Succeed(run + Words{"--json"}), HasSubstr(R"("source": "JIT")"));
  EXPECT_THAT(Succeed(run + Words{"--strict-math"}), HasSubstr("0 of 2 entries"));
  WriteModel("5");
  EXPECT_THAT(Succeed(run), AllOf(HasSubstr("0 of 2 entries"), HasSubstr("35")));
}

TEST_F(Reuse, ADamagedEntryIsRebuilt) {
  const Words run = Run(WriteModel("3")) + cache_;
  Succeed(run);
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch_.Path("cache"))) {
    fs::resize_file(entry, entry.file_size() / 2);
  }
  EXPECT_THAT(Succeed(run), AllOf(HasSubstr("truncated or damaged"), HasSubstr("21")));
  EXPECT_THAT(Succeed(run), HasSubstr("2 of 2 entries"));
}

TEST_F(Reuse, ASecondProcessCompilesNothing) {
  const Words run = Run(WriteCluster("Mul")) + cache_;
  EXPECT_THAT(Succeed(run), AllOf(ContainsRegex("Code +0 of 1"), HasSubstr("343")));
  EXPECT_THAT(Succeed(run), AllOf(ContainsRegex("Code +1 of 1"), HasSubstr("343")));
  EXPECT_THAT(Succeed(run + Words{"--json"}),
              AllOf(HasSubstr(R"("code_hits": 1)"), HasSubstr(R"("code_misses": 0)")));
  WriteCluster("Sub");
  EXPECT_THAT(Succeed(run), AllOf(ContainsRegex("Code +0 of 1"), HasSubstr("42")));
}

TEST_F(Reuse, CodeThatIsDamagedOrMisnamedIsRebuilt) {
  Succeed(Run(WriteCluster("Sub")) + cache_);
  const fs::path other = scratch_.Path("other");
  fs::rename(CodeEntry(), other);
  const Words run = Run(WriteCluster("Mul")) + cache_;
  Succeed(run);
  fs::rename(other, CodeEntry());
  EXPECT_THAT(Succeed(run), AllOf(HasSubstr("written for other code"), HasSubstr("343")));
  fs::resize_file(CodeEntry(), fs::file_size(CodeEntry()) - 1);
  EXPECT_THAT(Succeed(run), AllOf(HasSubstr("truncated or damaged"), HasSubstr("343")));
  EXPECT_THAT(Succeed(run), ContainsRegex("Code +1 of 1"));
}

TEST_F(Reuse, AFolderThatOthersMayWriteGivesOnlyGraphs) {
  const Words run = Run(WriteCluster("Mul")) + cache_;
  Succeed(run);
  fs::permissions(scratch_.Path("cache"), fs::perms::group_write, fs::perm_options::add);
  EXPECT_THAT(Succeed(run), AllOf(ContainsRegex("Cache +2 of 2"), ContainsRegex("Code +0 of 1"),
                                  HasSubstr("others may write"), HasSubstr("343")));
}

TEST_F(Reuse, AFolderThatCannotBeWrittenFailsNoRun) {
  EXPECT_THAT(Succeed(Run(WriteModel("3")) + Words{"--cache", scratch_.Write("file", "")}),
              AllOf(HasSubstr("Problem"), HasSubstr("21")));
}

TEST_F(Reuse, AnOptimizedFunctionIsAheadOfTime) {
  const std::string function = scratch_.Path("model.ofg");
  Succeed({"optimize", WriteModel("3"), "--format", "optimized-function", "-o", function});
  EXPECT_THAT(Succeed({"inspect", function}), HasSubstr("AOT"));
  EXPECT_THAT(Succeed(Run(function)),
              AllOf(ContainsRegex("Source +AOT, from the file"), HasSubstr("21")));
}

class FunctionExport : public CommandTest {};

TEST_F(FunctionExport, NeedsASignatureThatNoInitializerServes) {
  const std::string function = scratch_.Path("function");
  const Words optimize = {"optimize", "--format", "optimized-function", "-o", function};
  for (const char* name : {"keras_export", "session"}) {
    Succeed(optimize + Words{SampleModel(name)});
    ExpectAnswer({function}, name);
  }
  EXPECT_THAT(Fail(optimize + Words{SampleModel("session"), "--signature", "lookup"}),
              HasSubstr("it needs an initializer"));
  EXPECT_THAT(Fail(optimize + Words{SampleModel("tables")}), HasSubstr("holds no state"));
}

}  // namespace
}  // namespace planish
