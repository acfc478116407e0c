#include "tests/jit/stage_harness.h"

#include <algorithm>
#include <vector>

#include "jit/aot/targets.h"
#include "jit/ir/verifier.h"
#include "jit/schedule/verifier.h"
#include "jit/text/parser.h"
#include "jit/text/printer.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

template <typename Program>
void ExpectSame(const Program& actual, const absl::StatusOr<Program>& expected) {
  ASSERT_OK(Verify(actual));
  ASSERT_OK(expected);
  EXPECT_EQ(PrintNests(actual, {.cycles = false}), PrintNests(*expected, {.cycles = false}));
}

}  // namespace

Target TargetNamed(absl::string_view name) {
  const std::vector<NamedTarget> targets = NamedTargets();
  return targets.at(std::ranges::find(targets, name, &NamedTarget::name) - targets.begin()).target;
}

void ExpectNests(const NestProgram& actual, absl::string_view expected) {
  ExpectSame(actual, ParseNests(expected));
}

void ExpectNests(const ScheduledProgram& actual, absl::string_view expected) {
  ExpectSame(actual, ParseScheduledNests(expected));
}

void ExpectRewrite(absl::FunctionRef<void(NestProgram&)> stage, absl::string_view before,
                   absl::string_view after) {
  ASSERT_OK_AND_ASSIGN(NestProgram program, ParseNests(before));
  stage(program);
  ExpectNests(program, after);
}

void ExpectUnchanged(absl::FunctionRef<void(NestProgram&)> stage, absl::string_view text) {
  ExpectRewrite(stage, text, text);
}

}  // namespace planish::jit
