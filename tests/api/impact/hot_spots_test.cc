#include "api/impact/hot_spots.h"

#include "gmock/gmock.h"

namespace planish {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

std::vector<std::pair<std::string, double>> TimesOf(const std::vector<ProfileRow>& rows) {
  std::vector<std::pair<std::string, double>> times;
  times.reserve(rows.size());
  for (const ProfileRow& row : rows) times.emplace_back(row.name, row.totals.nanoseconds);
  return times;
}

TEST(HotSpotsTest, NamesLoseTheirWrappers) {
  EXPECT_EQ(ReadableName("StatefulPartitionedCall/model/PartitionedCall/MatMul"), "model/MatMul");
  EXPECT_EQ(ReadableName("StatefulPartitionedCall_2/Conv2D"), "call_2/Conv2D");
  EXPECT_EQ(ReadableName("StatefulPartitionedCall"), "StatefulPartitionedCall");
  EXPECT_EQ(ReadableName("StatefulPartitionedCall_1/dense/Relu"), "dense/Relu");
  EXPECT_EQ(ReadableName("m/back/while/m/forth/while/cell/Mul"), "m/back/while/cell/Mul");
  EXPECT_EQ(ReadableName("a/a/Mul"), "a/a/Mul");
  EXPECT_EQ(ReadableName(""), "");
}

TEST(HotSpotsTest, SumsByOpAndByLayer) {
  const std::string call = "StatefulPartitionedCall";
  const HotSpots spots({.kernels = {{{{call, "a/dense/Tensordot/MatMul"}, "MatMul"}, {1, 40}},
                                    {{{call, "a/dense/BiasAdd"}, "BiasAdd"}, {1, 20}},
                                    {{{call, "b/MatMul"}, "MatMul"}, {1, 40}},
                                    {{{"cluster_0"}, "_Cluster"}, {1, 10}}}});
  EXPECT_THAT(TimesOf(spots.ops), ElementsAre(Pair("MatMul", 80), Pair("BiasAdd", 20)));
  EXPECT_THAT(TimesOf(spots.layers), ElementsAre(Pair("a/dense", 60), Pair("b", 40)));
  EXPECT_EQ(spots.ShareOf(spots.nodes[0].totals), 0.4);
}

TEST(HotSpotsTest, OnePreemptedRunBlamesNoKernel) {
  const Profile::Kernel always{{"always"}, "Neg"};
  const Profile::Kernel once{{"once"}, "Neg"};
  const Profile usual{1, {{always, {1, 10}}}};
  const Profile odd{1, {{always, {1, 4000}}, {once, {1, 5}}}};
  EXPECT_THAT(TimesOf(SumByNode(TypicalProfile({usual, odd, usual}))),
              ElementsAre(Pair("always", 10), Pair("once", 0)));
}

}  // namespace
}  // namespace planish
