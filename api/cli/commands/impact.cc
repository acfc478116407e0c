// planish impact: what to change, or how a model compares with a baseline.

#include "api/impact/impact.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/str_format.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/impact_report.h"
#include "api/cli/steps/baseline.h"
#include "api/cli/steps/chosen_run.h"
#include "api/impact/impact_json.h"
#include "api/impact/page.h"
#include "api/impact/warnings.h"
#include "core/file.h"
#include "core/status.h"

namespace planish::cli {
namespace {

constexpr Dialect kDialect = Dialect::kCommandLine;

// One line of a terminal, which is cleared at the end.
class ProgressLine {
 public:
  ~ProgressLine() { Write(""); }

  void Show(const std::string& next, double share) const {
    Write(absl::StrFormat("%3.0f%%  %s", 100 * share, next));
  }

 private:
  void Write(const std::string& text) const {
    if (is_terminal_) std::cerr << "\r\x1b[K" << text << std::flush;
  }

  const bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

absl::Status ShowPasses(const Arguments& arguments, const Workload& workload) {
  const Recipe recipe = RecipeOf(arguments.settings);
  ASSIGN_OR_RETURN(const Timer timer,
                   TimeForAtMost(arguments.seconds.value_or(kDefaultImpactSeconds)));
  const absl::StatusOr<Impact> impact = [&] {
    const ProgressLine line;
    return MeasureImpact(workload, recipe, timer, std::bind_front(&ProgressLine::Show, &line));
  }();
  RETURN_IF_ERROR(WithContext(impact.status(), arguments.model));
  std::cout << (arguments.json ? ToJson(*impact, kDialect).ToString() : ToText(*impact));
  if (arguments.html.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string page,
                   MakeImpactPage(arguments.model, *impact, workload, recipe, kDialect));
  return WriteFile(arguments.html, page);
}

absl::Status ShowContrast(const Arguments& arguments, const Workload& workload) {
  const std::string other = arguments.against.empty() ? "the baseline" : arguments.against;
  ASSIGN_OR_RETURN(Baseline baseline, ChooseBaseline(arguments, workload.model));
  ASSIGN_OR_RETURN(const Workload like,
                   WithContext(MakeWorkloadLike(workload, std::move(baseline.model), arguments,
                                                baseline.settings.session),
                               other));
  ASSIGN_OR_RETURN(const Timer timer,
                   TimeForAtMost(arguments.seconds.value_or(kDefaultContrastSeconds)));
  ASSIGN_OR_RETURN(
      const Contrast contrast,
      MeasureContrast({like, RecipeOf(baseline.settings), other},
                      {workload, RecipeOf(arguments.settings), arguments.model}, timer, kDialect));
  std::cout << (arguments.json ? ToJson(contrast).ToString() : ToText(contrast));
  if (arguments.html.empty()) return absl::OkStatus();
  return WriteFile(arguments.html,
                   MakeContrastPage(absl::StrCat(arguments.model, " against ", other), contrast));
}

}  // namespace

absl::Status ShowImpact(const Arguments& arguments) {
  ASSIGN_OR_RETURN(ChosenRun chosen, ChooseRun(arguments, MissingValues::kGenerate));
  ASSIGN_OR_RETURN(const std::vector<TensorType> types,
                   WithContext(FeedTypes(chosen.loaded.model, chosen.bound.selection,
                                         arguments.settings.session),
                               arguments.model));
  ASSIGN_OR_RETURN(
      const Workload workload,
      MakeWorkload(std::move(chosen.loaded.model), chosen.bound, types, arguments.words.inputs));
  // The report says so too, but only after minutes that the user may not want to spend.
  if (HasGuessedLength(workload.inputs))
    std::cerr << "planish: warning: " << WarnOfGuesses(workload.inputs, kDialect) << "\n";
  const bool has_baseline = !arguments.against.empty() || arguments.against_options;
  return has_baseline ? ShowContrast(arguments, workload) : ShowPasses(arguments, workload);
}

}  // namespace planish::cli
