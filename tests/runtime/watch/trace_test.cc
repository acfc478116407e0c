#include <linux/perf_event.h>

#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/graph_runner.h"
#include "runtime/session.h"
#include "runtime/watch/tracer.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kSide = 64;
constexpr char kLayer[] = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[64,64]}
  %layer = PartitionedCall(%x) {Tout = [float32], f = @f}
  %y = Where(%layer)
  return
}
func @f(%a: float32[*]) { %product = MatMul(%a, %a)  return %product })";

Tensor Ones() { return Tensor::Of<float>({kSide, kSide}, std::vector<float>(kSide * kSide, 1)); }

Trace TraceOf(TraceLevel level, const OptimizerOptions& options = OptimizerOptions::Best()) {
  Session session(ParseModule(kLayer, BuiltinOps()).value(), {options, 2}, MakeJitCompiler());
  Trace trace;
  EXPECT_OK(session.MakeCallable({{"x"}, {"y"}}).value()->Run({Ones()}, {level, &trace}));
  return trace;
}

// The one that does the most work.
TraceEvent EventOf(const Trace& trace, const std::string& op) {
  std::optional<TraceEvent> found;
  for (const TraceEvent& event : trace.events) {
    if (event.site->op == op && (!found || event.site->flops > found->site->flops)) found = event;
  }
  return found.value();
}

TEST(TraceTest, NoTraceRecordsNothing) { EXPECT_TRUE(TraceOf(TraceLevel::kNone).events.empty()); }

TEST(TraceTest, SoftwareTraceHasTimesShapesAndBytes) {
  const Trace trace = TraceOf(TraceLevel::kSoftware, {.opt_level = OptLevel::kL0});
  const TraceEvent call = EventOf(trace, "PartitionedCall");
  const TraceEvent product = EventOf(trace, "MatMul");
  EXPECT_LE(call.start_ns, product.start_ns);
  EXPECT_LT(product.start_ns, product.end_ns);
  EXPECT_LE(product.end_ns, call.end_ns);
  EXPECT_EQ(product.depth, 1);
  EXPECT_EQ(product.site->flops, 2 * kSide * kSide * kSide);
  EXPECT_EQ(product.site->bytes, 3 * Ones().byte_size());
  EXPECT_THAT(EventOf(trace, "Where").site->output_types,
              ElementsAre(TensorType{DType::kInt64, {kSide * kSide, 2}}));
  EXPECT_TRUE(trace.counters.empty());
}

TEST(TraceTest, CompiledCodeHasTheNameOfTheUsersNode) {
  const TraceEvent product = EventOf(TraceOf(TraceLevel::kSoftware), "MatMul");
  EXPECT_EQ(product.site->kind, TraceSite::Kind::kCompiled);
  EXPECT_EQ(product.site->name, "layer/product");
}

TEST(TraceTest, HardwareTraceCountsOrSaysWhyNot) {
  const Trace trace = TraceOf(TraceLevel::kHardware);
  if (trace.notes.empty()) {
    EXPECT_THAT(trace.counters, ElementsAre("cycles", "instructions", "cache_misses"));
  } else {
    EXPECT_THAT(trace.counters, ElementsAre("cpu_time_ns", "page_faults"));
  }
  EXPECT_GT(EventOf(trace, "MatMul").counts[0], 0);
  EXPECT_THAT(SerializeChromeTrace(trace), testing::Not(HasSubstr("float32[64,64]")));
}

TEST(TraceTest, FullTraceHasBoth) {
  const Trace trace = TraceOf(TraceLevel::kFull);
  EXPECT_THAT(SerializeChromeTrace(trace),
              testing::AllOf(HasSubstr("float32[64,64]"), HasSubstr(trace.counters.at(0))));
}

Trace TraceCounting(const PerfEvent& event) {
  const Module module =
      ParseModule("graph(%x: float32[64,64]) { %y = MatMul(%x, %x)  return %y }", BuiltinOps())
          .value();
  Tracer tracer(TraceLevel::kHardware, absl::MakeSpan(&event, 1));
  ThreadPool pool(1);
  const Tensor x = Ones();
  Tensor y;
  EXPECT_OK(ModuleRunner(module).main().Call({&x}, {&y}, {.pool = pool, .observer = &tracer}));
  return std::move(tracer).Finish();
}

TEST(TraceTest, ARefusedEventIsNamed) {
  const Trace trace = TraceCounting({"unicorns", PERF_TYPE_SOFTWARE, 1 << 20});
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("refuses to count unicorns")));
  EXPECT_THAT(trace.counters, ElementsAre("cpu_time_ns", "page_faults"));
  EXPECT_GT(EventOf(trace, "MatMul").counts[0], 0);
}

// A virtual machine without hardware counters still has this one, unless it forbids the call.
TEST(TraceTest, AGrantedEventIsRead) {
  const Trace trace = TraceCounting({"task_clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK});
  EXPECT_EQ(trace.counters.at(0), trace.notes.empty() ? "task_clock" : "cpu_time_ns");
  EXPECT_GT(EventOf(trace, "MatMul").counts[0], 0);
}

}  // namespace
}  // namespace planish
