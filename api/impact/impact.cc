#include "api/impact/impact.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/option_names.h"
#include "core/status.h"
#include "offline/output_error.h"
#include "passes/cluster/cluster.h"
#include "passes/control/inline_functions.h"
#include "runtime/compare/difference.h"

namespace planish {
namespace {

constexpr JitLevel kJitLevels[] = {JitLevel::kOff, JitLevel::kOn1, JitLevel::kOn2};
constexpr Precision kNarrowPrecisions[] = {Precision::kInt16, Precision::kBFloat16,
                                           Precision::kInt8};

Recipe With(const Change& change, Recipe recipe) {
  change.apply(recipe);
  return recipe;
}

// The same comparison with its sides exchanged.
Comparison Reversed(const Comparison& comparison) {
  return {comparison.before_us(), 1 / comparison.ratio, 1 / comparison.high, 1 / comparison.low,
          comparison.pairs};
}

double PrepareMs(const Costs& costs) { return costs.optimize_ms + costs.compile_ms; }

// Holds at most three sessions at once, since each may have its own copy of the weights.
class Study {
 public:
  Study(const Workload& workload, const Recipe& recipe, const Timer& timer,
        const Progress& progress)
      : workload_(workload), recipe_(recipe), time_(timer), progress_(progress) {}

  absl::StatusOr<Impact> Run() && {
    ASSIGN_OR_RETURN(passes_, PassesUnder(recipe_));
    RETURN_IF_ERROR(FindReference());
    RETURN_IF_ERROR(AddInTurn());
    RETURN_IF_ERROR(MeasureWhole());
    RETURN_IF_ERROR(LeaveEachOut());
    RETURN_IF_ERROR(TryJitLevels());
    RETURN_IF_ERROR(TryPrecisions());
    RETURN_IF_ERROR(TryDefaultPasses());
    if (const std::optional<Change> change = RaiseFoldCap(impact_.log))
      RETURN_IF_ERROR(Try(*change));
    whole_ = nullptr;
    RETURN_IF_ERROR(Recommend());
    return std::move(impact_);
  }

 private:
  absl::Status FindReference() {
    ASSIGN_OR_RETURN(const ConfigurationPtr first, MakePlain());
    ASSIGN_OR_RETURN(plain_, MakePlain());
    reference_ = SteadyOutputs(*first, *plain_);
    impact_.added.push_back(Describe("as written", *plain_));
    return absl::OkStatus();
  }

  absl::Status AddInTurn() {
    ConfigurationPtr previous = plain_;
    for (size_t i = 0; i < passes_.size(); ++i) {
      const std::string& pass = passes_[i];
      Recipe so_far = recipe_;
      for (size_t later = i + 1; later < passes_.size(); ++later)
        DisablePass(passes_[later]).apply(so_far);
      ASSIGN_OR_RETURN(ConfigurationPtr next, Make("adding " + pass, so_far));
      ImpactRow& row = impact_.added.emplace_back(Describe(pass, *next));
      if (!next->log().active_passes.contains(pass)) continue;
      ASSIGN_OR_RETURN(row.latency, time_(*previous, *next));
      previous = std::move(next);
    }
    return absl::OkStatus();
  }

  absl::Status MeasureWhole() {
    ASSIGN_OR_RETURN(whole_, Make("all passes", recipe_));
    impact_.inputs = workload_.inputs;
    impact_.options = recipe_.options.optimizer;
    ASSIGN_OR_RETURN(const std::vector<std::string> default_passes, PassesUnder({}));
    impact_.are_defaults = passes_ == default_passes &&
                           impact_.options.jit_level() == OptimizerOptions::Best().jit_level() &&
                           impact_.options.precision == Precision::kFloat32;
    impact_.threads = whole_->threads();
    impact_.log = whole_->log();
    impact_.left_out.push_back(Describe("all passes", *whole_));
    ASSIGN_OR_RETURN(impact_.overall, time_(*plain_, *whole_));
    plain_ = nullptr;
    ASSIGN_OR_RETURN(impact_.profile, whole_->TakeProfile());
    if (!passes_.empty()) trials_.push_back({RunAsWritten(), Reversed(impact_.overall)});
    return absl::OkStatus();
  }

