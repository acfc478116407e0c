#include "api/impact/configuration.h"

#include <algorithm>

#include "api/impact/hot_spots.h"
#include "api/session/session.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "passes/pass_choice.h"
#include "runtime/compare/difference.h"
#include "runtime/watch/profiler.h"

namespace planish {
namespace {

// A cluster's call and its copies of constants are not the model's nodes.
void CountGraph(const Module& module, Costs& costs) {
  std::set<std::string> clusters;
  for (const Node& node : module.main) {
    if (node.Is("_Cluster")) clusters.insert(node.attrs().Get<FunctionRef>("f").name);
  }
  costs.nodes = module.CountNodes() - std::ssize(clusters);
  std::set<const std::byte*> weights;
  std::set<const std::string*> origins;
  for (const Graph* graph : module.Graphs()) {
    for (const Node& node : *graph) {
      if (!node.Has(kConstant)) continue;
      const Tensor& value = *node.output()->constant();
      const bool is_new_origin = origins.insert(&node.origins().front().node_name()).second;
      if (weights.insert(value.raw()).second) {
        costs.constant_bytes += value.footprint();
      } else if (!clusters.empty() && !is_new_origin) {
        --costs.nodes;
      }
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> PassesUnder(const Recipe& recipe) {
  const OptimizerOptions& options = recipe.options.optimizer;
  ASSIGN_OR_RETURN(const PassList list, ChoosePasses(BuiltinPasses(options), options,
                                                     &recipe.passes, Purpose::kSession));
  std::vector<std::string> names;
  for (const absl::string_view name : list.Names()) {
    // An order may name a pass twice.
    if (list.Find(name)->RunsUnder(options) && std::ranges::count(names, name) == 0)
      names.emplace_back(name);
  }
  return names;
}

class Configuration::PassClock : public PassObserver {
 public:
  explicit PassClock(Configuration& owner) : owner_(owner) {}

  absl::Status BeforePass(absl::string_view /*pass*/, const Module& /*module*/) override {
    clock_ = {};
    return absl::OkStatus();
  }
  absl::Status AfterPass(absl::string_view pass, const Module& /*module*/, bool changed) override {
    owner_.costs_.optimize_ms += clock_.milliseconds();
    if (changed) owner_.log_.active_passes.emplace(pass);
    return absl::OkStatus();
  }
  void OnRefusal(absl::string_view pass, absl::string_view refusal) override {
    owner_.log_.refusals.emplace(pass, refusal);
  }

 private:
  Configuration& owner_;
  Stopwatch clock_;
};

class Configuration::CompilerClock : public ClusterCompiler {
 public:
  CompilerClock(Configuration& owner, std::unique_ptr<ClusterCompiler> compiler)
      : owner_(owner), compiler_(std::move(compiler)) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override {
    const Stopwatch clock;
    auto compiled = compiler_->Compile(program, options, pool);
    owner_.costs_.compile_ms += clock.milliseconds();
    return compiled;
  }

  Precision PrecisionFor(Precision precision) const override {
    return compiler_->PrecisionFor(precision);
  }

 private:
  Configuration& owner_;
  const std::unique_ptr<ClusterCompiler> compiler_;
};

absl::StatusOr<std::shared_ptr<Configuration>> Configuration::Make(const Workload& workload,
                                                                   const Recipe& recipe) {
  auto configuration = std::make_shared<Configuration>();
  Configuration& self = *configuration;
  self.feeds_ = workload.feeds;
  const int64_t bytes_before = LiveBufferBytes();
  TakePeakBufferBytes();
  // Weights that another session had packed would cost this one neither time nor memory.
  std::unique_ptr<ClusterCompiler> compiler = MakeIsolatedCompiler();
  if (compiler != nullptr) compiler = std::make_unique<CompilerClock>(self, std::move(compiler));
  ASSIGN_OR_RETURN(self.session_,
                   Session::Load(workload.model.Clone(), recipe.options, std::move(compiler),
                                 {recipe.passes, std::make_shared<PassClock>(self)}));
  ASSIGN_OR_RETURN(self.callable_, self.session_->MakeCallable(workload.selection));
  ASSIGN_OR_RETURN(self.planned_, self.callable_->Prepare(TypesOf(workload.feeds)));
  ASSIGN_OR_RETURN(self.first_outputs_, self.callable_->Run(workload.feeds));
  self.costs_.peak_bytes =
      workload.model.module.ConstantBytes() + TakePeakBufferBytes() - bytes_before;
  CountGraph(*self.planned_, self.costs_);
  return configuration;
}

absl::Status Configuration::Run(const RunOptions& options) {
  return callable_->Run(feeds_, options).status();
}

absl::StatusOr<double> Configuration::Sample(const RunOptions& options) {
  // Long enough for another session's threads to stop spinning.
  constexpr double kMilliseconds = 1;
  // A run this long warms the caches for itself.
  constexpr double kLongRunMicroseconds = 50'000;
  const auto time_runs = [&]() -> absl::StatusOr<double> {
    const Stopwatch clock;
    int64_t runs = 0;
    for (; runs == 0 || clock.milliseconds() < kMilliseconds; ++runs) RETURN_IF_ERROR(Run(options));
    return clock.milliseconds() * 1e3 / static_cast<double>(runs);
  };
  ASSIGN_OR_RETURN(const double cold, time_runs());
  return cold >= kLongRunMicroseconds ? cold : time_runs();
}

absl::StatusOr<Profile> Configuration::TakeProfile() {
  constexpr double kSeconds = 0.3;
  constexpr size_t kFewestRuns = 9;
  constexpr size_t kMostRuns = 101;
  std::vector<Profile> runs;
  const Stopwatch clock;
  while (runs.size() < (clock.seconds() < kSeconds ? kMostRuns : kFewestRuns)) {
    Profiler profiler;
    RETURN_IF_ERROR(Run({.observer = &profiler}));
    runs.push_back(profiler.Finish());
  }
  return TypicalProfile(runs);
}

std::vector<Tensor> SteadyOutputs(const Configuration& first, const Configuration& second) {
  std::vector<Tensor> outputs = first.first_outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!Compare(outputs[i], second.first_outputs()[i]).has_same_bits) outputs[i] = {};
  }
  return outputs;
}

}  // namespace planish
