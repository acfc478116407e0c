#include "api/impact/advice.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/impact/hot_spots.h"
#include "api/impact/warnings.h"
#include "api/impact/wording.h"
#include "api/options/option.h"
#include "passes/cluster/cluster.h"

namespace planish {
namespace {

constexpr size_t kMaxFindings = 5;
// A finding costs at least this share of a run.
constexpr double kLeastShare = Comparison::kMargin - 1;
// A precision with a larger error is no longer the same model.
constexpr double kMostError = 0.05;

// The nodes of one op that stay out of clusters.
struct Straggler {
  Totals totals;
  int64_t nodes = 0;
  // The slowest of them, and why it stays out.
  double slowest_ns = 0;
  std::string slowest;
  std::string reason;
};

class Adviser {
 public:
  Adviser(const Impact& impact, Dialect dialect) : impact_(impact), dialect_(dialect) {}

  Advice Run() && {
    Judge();
    DescribeTiming();
    FindChanges();
    FindPrecision();
    FindStragglers();
    std::ranges::stable_sort(advice_.findings, std::greater(), &Finding::share);
    advice_.findings.resize(std::min(advice_.findings.size(), kMaxFindings));
    advice_.warnings = WarningsAbout(impact_.inputs, impact_.overall, dialect_);
    return std::move(advice_);
  }

 private:
  void Judge() {
    const Recommendation& best = impact_.best;
    const char* given = impact_.are_defaults ? "the defaults" : "these options";
    const std::string margin = absl::StrFormat("%.0f%%", 100 * kLeastShare);
    if (!best.changes.empty()) {
      double ratio = 1;
      for (const Trial& trial : best.changes) ratio *= trial.latency.ratio;
      advice_.verdict = "change";
      advice_.summary =
          absl::StrCat("Change the options: others save ", FormatShare(1 - ratio), " of a run.");
    } else if (best.undecided > 0) {
      advice_.verdict = "inconclusive";
      advice_.summary = absl::StrFormat(
          "Inconclusive: nothing beat %s, but noise could hide a gain of %s in %d of %d trials. "
          "Measure for more seconds, or on a quieter machine.",
          given, margin, best.undecided, best.tried);
    } else {
      advice_.verdict = "keep";
      advice_.summary = absl::StrFormat(
          "Keep %s: no other choice of passes or JIT level that was tried gains %s.", given,
          margin);
    }
  }

  void DescribeTiming() {
    const Recommendation& best = impact_.best;
    advice_.timing =
        absl::StrFormat("A run takes %s on %s, against %s as written: %s.",
                        FormatTime(impact_.run_us()), CountOf(impact_.threads, "thread"),
                        FormatTime(impact_.overall.before_us()), FormatChange(impact_.overall));
    if (!best.payback_runs || !best.changes.empty()) return;
    absl::StrAppend(&advice_.timing, " Preparing takes ", FormatTime(best.extra_prepare_ms * 1e3),
                    " more, which pays back after ", CountOf(*best.payback_runs, "run"), ".");
  }

  void FindChanges() {
    // Each change was measured on what those before it left of a run.
    double left = 1;
    for (const auto& [change, latency] : impact_.best.changes) {
      const double share = left * (1 - latency.ratio);
      left -= share;
      advice_.findings.push_back(
          {"options", share, absl::StrCat(change.cause, " costs ", Cost(share), "."),
           change.option.empty() ? "Leave out the options that do so."
                                 : absl::StrCat("Use ", Spell(change.option, change.value), "."),
           change.option, change.value});
    }
  }

