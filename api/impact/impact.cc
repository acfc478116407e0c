#include "api/impact/impact.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/option_names.h"
#include "core/status.h"
#include "offline/output_error.h"
#include "passes/control/inline_functions.h"
#include "passes/pass_list.h"
#include "runtime/compare/difference.h"

namespace planish {
namespace {

using ConfigurationPtr = std::shared_ptr<Configuration>;

constexpr JitLevel kJitLevels[] = {JitLevel::kOff, JitLevel::kOn1, JitLevel::kOn2};
constexpr Precision kNarrowPrecisions[] = {Precision::kInt16, Precision::kBFloat16,
                                           Precision::kInt8};

std::vector<std::string> PassesUnder(const OptimizerOptions& options) {
  const PassList list = BuiltinPasses(options);
  std::vector<std::string> names;
  for (const auto* phase : {&list.opening, &list.simplifying, &list.specializing, &list.lowering}) {
    for (const Pass& pass : *phase) {
      if (pass.RunsUnder(options)) names.emplace_back(pass.name);
    }
  }
  return names;
}

// Holds at most three sessions at once, since each may have its own copy of the weights.
class Study {
 public:
  Study(const Workload& workload, SessionOptions options, double seconds, Progress progress)
      : workload_(workload),
        options_(std::move(options)),
        passes_(PassesUnder(options_.optimizer)),
        seconds_(seconds),
        progress_(std::move(progress)) {}

  absl::StatusOr<Impact> Run() && {
    RETURN_IF_ERROR(FindReference());
    RETURN_IF_ERROR(AddInTurn());
    RETURN_IF_ERROR(LeaveEachOut());
    RETURN_IF_ERROR(TryJitLevels());
    RETURN_IF_ERROR(TryPrecisions());
    RETURN_IF_ERROR(Recommend());
    return std::move(impact_);
  }

 private:
  absl::Status FindReference() {
    ASSIGN_OR_RETURN(const ConfigurationPtr first, Make("as written", AsWritten(options_)));
    ASSIGN_OR_RETURN(const ConfigurationPtr second, Make("as written", AsWritten(options_)));
    reference_ = first->first_outputs();
    for (size_t i = 0; i < reference_.size(); ++i) {
      if (!Compare(reference_[i], second->first_outputs()[i]).has_same_bits) reference_[i] = {};
    }
    impact_.threads = first->session().threads();
    return absl::OkStatus();
  }

  absl::Status AddInTurn() {
    ASSIGN_OR_RETURN(ConfigurationPtr previous, Make("as written", AsWritten(options_)));
    impact_.added.push_back(Describe("as written", *previous));
    for (size_t i = 0; i < passes_.size(); ++i) {
      const std::string& pass = passes_[i];
      ASSIGN_OR_RETURN(ConfigurationPtr next,
                       Make("adding " + pass, Without(absl::MakeSpan(passes_).subspan(i + 1))));
      ImpactRow& row = impact_.added.emplace_back(Describe(pass, *next));
      if (!next->log().active_passes.contains(pass)) continue;
      ASSIGN_OR_RETURN(row.latency, Time(*previous, *next));
      previous = std::move(next);
    }
    return absl::OkStatus();
  }

  absl::Status LeaveEachOut() {
    ASSIGN_OR_RETURN(const ConfigurationPtr whole, Make("all passes", options_));
    impact_.log = whole->log();
    impact_.left_out.push_back(Describe("all passes", *whole));
    for (const std::string& pass : passes_) {
      if (!impact_.log.active_passes.contains(pass)) {
        impact_.left_out.emplace_back(ImpactRow(impact_.left_out[0])).name = pass;
        ++steps_done_;
        continue;
      }
      ASSIGN_OR_RETURN(const ConfigurationPtr part, Make("leaving out " + pass, Without({pass})));
      ImpactRow& row = impact_.left_out.emplace_back(Describe(pass, *part));
      ASSIGN_OR_RETURN(row.latency, Time(*whole, *part));
    }
    return absl::OkStatus();
  }

  // A higher level costs more to compile, so it must beat the best below it.
  absl::Status TryJitLevels() {
    ConfigurationPtr previous;
    ConfigurationPtr best;
    for (const JitLevel level : kJitLevels) {
      SessionOptions options = options_;
      options.optimizer.global_jit_level = level;
      const std::string name(NameOf(level));
      ASSIGN_OR_RETURN(ConfigurationPtr next, Make("JIT level " + name, options));
      ImpactRow& row = impact_.jit_levels.emplace_back(Describe(name, *next));
      if (previous != nullptr) {
        ASSIGN_OR_RETURN(row.latency, Time(*previous, *next));
      }
      std::optional<Comparison> against_best = row.latency;
      if (best != previous) {
        ASSIGN_OR_RETURN(against_best, Time(*best, *next));
      }
      if (!against_best || against_best->verdict == Verdict::kFaster) {
        best = next;
        impact_.best.options = options.optimizer;
      }
      previous = std::move(next);
    }
    return absl::OkStatus();
  }

