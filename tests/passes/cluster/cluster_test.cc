#include "passes/cluster/cluster.h"

#include <random>

#include "absl/strings/substitute.h"
#include "core/limits.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class ClusterTest : public PassTest, public testing::WithParamInterface<JitLevel> {
 protected:
  ClusterTest() {
    UsePass("cluster", FormClusters);
    options_.global_jit_level = GetParam();
  }
};

INSTANTIATE_TEST_SUITE_P(BothLevels, ClusterTest, testing::Values(JitLevel::kOn1, JitLevel::kOn2));

TEST_P(ClusterTest, MovesNodesAndCopiesOfTheirConstantsIntoAFunction) {
  ExpectRewrite(R"(graph(%x: float32[8]) {
    %c = Const() {value = float32[]{2}}
    %a = Exp(%x)
    %b = Mul(%a, %c)
    %d = Sub(%b, %x)
    return %d, %a, %c
  })",
                R"(graph(%x: float32[8]) {
    %c = Const() {value = float32[]{2}}
    %cluster_0 = _Cluster(%x) {Tout = [float32, float32], f = @cluster_0}
        : float32[8], float32[8] from(a, b, d)
    return %cluster_0:1, %cluster_0, %c
  }
  func @cluster_0(%x: float32[8]) {
    %a = Exp(%x)
    %c = Const() {value = float32[]{2}}
    %b = Mul(%a, %c)
    %d = Sub(%b, %x)
    return %a, %d
  })");
  EXPECT_EQ(Counter("nodes clustered"), 3);
}

TEST_P(ClusterTest, SplitsWhereOneClusterWouldCloseACycle) {
  ExpectRewrite(R"(graph(%x: float32[8]) {
    %a = Exp(%x)
    %b = Neg(%a) {_XlaCompile = false}
    %c = Mul(%a, %b)
    return %c
  })",
                R"(graph(%x: float32[8]) {
    %cluster_0 = _Cluster(%x) {Tout = [float32], f = @cluster_0} : float32[8]
    %b = Neg(%cluster_0) {_XlaCompile = false}
    %cluster_1 = _Cluster(%cluster_0, %b) {Tout = [float32], f = @cluster_1} : float32[8]
    return %cluster_1
  }
  func @cluster_0(%x: float32[8]) { %a = Exp(%x)  return %a }
  func @cluster_1(%cluster_0: float32[8], %b: float32[8]) { %c = Mul(%cluster_0, %b)  return %c })");
  EXPECT_EQ(Refusals(), "node 'b' (Neg): it is marked _XlaCompile=false");
}

TEST_P(ClusterTest, SeesACycleThroughAConstantsControlEdge) {
  ASSERT_OK(Run(R"(graph(%x: float32[8]) {
    %a = Exp(%x)
    %log = opaque Log(%a)
    %c = Const() after(%log) {value = float32[]{2}}
    %b = Mul(%a, %c)
    return %b
  })"));
  ASSERT_EQ(Ops(), "_Cluster Log Const _Cluster");
  const std::vector<Node*> nodes = module().main.Operations();
  EXPECT_EQ(nodes[3]->control_inputs(), NodeList{nodes[2]});
}

// The verifier rejects a cycle.
TEST_P(ClusterTest, TakesEveryCompilableNodeOfARandomGraphWithoutACycle) {
  constexpr int kNodes = 40;
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::string text = "graph(%n0: float32[8]) {";
    std::string results = "%n0";
    int compilable = 0;
    for (int i = 1; i <= kNodes; ++i) {
      const auto left = random() % i;
      const auto right = random() % i;
      const bool compiles = random() % 3 != 0;
      absl::SubstituteAndAppend(&text, "%n$0 = Sub(%n$1, %n$2) {_XlaCompile = $3} ", i, left, right,
                                compiles);
      absl::StrAppend(&results, ", %n", i);
      compilable += compiles ? 1 : 0;
    }
    ASSERT_OK(Run(absl::StrCat(text, "return ", results, "}"))) << "seed " << seed;
    EXPECT_EQ(Counter("nodes clustered"), compilable) << "seed " << seed;
  }
}

TEST_P(ClusterTest, JoinsUnconnectedPartsOnlyAtOn2) {
  ASSERT_OK(Run("graph(%x: float32[8]) { %a = Exp(%x)  %b = Neg(%x)  return %a, %b }"));
  EXPECT_EQ(Counter("clusters"), GetParam() == JitLevel::kOn2 ? 1 : 2);
}

