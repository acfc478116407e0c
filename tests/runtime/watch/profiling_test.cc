// The modes that time a run, and those that stop it on a value.

#include <cmath>

#include "core/option_names.h"
#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr char kLogarithm[] = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[?]}
  %log = Log(%x)
  %is_finite = IsFinite(%log)
  %y = Select(%is_finite, %log, %x)
  return
})";

// Takes the logarithm of %x three times.
constexpr char kLoop[] = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[?]}
  %zero = Const() {value = int32[]{0}}
  %loop = StatelessWhile(%zero, %x) {cond = @cond, body = @body}
  %y = Identity(%loop:1)
  return
}
func @cond(%i: int32[*], %v: float32[*]) {
  %n = Const() {value = int32[]{3}}  %go = Less(%i, %n)  return %go
}
func @body(%i: int32[*], %v: float32[*]) {
  %one = Const() {value = int32[]{1}}  %j = AddV2(%i, %one)  %log = Log(%v)  return %j, %log
})";

constexpr char kLayers[] = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[?]}
  %net/first = PartitionedCall(%x) {Tout = [float32], f = @layer}
  %y = PartitionedCall(%net/first) {Tout = [float32], f = @layer}
  return
}
func @layer(%a: float32[*]) {
  %axis = Const() {value = int32[]{0}}  %sums = Cumsum(%a, %axis)  return %sums
})";

class ProfilingTest : public testing::TestWithParam<OptimizerOptions> {
 protected:
  Session& Load(const char* text, const char* modes) {
    return session_.emplace(ParseModule(text, BuiltinOps()).value(),
                            SessionOptions{GetParam(), 1, ParseProfilingMode(modes).value()},
                            MakeJitCompiler());
  }
  static std::string ErrorOf(Session& session, std::initializer_list<float> x) {
    return std::string(session.Run({{"x", Tensor::Vector<float>(x)}}, {"y"}).status().message());
  }
  static Totals TotalsOf(const std::vector<ProfileRow>& rows, const std::string& name) {
    const auto row = std::ranges::find(rows, name, &ProfileRow::name);
    return row != rows.end() ? row->totals : Totals();
  }

 private:
  std::optional<Session> session_;
};

TEST_P(ProfilingTest, NanPanicNamesTheNodeThoughItsValueReachesNoOutput) {
  Session& session = Load(kLogarithm, "NAN_PANIC");
  EXPECT_THAT(ErrorOf(session, {4, 0, -2}),
              AllOf(HasSubstr("'log' (Log): NAN_PANIC: output 0 is NaN at [2]"),
                    HasSubstr("'x': float32[3] from -2 to 4")));
  EXPECT_EQ(ErrorOf(session, {4, 0, 2}), "");
  EXPECT_THAT(ErrorOf(session, {NAN}), HasSubstr("feed 'x' is NaN"));
}

TEST_P(ProfilingTest, InfPanicStopsOnlyOnInfinity) {
  Session& session = Load(kLogarithm, "INF_PANIC");
  EXPECT_THAT(ErrorOf(session, {-2, 0}), HasSubstr("(Log): INF_PANIC: output 0 is -inf at [1]"));
  EXPECT_EQ(ErrorOf(session, {-2, 1}), "");
}

TEST_P(ProfilingTest, AnyPanicStopsOnBothInsideALoop) {
  Session& session = Load(kLoop, "ANY_PANIC");
  EXPECT_THAT(ErrorOf(session, {100, 2}), AllOf(HasSubstr("'log'"), HasSubstr("is NaN at [1]")));
  EXPECT_THAT(ErrorOf(session, {1, 100}), AllOf(HasSubstr("'log'"), HasSubstr("is -inf at [0]")));
  EXPECT_EQ(ErrorOf(session, {100, 100}), "");
}

TEST_P(ProfilingTest, FoldingHidesNoNan) {
  constexpr char kConstant[] = R"(graph() {
    %x = Placeholder() {dtype = float32}
    %minus = Const() {value = float32[]{-1}}  %root = Sqrt(%minus)  %y = AddV2(%x, %root)
    return
  })";
  EXPECT_THAT(ErrorOf(Load(kConstant, "NAN_PANIC"), {1}), HasSubstr("'root' (Sqrt): NAN_PANIC"));
}

TEST_P(ProfilingTest, DisabledAndAllLetEveryValuePass) {
  for (const char* mode : {"DISABLED", "ALL"}) {
    Session& session = Load(kLoop, mode);
    EXPECT_EQ(ErrorOf(session, {1, 2}), "");
    EXPECT_EQ(session.TakeProfile().runs, mode == std::string("ALL") ? 1 : 0);
  }
}

TEST_P(ProfilingTest, OperationsSumsOverRuns) {
  Session& session = Load(kLayers, "OPERATIONS");
  for (int run = 0; run < 3; ++run) ASSERT_EQ(ErrorOf(session, {1, 2}), "");
  const Profile profile = session.TakeProfile();
  EXPECT_EQ(TotalsOf(SumByOp(profile), "Cumsum").count, 6);
  EXPECT_EQ(TotalsOf(SumByNode(profile), "net/first/sums").count, 3);
  EXPECT_GT(TotalsOf(SumByNode(profile), "y/sums").nanoseconds, 0);
  EXPECT_EQ(session.TakeProfile().runs, 0);
}

TEST_P(ProfilingTest, MethodsSeesInlinedFunctionsAndScopes) {
  Session& session = Load(kLayers, "METHODS");
  ASSERT_EQ(ErrorOf(session, {1, 2}), "");
  const Profile profile = session.TakeProfile();
  const Totals function = TotalsOf(SumByFunction(profile, session.module()), "layer");
  const Totals scope = TotalsOf(SumByScope(profile), "net");
  EXPECT_EQ(function.count, 2);
  EXPECT_GT(scope.nanoseconds, 0);
  EXPECT_EQ(function.bytes, 2 * scope.bytes);
}

TEST_P(ProfilingTest, BandwidthCountsWhatIsReadAndWritten) {
  Session& session =
      Load("graph() { %x = Placeholder() {dtype = float32}  %y = Neg(%x)  return }", "BANDWIDTH");
  ASSERT_EQ(ErrorOf(session, {1, 2, 3, 4, 5}), "");
  EXPECT_EQ(TotalsOf(SumByNode(session.TakeProfile()), "y").bytes, 40);
}

INSTANTIATE_TEST_SUITE_P(Levels, ProfilingTest,
                         testing::Values(OptimizerOptions{.opt_level = OptLevel::kL0},
                                         OptimizerOptions::Best()));

}  // namespace
}  // namespace planish
