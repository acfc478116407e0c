// planish impact. No test depends on how long a run takes.

#include <string>

#include "absl/strings/str_replace.h"
#include "core/file.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class ImpactCommand : public CommandTest {
 protected:
  // y = OP(x), or OP(OP(x))
  std::string Write(const std::string& name, const std::string& op, bool is_twice = false) const {
    const std::string type = AttrText("T", "type: DT_FLOAT");
    return scratch_.Write(name, PlaceholderText("x") +
                                    NodeText("first", is_twice ? op : "Identity", {"x"}, type) +
                                    NodeText("y", op, {"first"}, type));
  }

  static Words Impact(const Words& arguments) {
    return Words{"impact", "--seconds", "0.001"} + arguments;
  }

  // Without white space, and with single quotes.
  std::string Json(const Words& arguments) const {
    return absl::StrReplaceAll(Succeed(Impact(arguments + Words{"--json"})),
                               {{" ", ""}, {"\n", ""}, {"\"", "'"}});
  }

  const std::string neg_ = Write("neg.pbtxt", "Neg");
  const std::string twice_ = Write("twice.pbtxt", "Neg", /*is_twice=*/true);
};

TEST_F(ImpactCommand, GeneratesInputsOfTheShapeThatIsAsked) {
  EXPECT_THAT(Fail({"impact", neg_}), HasSubstr("can't generate"));
  EXPECT_THAT(Json({neg_, "--shape", "x=2,3"}),
              AllOf(HasSubstr("'added':[{'name':'aswritten'"), HasSubstr("'name':'ON_2'"),
                    HasSubstr("'payback_runs':"), Not(HasSubstr("Freesizes")),
                    HasSubstr("'shape':[2,3],'generated':true,'guessed_axes':[]")));
}

TEST_F(ImpactCommand, OpensWithAVerdictAndShowsTheInputs) {
  EXPECT_THAT(Succeed(Impact({neg_, "--shape", "x=?,3"})),
              AllOf(ContainsRegex("^(Keep|Change|Inconclusive)"), HasSubstr("'x' is [1,3]"),
                    ContainsRegex(R"(x +float32\[1,3\] +generated)"), Not(HasSubstr("token"))));
}

TEST_F(ImpactCommand, WarnsAtOnceOfASequenceOfOne) {
  EXPECT_THAT(Remarks(Impact({neg_, "--shape", "x=?,?"})),
              AllOf(HasSubstr("one token"), HasSubstr("--shape")));
}

TEST_F(ImpactCommand, ComparesTwoModelsOnTheSameInputs) {
  const std::string inputs = WriteInputs({{"x", Tensor::Vector<float>({1, 2})}});
  const std::string page = scratch_.Write("page.html", "");
  EXPECT_THAT(
      Json({neg_, "--against", twice_, "--inputs", inputs, "--opt-level=L0", "--html", page}),
      AllOf(ContainsRegex("^.'verdict':'(faster|slower|nodifference|inconclusive)'"),
            HasSubstr("'output_change':2.0"),
            HasSubstr("'name':'Neg','before_nodes':2,'after_nodes':1")));
  EXPECT_THAT(ReadFile(page).value(), HasSubstr("twice.pbtxt"));
  EXPECT_THAT(Succeed(Impact({neg_, "--against", neg_, "--inputs", inputs})),
              HasSubstr("The outputs are equal."));
}

TEST_F(ImpactCommand, TheBaselinesOptionsReplaceOnlyTheOptimizers) {
  const Words model = {twice_, "--shape", "x=4", "--threads", "3"};
  const auto differs = AllOf(HasSubstr("'name':'Neg','before_nodes':2,'after_nodes':0"),
                             ContainsRegex("'before':[^}]*'threads':3"));
  EXPECT_THAT(Json(model + Words{"--against-options", "--opt-level L0"}), differs);
  EXPECT_THAT(Json(model + Words{"--against", scratch_.Write("config", "opt_level: L0")}), differs);
  EXPECT_THAT(Json(model + Words{"--opt-level", "L0", "--against-options", ""}),
              HasSubstr("'name':'Neg','before_nodes':0,'after_nodes':2"));
}

TEST_F(ImpactCommand, BlamesTheBaselineForItsOwnFaults) {
  const Words model = Impact({neg_, "--inputs", WriteInputs({{"x", Tensor::Scalar(1.0F)}})});
  const std::string broken = scratch_.Write("broken.pbtxt", "node { name: ");
  const std::string other = scratch_.Write(
      "other.pbtxt",
      PlaceholderText("z") + NodeText("y", "Neg", {"z"}, AttrText("T", "type: DT_FLOAT")));
  EXPECT_THAT(Fail(model + Words{"--against", broken}), HasSubstr("broken.pbtxt"));
  EXPECT_THAT(Fail(model + Words{"--against", other}),
              AllOf(HasSubstr("other.pbtxt"), HasSubstr("'z'")));
  EXPECT_THAT(Fail(model + Words{"--against-options", "--jit FAST"}, 2), HasSubstr("FAST"));
  EXPECT_THAT(Fail(model + Words{"--against", twice_, "--html", twice_}), HasSubstr("--overwrite"));
}

}  // namespace
}  // namespace planish
