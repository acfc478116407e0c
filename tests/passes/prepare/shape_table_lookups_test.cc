#include "passes/prepare/shape_table_lookups.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class ShapeTableLookupsTest : public PassTest {
 protected:
  ShapeTableLookupsTest() { UsePass("shape-table-lookups", ShapeTableLookups); }

  std::string ResultType() const { return module().main.results()[0]->type().ToString(); }
};

TEST_F(ShapeTableLookupsTest, GivesScalarEntriesTheShapeOfTheKeys) {
  ASSERT_OK(Run(R"(graph(%words: string[?,3], %unknown: int64[]) {
    %table = HashTableV2() {key_dtype = string, value_dtype = int64}
    %ids = LookupTableFindV2(%table, %words, %unknown)
    %y = Neg(%ids)
    return %y as y
  })"));
  EXPECT_EQ(ResultType(), "int64[?,3]");
  EXPECT_EQ(Counter("lookups"), 1);
}

TEST_F(ShapeTableLookupsTest, TradesTheKeysAxisForTheValues) {
  ASSERT_OK(Run(R"(graph(%keys: int64[5,2], %empty: int64[2], %unknown: float32[7]) {
    %table = MutableDenseHashTable(%empty) {value_dtype = float32, value_shape = shape[7]}
    %y = LookupTableFind(%table, %keys, %unknown)
    return %y as y
  })"));
  EXPECT_EQ(ResultType(), "float32[5,7]");
}

TEST_F(ShapeTableLookupsTest, AssumesNothingOfATableItCannotSee) {
  ExpectUnchanged(R"(graph(%table: resource[], %keys: int64[5,2], %unknown: float32[]) {
    %y = LookupTableFindV2(%table, %keys, %unknown)
    return %y as y
  })");
  EXPECT_EQ(ResultType(), "float32[*]");
}

}  // namespace
}  // namespace planish
