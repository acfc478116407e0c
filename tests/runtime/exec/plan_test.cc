#include "runtime/exec/plan.h"

#include <algorithm>
#include <random>

#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/arena_layout.h"
#include "runtime/exec/graph_runner.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

TEST(ArenaLayoutTest, BuffersAliveTogetherNeverOverlap) {
  std::mt19937 random(1);
  std::vector<BufferLifetime> buffers(300);
  int64_t total = 0;
  for (BufferLifetime& buffer : buffers) {
    buffer.bytes = random() % 5000;
    buffer.first_step = static_cast<int>(random() % 100);
    buffer.last_step = buffer.first_step + static_cast<int>(random() % 10);
    total += buffer.bytes;
  }
  const ArenaLayout layout = LayOutArena(buffers);
  EXPECT_LT(layout.bytes, total / 5);
  for (size_t i = 0; i < buffers.size(); ++i) {
    EXPECT_EQ(layout.offsets[i] % kBufferAlignment, 0);
    EXPECT_LE(layout.offsets[i] + buffers[i].bytes, layout.bytes);
    for (size_t j = 0; j < i; ++j) {
      if (buffers[i].last_step < buffers[j].first_step ||
          buffers[j].last_step < buffers[i].first_step)
        continue;
      ASSERT_GE(
          std::max(layout.offsets[i], layout.offsets[j]),
          std::min(layout.offsets[i] + buffers[i].bytes, layout.offsets[j] + buffers[j].bytes));
    }
  }
}

class PlanTest : public testing::Test {
 protected:
  Plan PlanOf(const char* text) {
    module_ = ParseModule(text, BuiltinOps()).value();
    ModuleRunner callees(module_);
    return MakePlan(module_.main, callees,
                    [](const Node&) { return Internal("no cluster expected"); })
        .value();
  }

  Module module_{BuiltinOps()};
};

TEST_F(PlanTest, ChainNeedsTwoBuffers) {
  const Plan plan = PlanOf(R"(graph(%x: float32[1024]) {
    %a = Neg(%x)  %b = Abs(%a)  %c = Neg(%b)  %d = Abs(%c)  %e = Neg(%d)
    return %e
  })");
  EXPECT_EQ(plan.arena_bytes, 2 * 4096);
}

TEST_F(PlanTest, ViewTakesNoStepAndKeepsItsSourceAlive) {
  const Plan plan = PlanOf(R"(graph(%x: float32[1024]) {
    %a = Neg(%x)  %view = Identity(%a)  %b = Abs(%a)  %c = Neg(%b)  %d = AddV2(%view, %c)
    return %d
  })");
  EXPECT_EQ(plan.steps.size(), 4);
  EXPECT_EQ(plan.arena_bytes, 3 * 4096);
}

TEST_F(PlanTest, OnlyDataDependentShapesAreLeftForRunTime) {
  const Plan plan = PlanOf(R"(graph(%x: float32[6], %shape: int32[2]) {
    %a = Neg(%x)  %b = Reshape(%a, %shape)  %c = Abs(%b)
    return %c
  })");
  using Kind = Plan::Step::Kind;
  ASSERT_EQ(plan.steps.size(), 3);
  EXPECT_EQ(plan.steps[0].kind, Kind::kKernel);
  EXPECT_EQ(plan.steps[1].kind, Kind::kDynamic);
  EXPECT_EQ(plan.steps[2].kind, Kind::kDynamic);
}

}  // namespace
}  // namespace planish
