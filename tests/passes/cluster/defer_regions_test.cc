#include "passes/cluster/defer_regions.h"

#include <cstring>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class DeferRegionsTest : public PassTest {
 protected:
  void SetUp() override { UsePass("defer-regions", DeferRegions); }

  static std::string Scorer(int weights, const char* input) {
    return absl::Substitute(R"(graph(%x: float32[?]) {
      %w = Const() {value = float32[$0,1]{$1}}
      %kept = Unique(%x)
      %scaled = Mul($2, %w)
      %y = Relu(%scaled)
      return %y
    })",
                            weights, absl::StrJoin(std::vector<int>(weights, 2), ","), input);
  }
};

TEST_F(DeferRegionsTest, MovesANetworkOfUnknownShapesIntoAFunction) {
  ASSERT_OK(Run(Scorer(256, "%kept")));
  EXPECT_EQ(Ops(), "Unique PartitionedCall");
  EXPECT_EQ(module().main.results()[0]->type().ToString(), "float32[256,?]");
}

TEST_F(DeferRegionsTest, TakesShapeArithmeticAlongButNoShapeThatIsData) {
  const auto reshaped = [](const char* target) {
    std::string graph = Scorer(256, "%kept");
    return graph.replace(
        graph.find("return %y"), std::strlen("return %y"),
        absl::StrCat(target, "  %z = Reshape(%y, %target)  %n = Neg(%z)  return %n"));
  };
  ASSERT_OK(Run(reshaped("%size = Size(%scaled)  %target = Pack(%size)")));
  EXPECT_EQ(Ops(), "Unique PartitionedCall");
  ASSERT_OK(Run(reshaped("%target = Cast(%x) {DstT = int32}")));
  EXPECT_EQ(Ops(), "Unique PartitionedCall Cast Reshape Neg");
}

TEST_F(DeferRegionsTest, LeavesBookkeeping) { ExpectUnchanged(Scorer(255, "%kept")); }

TEST_F(DeferRegionsTest, LeavesAGraphThatIsOneRegion) {
  std::string graph = Scorer(256, "%x");
  graph.erase(graph.find("%kept"), std::strlen("%kept = Unique(%x)"));
  ExpectUnchanged(graph);
}

}  // namespace
}  // namespace planish