TEST_P(ClusterTest, LeavesOutWhatCantBeCompiledAndSaysWhy) {
  ExpectUnchanged("graph(%x: float32[?]) { %y = Exp(%x)  return %y }");
  EXPECT_EQ(Refusals(), "node 'y' (Exp): it depends on run-time shapes");
  ExpectUnchanged("graph(%x: bool[8]) { %y = Where(%x)  return %y }");
  EXPECT_EQ(Refusals(), "node 'y' (Where): op Where is not compiled");
  ExpectUnchanged("graph(%x: string[8]) { %y = Add(%x, %x)  return %y }");
  ExpectUnchanged(R"(graph(%x: float32[8]) { %y = CheckNumerics(%x) {message = "m"}  return %y })");
}

TEST_P(ClusterTest, TakesOverTheControlEdgesOfItsNodes) {
  ASSERT_OK(Run(R"(graph(%x: float32[8]) {
    %before = opaque Log(%x)
    %a = Exp(%x) after(%before)
    %b = Neg(%x) after(%a)
    %later = opaque Log(%x) after(%a)
    return %b after(%later)
  })"));
  ASSERT_EQ(Ops(), "Log _Cluster Log");
  const std::vector<Node*> nodes = module().main.Operations();
  EXPECT_EQ(nodes[1]->control_inputs(), NodeList{nodes[0]});
  EXPECT_EQ(nodes[2]->control_inputs(), NodeList{nodes[1]});
  EXPECT_EQ(Counter("nodes clustered"), 2);
}

TEST_P(ClusterTest, LeavesOutNodesThatAreOnlyWaitedFor) {
  ExpectUnchanged("graph(%x: float32[8]) { %target = Log(%x)  return %x after(%target) }");
}

TEST_P(ClusterTest, JoinsOnlyNodesThatAreLiveTogether) {
  ASSERT_OK(Run(R"(graph(%x: float32[8], %p: bool[]) {
    %always = Tanh(%x)
    %switch = Switch(%x, %p)
    %twin = Switch(%x, %p)
    %a = Exp(%switch)
    %b = Mul(%a, %twin)
    %c = AddV2(%switch:1, %always)
    %merge = Merge(%b, %c)
    %d = Neg(%merge)
    %e = Exp(%always)
    %f = Mul(%d, %e)
    return %f
  })"));
  std::vector<std::string> clusters;
  for (const auto& [name, function] : module().functions) {
    std::string& members = clusters.emplace_back();
    for (const Node* node : function.body.Operations()) members += node->name() + " ";
  }
  EXPECT_THAT(clusters, testing::UnorderedElementsAre("always e ", "a b ", "c ", "d f "));
}

TEST_P(ClusterTest, TakesAViewOnlyIfTheClusterReadsIt) {
  ASSERT_OK(Run(R"(graph(%x: float32[1,8]) {
    %in = Squeeze(%x)
    %e = Exp(%in)
    %out = Identity(%e)
    return %out
  })"));
  EXPECT_EQ(Ops(), "_Cluster Identity");
}

TEST_P(ClusterTest, CutsAGroupThatIsTooLarge) {
  std::string text = "graph(%n0: float32[8]) {";
  for (int i = 0; i <= limits::cluster_nodes.value(); ++i) {
    absl::SubstituteAndAppend(&text, "%n$0 = Neg(%n$1) ", i + 1, i);
  }
  ASSERT_OK(Run(absl::StrCat(text, "return %n", limits::cluster_nodes.value() + 1, "}")));
  ASSERT_EQ(Ops(), "_Cluster _Cluster");
  EXPECT_EQ(module().functions.at("cluster_0").body.num_operations(),
            limits::cluster_nodes.value());
}

TEST_P(ClusterTest, DoesNotTakeTheNameOfAUsersFunction) {
  ASSERT_OK(Run(R"(graph(%x: float32[8]) {
    %e = Exp(%x)
    %y = PartitionedCall(%e) {Tout = [float32], f = @cluster_0}
    return %y
  }
  func @cluster_0(%v: float32[*]) { return %v })"));
  EXPECT_EQ(Ops(), "_Cluster PartitionedCall");
  EXPECT_EQ(module().functions.at("cluster_0").body.num_operations(), 0);
}

}  // namespace
}  // namespace planish