  absl::Status LeaveEachOut() {
    for (const std::string& pass : passes_) {
      if (!impact_.log.active_passes.contains(pass)) {
        impact_.left_out.emplace_back(ImpactRow(impact_.left_out[0])).name = pass;
        ++steps_done_;
        continue;
      }
      const Change change = DisablePass(pass);
      ASSIGN_OR_RETURN(const ConfigurationPtr part,
                       Make("leaving out " + pass, With(change, recipe_)));
      ImpactRow& row = impact_.left_out.emplace_back(Describe(pass, *part));
      ASSIGN_OR_RETURN(row.latency, time_(*whole_, *part));
      // The trial of JIT level OFF asks the same, and one answer should have one spelling.
      if (pass != kClusterPass) trials_.push_back({change, *row.latency});
    }
    return absl::OkStatus();
  }

  absl::Status TryJitLevels() {
    const JitLevel given = impact_.options.jit_level();
    ConfigurationPtr previous;
    for (const JitLevel level : kJitLevels) {
      const std::string name(NameOf(level));
      ConfigurationPtr next = whole_;
      if (level != given) {
        const Change change = SetJitLevel(given, level);
        ASSIGN_OR_RETURN(next, Make("JIT level " + name, With(change, recipe_)));
        ASSIGN_OR_RETURN(const Comparison latency, time_(*whole_, *next));
        trials_.push_back({change, latency});
      }
      ImpactRow& row = impact_.jit_levels.emplace_back(Describe(name, *next));
      if (previous == whole_) {
        row.latency = trials_.back().latency;
      } else if (previous != nullptr && next == whole_) {
        row.latency = Reversed(trials_.back().latency);
      } else if (previous != nullptr) {
        ASSIGN_OR_RETURN(row.latency, time_(*previous, *next));
      }
      previous = std::move(next);
    }
    return absl::OkStatus();
  }

  absl::Status TryPrecisions() {
    if (impact_.options.strict_math || impact_.options.jit_level() == JitLevel::kOff) {
      steps_done_ += std::ssize(kNarrowPrecisions);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const ConfigurationPtr exact, MakeIn(Precision::kFloat32));
    const std::vector<Tensor> expected = WithoutRandom(exact->first_outputs());
    for (const Precision precision : kNarrowPrecisions) {
      ASSIGN_OR_RETURN(const ConfigurationPtr narrow, MakeIn(precision));
      const std::vector<Tensor> actual = WithoutRandom(narrow->first_outputs());
      if (actual == expected) continue;
      ASSIGN_OR_RETURN(const Comparison latency, time_(*exact, *narrow));
      impact_.precisions.push_back(
          {precision, MeasureError({expected}, {actual}, 1).overall, latency});
    }
    return absl::OkStatus();
  }

  absl::Status TryDefaultPasses() {
    const Change change = RunDefaultPasses();
    ASSIGN_OR_RETURN(const std::vector<std::string> defaults, PassesUnder(With(change, recipe_)));
    return defaults == passes_ ? absl::OkStatus() : Try(change);
  }

  absl::Status Try(const Change& change) {
    ASSIGN_OR_RETURN(const ConfigurationPtr changed, Make("other options", With(change, recipe_)));
    ASSIGN_OR_RETURN(const Comparison latency, time_(*whole_, *changed));
    trials_.push_back({change, latency});
    return absl::OkStatus();
  }

