// What a config and the environment set for a session: timeouts, threads and Grappler's toggles.

#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class SessionOptionsTest : public CommandTest {
 protected:
  // The node `loop` never ends.
  std::string EndlessModel() const {
    const std::string truth = AttrText("dtype", "type: DT_BOOL") +
                              AttrText("value", "tensor { dtype: DT_BOOL bool_val: true }");
    const std::string same = "func { name: 'same' }";
    return scratch_.Write("endless.pbtxt",
                          NodeText("yes", "Const", {}, truth) +
                              NodeText("loop", "While", {"yes"},
                                       AttrText("T", "list { type: DT_BOOL }") +
                                           AttrText("cond", same) + AttrText("body", same)) +
                              R"(library { function {
                 signature { name: 'same' input_arg { name: 'x' type: DT_BOOL }
                             output_arg { name: 'y' type: DT_BOOL } }
                 ret { key: 'y' value: 'x' } } })");
  }

  Words Config(const std::string& text) const {
    return {"--config", scratch_.Write("config.txt", text)};
  }
};

TEST_F(SessionOptionsTest, ATimeoutBoundsTheInitializers) {
  const Words run = {"run", EndlessModel(), "--init", "loop", "--fetch", "yes"};
  for (const Words& timeout : {Words{"--timeout", "0.1"}, Config("operation_timeout_in_ms: 100")}) {
    EXPECT_THAT(Fail(run + timeout), AllOf(HasSubstr("endless.pbtxt"), HasSubstr("deadline")));
  }
}

TEST_F(SessionOptionsTest, AFlagReplacesTheTimeoutOfTheConfig) {
  const Words run = {"run", EndlessModel(), "--fetch"};
  EXPECT_THAT(Fail(run + Words{"loop"} + Config("operation_timeout_in_ms: 100")),
              HasSubstr("deadline"));
  Succeed(run + Words{"yes", "--timeout", "1000"} + Config("operation_timeout_in_ms: 1"));
}

TEST_F(SessionOptionsTest, TheEnvironmentSetsThreadsUnlessAConfigOrAFlagDoes) {
  const Words bench = {"bench", EndlessModel(), "--fetch", "yes", "--seconds", "0.01"};
  launcher_ = {"env", "TF_NUM_INTRAOP_THREADS=37"};
  EXPECT_THAT(Succeed(bench), ContainsRegex("Threads +37"));
  EXPECT_THAT(Succeed(bench + Words{"--threads", "3"}), ContainsRegex("Threads +3\n"));
  EXPECT_THAT(Succeed(bench + Config("intra_op_parallelism_threads: 5")),
              ContainsRegex("Threads +5"));
}

TEST_F(SessionOptionsTest, TogglesSwitchPassesOffAndFlagsOnAgain) {
  const Words passes = Words{"passes"} + Config(R"(graph_options { rewrite_options {
      constant_folding: OFF common_subgraph_elimination: OFF function_optimization: OFF
      arithmetic_optimization: OFF dependency_optimization: OFF loop_optimization: OFF
      shape_optimization: OFF remapping: OFF debug_stripper: ON } })");
  const std::string listed = Succeed(passes);
  for (const char* row :
       {"fold-constants +no", "\ncse +no", "inline-functions +no", "simplify-algebra +no",
        "forward-identities +no", "hoist-invariants +no", "fold-shape-arithmetic +no",
        "fold-affine-into-weights +no", "drop-asserts +yes", "\ncluster +yes"}) {
    EXPECT_THAT(listed, ContainsRegex(row));
  }
  EXPECT_THAT(Succeed(passes + Words{"--cse", "--enable-pass", "simplify-algebra"}),
              AllOf(ContainsRegex("\ncse +yes"), ContainsRegex("simplify-algebra +yes")));
}

}  // namespace
}  // namespace planish
