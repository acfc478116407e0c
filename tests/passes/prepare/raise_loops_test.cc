#include "passes/prepare/raise_loops.h"

#include "absl/strings/str_cat.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class RaiseLoopsTest : public PassTest {
 protected:
  void SetUp() override { UsePass(kRaiseLoopsPass, RaiseLoops); }

  // `rest` defines %new, and returns.
  static std::string Loop(absl::string_view rest) {
    return absl::StrCat(R"(graph(%x: float32[], %k: float32[]) {
      %in = Enter(%x) {frame_name = "f"}
      %factor = Enter(%k) {frame_name = "f", is_constant = true}
      %v = Merge(%in, %next)
      %test = Less(%v, %factor)
      %go = LoopCond(%test)
      %side = Switch(%v, %go)
      %out = Exit(%side)
      )",
                        rest, "}");
  }
};

TEST_F(RaiseLoopsTest, MakesAWhileOfTheVariablesAndTheInvariants) {
  ExpectRewrite(Loop(R"(
    %new = Mul(%side:1, %factor)
    %log = opaque Log(%new) after(%test)
    %next = NextIteration(%new) after(%log)
    return %out)"),
                R"(graph(%x: float32[], %k: float32[]) {
    %go = While(%x, %k) {cond = @f_cond, body = @f_body}
    %out = Identity(%go)
    return %out
  }
  func @f_cond(%v: float32[*], %factor: float32[*]) {
    %test = Less(%v, %factor)
    return %test as test
  }
  func @f_body(%v: float32[*], %factor: float32[*]) {
    %new = Mul(%v, %factor)
    %log = opaque Log(%new)
    return %new as new, %factor as factor after(%log)
  })");
  EXPECT_EQ(Counter("loops raised"), 1);
}

TEST_F(RaiseLoopsTest, TheBodyRecomputesWhatItReadsOfTheCondition) {
  ASSERT_OK(
      Run(Loop("%new = Select(%test, %side:1, %v)  %next = NextIteration(%new)  return %out")));
  EXPECT_EQ(module().functions.at("f_body").body.num_operations(), 2);
}

TEST_F(RaiseLoopsTest, NamesWhatIsWrongWithAFrame) {
  EXPECT_ERROR(Run(Loop("%new = Neg(%side:1)  %next = NextIteration(%new)  return %new")),
               "can't fetch or run node 'new' (Neg), which is inside loop 'f'");
  EXPECT_ERROR(Run(Loop("%new = Mul(%side:1, %k)  %next = NextIteration(%new)  return %out")),
               "node 'new' (Mul): its input 'side' is inside loop 'f', but 'k' is in no loop");
  EXPECT_ERROR(Run(Loop("%next = NextIteration(%side)  return %out")),
               "loop 'f': it reads node 'side' (Switch)");
  EXPECT_ERROR(Run(Loop("%next = NextIteration(%side:1)  %early = Exit(%v)  return %early")),
               "node 'early' (Exit) does not read a loop variable");
  EXPECT_ERROR(Run("graph(%x: float32[]) { %out = Exit(%x)  return %out }"), "not inside a loop");
  EXPECT_ERROR(Run(R"(graph(%x: float32[]) {
                 %in = Enter(%x) {frame_name = "f"}  %out = Exit(%in)  return %out })"),
               "loop 'f' has no LoopCond");
}

}  // namespace
}  // namespace planish