  // A change that paid is measured again in new sessions, on top of the larger ones: among so many
  // trials one may win by where its memory lay, and two may save the same time.
  absl::Status Recommend() {
    Recommendation& best = impact_.best;
    best.tried = static_cast<int>(trials_.size());
    std::ranges::stable_sort(trials_, {}, [](const Trial& trial) { return trial.latency.ratio; });
    Recipe recipe = recipe_;
    ConfigurationPtr chosen;
    for (const auto& [change, first] : trials_) {
      if (!first.Pays()) {
        best.undecided += first.MayPay() ? 1 : 0;
        continue;
      }
      if (chosen == nullptr) {
        ASSIGN_OR_RETURN(chosen, Make("the best options", recipe));
      }
      ASSIGN_OR_RETURN(ConfigurationPtr changed, Make("the best options", With(change, recipe)));
      ASSIGN_OR_RETURN(const Comparison again, time_(*chosen, *changed));
      if (!again.Pays()) {
        ++best.undecided;
        continue;
      }
      best.changes.push_back({change, again});
      change.apply(recipe);
      chosen = std::move(changed);
      // No pass is left to change.
      if (change.option == RunAsWritten().option) break;
    }
    best.options = recipe.options.optimizer;
    for (const auto& [change, latency] : best.changes) {
      if (change.option != "disable_passes") continue;
      if (change.value == kInlineFunctionsPass) {
        best.options.do_function_inlining = false;
      } else {
        best.passes_to_disable.push_back(change.value);
      }
    }
    return FindPayback(best.changes.empty() ? nullptr : chosen.get());
  }

  // `changed` is null if the given options are the best.
  absl::Status FindPayback(Configuration* changed) {
    Recommendation& best = impact_.best;
    best.latency = impact_.overall;
    if (changed != nullptr) {
      ASSIGN_OR_RETURN(const ConfigurationPtr plain, MakePlain());
      ASSIGN_OR_RETURN(best.latency, time_(*plain, *changed));
      best.latency.after_us = impact_.overall.before_us() * best.latency.ratio;
    }
    const Costs& costs = changed != nullptr ? changed->costs() : impact_.left_out[0].costs;
    best.extra_prepare_ms = std::max(PrepareMs(costs) - PrepareMs(impact_.added[0].costs), 0.0);
    if (best.latency.verdict() == Verdict::kFaster) {
      const double saved_us = best.latency.before_us() - best.latency.after_us;
      best.payback_runs = std::llround(std::ceil(best.extra_prepare_ms * 1e3 / saved_us));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ConfigurationPtr> MakePlain() {
    return Make("as written", With(RunAsWritten(), recipe_));
  }

  absl::StatusOr<ConfigurationPtr> MakeIn(Precision precision) {
    if (precision == impact_.options.precision) return whole_;
    Recipe recipe = recipe_;
    recipe.options.optimizer.precision = precision;
    return Make(std::string(PrecisionName(precision)), recipe);
  }

  absl::StatusOr<ConfigurationPtr> Make(const std::string& what, const Recipe& recipe) {
    constexpr size_t kOtherSteps = 2 + std::size(kJitLevels) + std::size(kNarrowPrecisions);
    const double share = steps_done_++ / static_cast<double>(2 * passes_.size() + kOtherSteps);
    if (progress_) progress_(what, std::min(share, 1.0));
    absl::StatusOr<ConfigurationPtr> configuration = Configuration::Make(workload_, recipe);
    // An error of the graph as written is the model's own.
    if (!configuration.ok() && !impact_.added.empty())
      return WithContext(configuration.status(), what);
    return configuration;
  }

  std::vector<Tensor> WithoutRandom(const std::vector<Tensor>& outputs) const {
    std::vector<Tensor> steady;
    for (size_t i = 0; i < reference_.size(); ++i) {
      if (reference_[i].has_value()) steady.push_back(outputs[i]);
    }
    return steady;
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

  const Workload& workload_;
  const Recipe& recipe_;
  const Timer& time_;
  const Progress& progress_;
  std::vector<std::string> passes_;
  int steps_done_ = 0;
  // The graph as written, and under the given recipe.
  ConfigurationPtr plain_;
  ConfigurationPtr whole_;
  // No tensor for an output that is random.
  std::vector<Tensor> reference_;
  // Each against the given recipe.
  std::vector<Trial> trials_;
  Impact impact_;
};

}  // namespace

absl::StatusOr<Impact> MeasureImpact(const Workload& workload, const Recipe& recipe,
                                     const Timer& timer, const Progress& progress) {
  return Study(workload, recipe, timer, progress).Run();
}

}  // namespace planish