  absl::Status TryPrecisions() {
    SessionOptions options = options_;
    if (options.optimizer.strict_math || options.optimizer.jit_level() == JitLevel::kOff) {
      steps_done_ += 1 + std::ssize(kNarrowPrecisions);
      return absl::OkStatus();
    }
    options.optimizer.precision = Precision::kFloat32;
    ASSIGN_OR_RETURN(const ConfigurationPtr exact, Make("float32", options));
    const std::vector<Tensor> expected = SteadyOutputs(*exact);
    for (const Precision precision : kNarrowPrecisions) {
      options.optimizer.precision = precision;
      ASSIGN_OR_RETURN(const ConfigurationPtr narrow,
                       Make(std::string(PrecisionName(precision)), options));
      const std::vector<Tensor> actual = SteadyOutputs(*narrow);
      if (actual == expected) continue;
      ASSIGN_OR_RETURN(const Comparison latency, Time(*exact, *narrow));
      impact_.precisions.push_back(
          {precision, MeasureError({expected}, {actual}, 1).overall, latency});
    }
    return absl::OkStatus();
  }

  // Those that are not random.
  std::vector<Tensor> SteadyOutputs(const Configuration& configuration) const {
    std::vector<Tensor> outputs;
    for (size_t i = 0; i < reference_.size(); ++i) {
      if (reference_[i].has_value()) outputs.push_back(configuration.first_outputs()[i]);
    }
    return outputs;
  }

  absl::Status Recommend() {
    Recommendation& best = impact_.best;
    SessionOptions options = options_;
    options.optimizer = best.options;
    ASSIGN_OR_RETURN(ConfigurationPtr chosen, Make("the best options", options));
    // One at a time, and measured again: among so many comparisons, one may win by chance.
    for (const ImpactRow& row : impact_.left_out) {
      if (!row.latency || row.latency->verdict != Verdict::kFaster) continue;
      options.optimizer.disabled_passes.push_back(row.name);
      ASSIGN_OR_RETURN(ConfigurationPtr without, Make("the best options", options));
      ASSIGN_OR_RETURN(const Comparison again, Time(*chosen, *without));
      if (again.verdict != Verdict::kFaster) {
        options.optimizer.disabled_passes.pop_back();
        continue;
      }
      chosen = std::move(without);
      best.passes_to_disable.push_back(row.name);
    }
    if (std::erase(best.passes_to_disable, kInlineFunctionsPass) > 0) {
      best.options.do_function_inlining = false;
    }

    ASSIGN_OR_RETURN(const ConfigurationPtr plain, Make("as written", AsWritten(options_)));
    ASSIGN_OR_RETURN(best.latency, Time(*plain, *chosen));
    const auto prepare_ms = [](const Costs& costs) { return costs.optimize_ms + costs.compile_ms; };
    best.extra_prepare_ms = std::max(prepare_ms(chosen->costs()) - prepare_ms(plain->costs()), 0.0);
    if (best.latency.verdict == Verdict::kFaster) {
      const double saved_us = best.latency.before_us * (1 - best.latency.ratio);
      best.payback_runs = std::llround(std::ceil(best.extra_prepare_ms * 1e3 / saved_us));
    } else if (best.latency.verdict == Verdict::kSlower) {
      best = {.options = {.opt_level = OptLevel::kL0, .global_jit_level = JitLevel::kOff},
              .latency = {best.latency.before_us, best.latency.before_us}};
    }
    return absl::OkStatus();
  }

  SessionOptions Without(absl::Span<const std::string> passes) const {
    SessionOptions options = options_;
    std::ranges::copy(passes, std::back_inserter(options.optimizer.disabled_passes));
    return options;
  }

  absl::StatusOr<ConfigurationPtr> Make(const std::string& what, const SessionOptions& options) {
    constexpr size_t kOtherSteps = 7 + std::size(kJitLevels) + std::size(kNarrowPrecisions);
    const double share = steps_done_++ / static_cast<double>(2 * passes_.size() + kOtherSteps);
    if (progress_) progress_(what, std::min(share, 1.0));
    absl::StatusOr<ConfigurationPtr> configuration = Configuration::Make(workload_, options);
    // An error of the graph as written is the model's own.
    if (!configuration.ok() && !impact_.added.empty())
      return WithContext(configuration.status(), what);
    return configuration;
  }

  ImpactRow Describe(std::string name, const Configuration& configuration) const {
    ImpactRow row{std::move(name), configuration.costs()};
    for (size_t i = 0; i < reference_.size(); ++i) {
      if (!reference_[i].has_value()) continue;
      row.output_change = std::max(
          row.output_change, Compare(reference_[i], configuration.first_outputs()[i]).relative);
    }
    return row;
  }

  absl::StatusOr<Comparison> Time(Configuration& before, Configuration& after) const {
    return CompareTimes([&] { return before.Sample(); }, [&] { return after.Sample(); }, seconds_);
  }

  const Workload& workload_;
  const SessionOptions options_;
  const std::vector<std::string> passes_;
  const double seconds_;
  const Progress progress_;
  int steps_done_ = 0;
  // No tensor for an output that is random.
  std::vector<Tensor> reference_;
  Impact impact_;
};

}  // namespace

absl::StatusOr<Impact> MeasureImpact(const Workload& workload, const SessionOptions& options,
                                     double seconds, const Progress& progress) {
  return Study(workload, options, seconds, progress).Run();
}

}  // namespace planish
