// Listing, choosing and watching passes from the command line.

#include <string>

#include "formats/io/paths.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Passes : public CommandTest {
 protected:
  // The two exponentials are equal only once the identity has gone.
  Words Optimize(const Words& flags) const {
    const std::string type = AttrText("T", "type: DT_FLOAT");
    const std::string model = scratch_.Write(
        "model.pbtxt", PlaceholderText("x") + NodeText("same", "Identity", {"x"}, type) +
                           NodeText("a", "Exp", {"x"}, type) +
                           NodeText("b", "Exp", {"same"}, type) +
                           NodeText("y", "Sub", {"a", "b"}, type));
    return Words{"optimize", model, "-o", scratch_.Path("out.pb")} + flags;
  }
};

TEST_F(Passes, AreListedWithWhatTheOptionsMakeOfThem) {
  EXPECT_THAT(Succeed({"passes"}), AllOf(ContainsRegex("\ncse +yes +exact +yes +Merges"),
                                         ContainsRegex("fold-affine-into-weights +yes +changes"),
                                         ContainsRegex("\ncluster +yes +exact +no")));
  EXPECT_THAT(Succeed({"passes", "--strict-math"}),
              AllOf(ContainsRegex("\ncse +yes"), Not(ContainsRegex("yes +changes"))));
  EXPECT_THAT(Succeed({"passes", "--opt-level", "L0", "--enable-pass", "CSE"}),
              AllOf(ContainsRegex("\ncse +yes"), ContainsRegex("fold-constants +no")));
  EXPECT_THAT(Succeed({"passes", "--json"}), HasSubstr(R"("name": "cse")"));
}

TEST_F(Passes, RunInTheOrderGiven) {
  EXPECT_THAT(Succeed(Optimize({"--passes", "forward-identities,cse"})), HasSubstr(" 3 after"));
  EXPECT_THAT(Succeed(Optimize({"--passes", "cse,forward-identities"})), HasSubstr(" 4 after"));
  EXPECT_THAT(Succeed(Optimize({"--passes", "cse, forward-identities, cse"})),
              HasSubstr(" 3 after"));
  EXPECT_THAT(Succeed(Optimize({"--passes", "cse"})), HasSubstr(" 5 after"));
  EXPECT_THAT(Succeed(Optimize({"--passes", "cse", "--enable-pass", "forward-identities"})),
              HasSubstr(" 3 after"));
}

TEST_F(Passes, ANameThatCannotBeObeyedIsAnError) {
  EXPECT_THAT(Fail(Optimize({"--passes", "cse,fold-constant"}), 2),
              AllOf(HasSubstr("--passes"), HasSubstr("did you mean 'fold-constants'")));
  EXPECT_THAT(Fail(Optimize({"--enable-pass", "unroll-loops"})), HasSubstr("can't be exported"));
  EXPECT_THAT(Fail(Optimize({"--passes", "cluster"})), HasSubstr("JIT level"));
  EXPECT_THAT(Fail(Optimize({"--strict-math", "--enable-pass", "fold-affine-into-weights"})),
              HasSubstr("changes rounding"));
  EXPECT_THAT(Fail(Optimize({"--enable-pass", "use-integer-products"})),
              HasSubstr("can't be exported"));
}

TEST_F(Passes, DumpTheGraphAfterEachChangeAndKeepEarlierDumps) {
  const Words command =
      Optimize({"--passes", "cse,forward-identities", "--dump-ir", scratch_.Path("a/dump")});
  Succeed(command);
  EXPECT_THAT(ListFolder(scratch_.Path("a/dump")),
              ElementsAre("000-input.ir", "001-prune.ir", "002-forward-identities.ir",
                          "003-restore-names.ir"));
  EXPECT_THAT(ReadFile(scratch_.Path("a/dump/001-prune.ir")).value(), HasSubstr("Exp(%same)"));
  EXPECT_THAT(ReadFile(scratch_.Path("a/dump/002-forward-identities.ir")).value(),
              HasSubstr("%b = Exp(%x)"));
  Succeed(command);
  EXPECT_EQ(ListFolder(scratch_.Path("a/dump")).size(), 8);
  EXPECT_THAT(Fail(Optimize({"--dump-ir", scratch_.Path("model.pbtxt/dump")})),
              HasSubstr("--dump-ir"));
}

TEST_F(Passes, ExplainWhatBrokeACluster) {
  const std::string model = scratch_.Write(
      "model.pbtxt", PlaceholderText("x", "DT_FLOAT", "dim { size: 4 }") +
                         NodeText("odd", "Lgamma", {"x"}, AttrText("T", "type: DT_FLOAT")));
  EXPECT_THAT(Remarks({"bench", model, "--seconds", "0.001", "--explain"}),
              HasSubstr("cluster: node 'odd' (Lgamma): op Lgamma is not compiled"));
}

}  // namespace
}  // namespace planish
