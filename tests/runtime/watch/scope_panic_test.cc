#include "runtime/watch/scope_panic.h"

#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/graph_runner.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// Runs a graph with its plan, after `spoil` has changed that.
absl::Status RunSpoiled(absl::FunctionRef<void(Plan&)> spoil) {
  const Module module = ParseModule(R"(graph(%x: float32[4]) {
    %a = Neg(%x)  %b = Abs(%x)  %y = Mul(%a, %b)
    return %y
  })",
                                    BuiltinOps())
                            .value();
  ModuleRunner callees(module);
  ASSIGN_OR_RETURN(Plan plan,
                   MakePlan(module.main, callees, [](const Node&) { return Internal("none"); }));
  spoil(plan);
  ScopePanic panic;
  ThreadPool pool(1);
  Tensor y;
  return Executor(std::move(plan), callees)
      .Run([](int, Tensor& x) { x = Tensor::Vector<float>({1, 2, 3, 4}); }, {&y},
           {.pool = pool, .observer = &panic});
}

Plan::Slot& OutputOf(Plan& plan, int step) { return plan.slots[plan.steps[step].outputs[0]]; }

TEST(ScopePanicTest, ARightPlanPasses) {
  EXPECT_OK(RunSpoiled([](Plan&) {}));
}

TEST(ScopePanicTest, CatchesMemoryThatIsReusedTooEarly) {
  EXPECT_ERROR(RunSpoiled([](Plan& plan) {
                 OutputOf(plan, 1).arena_offset = OutputOf(plan, 0).arena_offset;
               }),
               "input 0, from 'a', is read outside its planned lifetime: node 'b' has been given "
               "its memory");
}

TEST(ScopePanicTest, CatchesATensorThatIsFreedTooEarly) {
  EXPECT_ERROR(RunSpoiled([](Plan& plan) { plan.steps[0].release = plan.steps[0].inputs; }),
               "it has been freed");
}

TEST(ScopePanicTest, CatchesAReadBeforeTheWrite) {
  EXPECT_ERROR(RunSpoiled([](Plan& plan) { plan.steps.erase(plan.steps.begin()); }),
               "its memory does not hold it");
}

TEST(ScopePanicTest, CatchesAKernelThatOverruns) {
  const auto overrun = [](const KernelArgs& args) {
    std::fill_n(args.output().mutable_data<float>(), args.output().size() + 1, 0);
    return absl::OkStatus();
  };
  OpTable ops;
  AddBuiltinOps(ops);
  ops.Add({.signature = "Overrun(x: T) -> (y: T)",
           .shape =
               [](OpContext& op) {
                 op.set_output_shape(0, op.input_shape(0));
                 return absl::OkStatus();
               },
           .kernel = [&](const KernelSetup&) { return Kernel{overrun}; }});
  Session session(
      ParseModule("graph() { %x = Placeholder() {dtype = float32}  %y = Overrun(%x)  return }",
                  ops.registry())
          .value(),
      {.profiling = kScopePanic}, nullptr);
  EXPECT_ERROR(session.Run({{"x", Tensor::Vector<float>({1, 2})}}, {"y"}),
               "'y' (Overrun): SCOPE_PANIC: output 0 is written outside its 8 bytes");
}

TEST(ScopePanicTest, CatchesTheSameInsideACluster) {
  std::vector<std::byte> memory(1024);
  const absl::Span<const std::byte> place(memory.data(), 64);
  const auto site = std::make_shared<const TraceSite>(TraceSite{.origins = {Origin("part")}});
  const Module module = ParseModule("graph() { %n = NoOp()  return }", BuiltinOps()).value();
  const Plan plan;
  const Plan::Step step{.node = module.main.Operations()[0]};
  ThreadPool pool(1);
  const auto run_parts = [&](const std::vector<ScratchUse>& uses, size_t bytes_written) {
    ScopePanic panic;
    std::shared_ptr<const TraceSite> unused;
    return panic.ObserveStep({plan, step, 0, unused}, {{}, {}, nullptr, {pool}}, [&](auto&) {
      for (const ScratchUse& use : uses) {
        panic.ObservePart({{}, site, true, {use}},
                          [&] { std::fill_n(memory.begin(), bytes_written, std::byte{1}); });
      }
      return absl::OkStatus();
    });
  };
  EXPECT_OK(run_parts({{0, place, true}, {0, place, false}}, 64));
  EXPECT_ERROR(run_parts({{0, place, true}, {1, place, true}, {0, place, false}}, 64),
               "read outside its planned lifetime");
  EXPECT_ERROR(run_parts({{0, place, true}}, 65), "written outside its bounds");
}

}  // namespace
}  // namespace planish