  // Only the most exact one that pays, since the report has a table of them all.
  void FindPrecision() {
    if (impact_.options.precision != Precision::kFloat32) return;
    const auto row = std::ranges::find_if(impact_.precisions, [](const PrecisionRow& each) {
      return each.latency.Pays() && each.error <= kMostError;
    });
    if (row == impact_.precisions.end()) return;
    const std::string name(PrecisionName(row->precision));
    const double share = 1 - row->latency.ratio;
    const bool is_generated = std::ranges::any_of(impact_.inputs, &WorkloadInput::is_generated);
    advice_.findings.push_back(
        {"precision", share,
         absl::StrCat("Multiplying in float32 rather than ", name, " costs ", Cost(share), "."),
         absl::StrFormat("Use %s if you can accept its relative error, %.2g on %s inputs.",
                         Spell("precision", name), row->error,
                         is_generated ? "generated" : "these"),
         "precision", name});
  }

  void FindStragglers() {
    std::map<std::string, Straggler> by_op;
    const HotSpots spots(impact_.profile);
    for (const auto& [kernel, totals] : impact_.profile.kernels) {
      const std::optional<std::string> reason = WhyOutsideClusters(kernel);
      if (!reason) continue;
      Straggler& straggler = by_op[kernel.op];
      straggler.totals += totals;
      ++straggler.nodes;
      if (totals.nanoseconds < straggler.slowest_ns) continue;
      straggler.slowest_ns = totals.nanoseconds;
      straggler.slowest = ReadableName(absl::StrJoin(kernel.path, "/"));
      straggler.reason = *reason;
    }
    for (const auto& [op, straggler] : by_op) {
      const double share = spots.ShareOf(straggler.totals);
      if (share < kLeastShare) continue;
      const std::string where =
          straggler.nodes == 1 ? "" : absl::StrCat(straggler.nodes, " nodes such as ");
      advice_.findings.push_back(
          {"op", share,
           absl::StrFormat("%s stays out of clusters and takes %s, in %s'%s': %s.", op, Cost(share),
                           where, straggler.slowest, straggler.reason),
           RemedyFor(op, straggler.reason)});
    }
  }

  std::optional<std::string> WhyOutsideClusters(const Profile::Kernel& kernel) const {
    if (kernel.is_compiled) return std::nullopt;
    // A refusal reads "node 'NAME' in 'CALL' (OP): REASON", and the log has them in order.
    const std::string node = absl::StrCat("node '", kernel.path.back(), "' ");
    const std::string op = absl::StrCat("(", kernel.op, "): ");
    const auto& refusals = impact_.log.refusals;
    for (auto each = refusals.lower_bound({std::string(kClusterPass), node});
         each != refusals.end() && each->first == kClusterPass && each->second.starts_with(node);
         ++each) {
      const size_t at = each->second.find(op, node.size());
      if (at != std::string::npos) return each->second.substr(at + op.size());
    }
    return std::nullopt;
  }

  std::string RemedyFor(const std::string& op, const std::string& reason) const {
    if (op == "Assert" || op == "CheckNumerics") {
      return absl::StrCat("Use ", FindOption("drop_asserts")->SpelledIn(dialect_),
                          " if you can do without the check.");
    }
    if (absl::StrContains(reason, "_XlaCompile")) return "Remove that mark from the model.";
    if (absl::StrContains(reason, "run-time shapes"))
      return "Pad or mask its inputs, so that their shapes do not depend on values.";
    return "Write it with ops that compile, or do that work outside the model.";
  }

  std::string Cost(double share) const {
    return absl::StrCat(FormatTime(share * impact_.run_us()), " (", FormatShare(share),
                        " of a run)");
  }

  // --jit OFF, or jit="OFF"
  std::string Spell(const std::string& name, const std::string& value) const {
    const Option& option = *FindOption(name);
    if (dialect_ == Dialect::kCommandLine) return absl::StrCat(option.flag, " ", value);
    const char* quote = option.type == OptionType::kBytes ? "" : "\"";
    return absl::StrCat(option.SpelledIn(dialect_), "=", quote, value, quote);
  }

  const Impact& impact_;
  const Dialect dialect_;
  Advice advice_;
};

}  // namespace

Advice Advise(const Impact& impact, Dialect dialect) { return Adviser(impact, dialect).Run(); }

}  // namespace planish
