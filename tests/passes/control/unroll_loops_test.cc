#include "passes/control/unroll_loops.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

using testing::HasSubstr;

class UnrollLoopsTest : public PassTest {
 protected:
  void SetUp() override {
    options_.do_function_inlining = true;
    UsePass("unroll-loops", UnrollLoops());
  }

  // Applies `step` to %v while a counter that goes from `start` by 2 is below `limit`.
  absl::Status RunLoop(const char* start, int limit, const char* step = "Tanh(%v)") {
    return Run(absl::Substitute(R"(graph(%x: float32[2], %fed: int32[]) {
      %one = Const() {value = int32[]{1}}
      %y = While($0, %x) {cond = @cond, body = @body}
      return %y:1
    }
    func @cond(%i: int32[], %v: float32[2]) {
      %limit = Const() {value = int32[]{$1}}
      %more = Less(%i, %limit)
      return %more
    }
    func @body(%i: int32[], %v: float32[2]) {
      %two = Const() {value = int32[]{2}}
      %next = AddV2(%i, %two)
      %w = $2
      return %next, %w
    })",
                                start, limit, step));
  }
};

TEST_F(UnrollLoopsTest, RepeatsTheBodyOnceForEachTrip) {
  ASSERT_OK(RunLoop("%one", 7));
  EXPECT_EQ(Ops(), "Tanh Tanh Tanh");
  ASSERT_OK(RunLoop("%one", 8));
  EXPECT_EQ(Ops(), "Tanh Tanh Tanh Tanh");
}

TEST_F(UnrollLoopsTest, SaysWhyItLeavesALoop) {
  ASSERT_OK(RunLoop("%fed", 7));
  EXPECT_THAT(Refusals(), HasSubstr("not constant"));
  ASSERT_OK(RunLoop("%one", 1));
  EXPECT_THAT(Refusals(), HasSubstr("no trip"));
  ASSERT_OK(RunLoop("%one", 1 << 30));
  EXPECT_THAT(Refusals(), HasSubstr("would grow past"));
  ASSERT_OK(RunLoop("%one", 7, R"(CheckNumerics(%v) {message = "m"})"));
  EXPECT_THAT(Refusals(), HasSubstr("has an effect"));
  EXPECT_EQ(Ops(), "Const While");
  options_.disabled_passes = {"inline-functions"};
  ASSERT_OK(RunLoop("%one", 7));
  EXPECT_THAT(Refusals(), HasSubstr("inlining is off"));
}

}  // namespace
}  // namespace planish
