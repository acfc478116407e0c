// How far `impact` can be trusted, and what watching a run costs.
//
// Usage: impact_benchmark MODEL INPUTS.npz FETCH

#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/impact/impact.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "formats/numpy/numpy.h"
#include "frontends/load_model.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/step_observer.h"

namespace planish {
namespace {

constexpr double kSecondsForCosts = 10;

// Each gains from the pass that it is named for, and from no other.
constexpr std::pair<const char*, const char*> kSinglePassGraphs[] = {
    {"cse", "%a = MatMul(%x, %x)  %b = MatMul(%x, %x)  %y = Mul(%a, %b)"},
    {"fold-constants",
     "%w = Const() {value = float32[256,256]{0.5}}  %v = MatMul(%w, %w)  %y = MatMul(%x, %v)"},
    {"simplify-transposes", R"(%p = Const() {value = int32[2]{1, 0}}
                               %t = Transpose(%x, %p)  %r = Relu(%t)  %y = Transpose(%r, %p))"},
};

absl::Status ShowCredit(const Timer& timer, int threads) {
  for (const auto& [pass, body] : kSinglePassGraphs) {
    const std::string text =
        absl::StrCat("graph() { %x = Placeholder() {dtype = float32, shape = shape[256,256]} ",
                     body, " return }");
    ASSIGN_OR_RETURN(Module module, ParseModule(text, BuiltinOps()));
    const Tensor x = Tensor::Of<float>({256, 256}, std::vector<float>(size_t{256} * 256, 1));
    ASSIGN_OR_RETURN(const Impact impact,
                     MeasureImpact({{std::move(module)}, {{"x"}, {"y"}}, {x}},
                                   {{.optimizer = {}, .threads = threads}}, timer));
    std::vector<std::string> credited;
    for (const ImpactRow& row : impact.added) {
      if (!row.latency || row.latency->verdict() != Verdict::kFaster) continue;
      credited.push_back(
          absl::StrFormat("`%s`, %+.0f%%", row.name, 100 * (row.latency->ratio - 1)));
    }
    std::cout << absl::StrFormat("| Credited on a graph built for `%s` | %d | %s |\n", pass,
                                 threads, absl::StrJoin(credited, "; "));
  }
  return absl::OkStatus();
}

absl::Status ShowFalseAlarms(const Workload& workload, const Timer& timer, int threads) {
  constexpr int kTrials = 20;
  int same = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    ASSIGN_OR_RETURN(const auto first, Configuration::Make(workload, {{.threads = threads}}));
    ASSIGN_OR_RETURN(const auto second, Configuration::Make(workload, {{.threads = threads}}));
    ASSIGN_OR_RETURN(const Comparison comparison, timer(*first, *second));
    same += comparison.verdict() == Verdict::kNoDifference ? 1 : 0;
  }
  std::cout << absl::StrFormat("| Two equal sessions show no difference | %d | %d of %d |\n",
                               threads, same, kTrials);
  return absl::OkStatus();
}

// No build lacks the hooks, so a run with them off is set against one whose hooks call an observer
// that does nothing, which costs more.
class IdleObserver : public StepObserver {
  absl::Status ObserveStep(const ObservedStep& /*step*/, const KernelArgs& args,
                           RunKernel run) override {
    return run(args);
  }
};

absl::Status ShowCosts(const Workload& workload, int threads) {
  ASSIGN_OR_RETURN(const auto configuration, Configuration::Make(workload, {{.threads = threads}}));
  IdleObserver idle;
  Trace trace;
  const std::pair<const char*, RunOptions> ways[] = {
      {"hooks that do nothing", {.observer = &idle}},
      {"`SOFTWARE_TRACE`", {.trace_level = TraceLevel::kSoftware, .trace = &trace}},
      {"`FULL_TRACE`", {.trace_level = TraceLevel::kFull, .trace = &trace}}};
  for (const auto& [name, options] : ways) {
    const Stopwatch clock;
    ASSIGN_OR_RETURN(
        const Comparison cost,
        CompareTimes([&] { return configuration->Sample(); },
                     [&] { return configuration->Sample(options); },
                     [&](const Comparison&) { return clock.seconds() >= kSecondsForCosts; }));
    std::cout << absl::StrFormat("| Cost of %s | %d | %+.2f%% (%+.2f%% to %+.2f%%) |\n", name,
                                 threads, 100 * (cost.ratio - 1), 100 * (cost.low - 1),
                                 100 * (cost.high - 1));
  }
  return absl::OkStatus();
}

absl::Status Main(absl::Span<char* const> arguments) {
  if (arguments.size() != 3)
    return InvalidArgument("Usage: impact_benchmark MODEL INPUTS.npz FETCH");
  ASSIGN_OR_RETURN(LoadedModel loaded, LoadModel(arguments[0], BuiltinOps()));
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> inputs, ReadNumpy(arguments[1]));
  Workload workload{std::move(loaded.model), {.fetches = {arguments[2]}}};
  for (const auto& [name, value] : inputs) {
    workload.selection.feeds.push_back(name);
    workload.feeds.push_back(value);
  }
  ASSIGN_OR_RETURN(const Timer timer, TimeForAtMost(kDefaultImpactSeconds));
  std::cout << "| Question | Threads | Result |\n| --- | ---: | --- |\n";
  for (const int threads : {1, 2}) {
    RETURN_IF_ERROR(ShowCredit(timer, threads));
    RETURN_IF_ERROR(ShowFalseAlarms(workload, timer, threads));
    RETURN_IF_ERROR(ShowCosts(workload, threads));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace planish

int main(int argc, char** argv) {
  const absl::Status status = planish::Main(absl::MakeSpan(argv, argc).subspan(1));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
