#include "passes/control/hoist_invariants.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class HoistInvariantsTest : public PassTest {
 protected:
  HoistInvariantsTest() { UsePass("hoist-invariants", HoistInvariants); }
};

// Each trip multiplies %v by %t, which `definition` defines. %w never changes.
std::string Loop(absl::string_view trips, absl::string_view definition) {
  return absl::Substitute(R"(graph(%trips: int32[], %x: float32[2], %w: float32[2]) {
    %three = Const() {value = int32[]{3}}
    %y = While($0, %x, %w) {cond = @cond, body = @body}
    return %y:1, %three
  }
  func @cond(%left: int32[], %v: float32[2], %w: float32[2]) {
    %more = Cast(%left) {DstT = bool}
    return %more
  }
  func @body(%left: int32[], %v: float32[2], %w: float32[2]) {
    %one = Const() {value = int32[]{1}}
    %fewer = Sub(%left, %one)
    $1
    %next = Mul(%v, %t)
    return %fewer, %next, %w
  })",
                          trips, definition);
}

TEST_F(HoistInvariantsTest, MovesWhatNoTripChanges) {
  ASSERT_OK(Run(Loop("%trips", "%t = Exp(%w)")));
  EXPECT_EQ(Ops(), "Const Exp While");
  EXPECT_EQ(Counter("values hoisted"), 1);
  EXPECT_FALSE(
      module().functions.at("body").body.HasOp([](const OpDef& op) { return op.name() == "Exp"; }));
}

TEST_F(HoistInvariantsTest, KeepsWhatChangesOrHasAnEffect) {
  ExpectUnchanged(Loop("%three", "%t = AddV2(%w, %v)"));
  ExpectUnchanged(Loop("%three", R"(%t = CheckNumerics(%w) {message = "m"})"));
}

TEST_F(HoistInvariantsTest, MovesWhatMayFailOnlyIfTheLoopMakesATrip) {
  const char* gather = "%at = Cast(%w) {DstT = int32}  %t = Gather(%w, %at)";
  ASSERT_OK(Run(Loop("%trips", gather)));
  EXPECT_THAT(Ops(), testing::Not(testing::HasSubstr("Gather")));
  EXPECT_THAT(Refusals(), testing::HasSubstr("may make no trip"));
  ASSERT_OK(Run(Loop("%three", gather)));
  EXPECT_EQ(Ops(), "Const Cast Gather While");
}

TEST_F(HoistInvariantsTest, TellsByTheTypeWhetherAnOpMayFail) {
  for (const char* op : {"FloorDiv", "Pow"}) {
    ASSERT_OK(Run(Loop("%trips", absl::StrCat("%t = ", op, "(%w, %w)"))));
    EXPECT_THAT(Ops(), testing::HasSubstr(op));
    ASSERT_OK(Run(Loop("%trips", absl::StrCat("%i = Cast(%w) {DstT = int32}  %q = ", op,
                                              "(%i, %i)  %t = Cast(%q) {DstT = float32}"))));
    EXPECT_EQ(Ops(), "Const Cast While");
  }
  // There is no kernel for integers.
  ASSERT_OK(Run(Loop("%trips", R"(%i = Cast(%w) {DstT = int32}  %e = Exp(%i)
                                  %t = Cast(%e) {DstT = float32})")));
  EXPECT_EQ(Ops(), "Const Cast While");
}

}  // namespace
}  // namespace planish
