// planish.impact and planish.compare

#include "api/impact/impact.h"

#include <optional>
#include <string>
#include <vector>

#include "api/export/destination.h"
#include "api/impact/impact_json.h"
#include "api/impact/page.h"
#include "api/impact/workload.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"
#include "core/file.h"

namespace planish::python {
namespace {

// The values that the user brings, if any, which must outlive this.
struct Inputs {
  explicit Inputs(const std::optional<NamedValues>& values)
      : missing(values ? MissingValues::kFail : MissingValues::kGenerate) {
    for (const auto& [name, value] : values.value_or(NamedValues()))
      arguments.emplace_back(name, borrower.Borrow(name, value, DType::kUnknown));
  }

  Borrower borrower;
  std::vector<NamedTensor> arguments;
  MissingValues missing;
};

absl::Status CheckSpares(const Destination* html, const LoadedModel& loaded) {
  if (html == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(html->CheckSpares(loaded.model.files.graph));
  return html->CheckSparesModels();
}

std::string Measure(const LoadedModel& loaded, const Choice& choice,
                    const std::optional<NamedValues>& values, const Settings& settings,
                    std::optional<double> seconds, const Destination* html,
                    const std::string& title) {
  const Inputs inputs(values);
  return WithoutGil([&]() -> absl::StatusOr<std::string> {
    RETURN_IF_ERROR(CheckSpares(html, loaded));
    ASSIGN_OR_RETURN(const Timer timer, TimeForAtMost(seconds.value_or(kDefaultImpactSeconds)));
    ASSIGN_OR_RETURN(
        const Workload workload,
        MakeWorkload(loaded.model.Clone(), choice, inputs.arguments, inputs.missing, settings));
    const Recipe recipe = RecipeOf(settings);
    ASSIGN_OR_RETURN(const Impact impact, MeasureImpact(workload, recipe, timer));
    if (html != nullptr) {
      ASSIGN_OR_RETURN(const std::string page,
                       MakeImpactPage(title, impact, workload, recipe, settings.dialect));
      RETURN_IF_ERROR(WriteFile(html->path, page));
    }
    return ToJson(impact, settings.dialect).ToLine();
  });
}

std::string CompareModels(const LoadedModel& loaded, const LoadedModel& baseline,
                          const Choice& choice, const std::optional<NamedValues>& values,
                          const Settings& settings, const Settings& baseline_settings,
                          std::optional<double> seconds, const Destination* html,
                          const std::string& title) {
  const Inputs inputs(values);
  return WithoutGil([&]() -> absl::StatusOr<std::string> {
    RETURN_IF_ERROR(CheckSpares(html, loaded));
    RETURN_IF_ERROR(CheckSpares(html, baseline));
    ASSIGN_OR_RETURN(const Timer timer, TimeForAtMost(seconds.value_or(kDefaultContrastSeconds)));
    ASSIGN_OR_RETURN(const Contrast contrast,
                     MeasureContrast({loaded.model, settings, baseline.model, baseline_settings,
                                      choice, inputs.arguments, inputs.missing},
                                     timer));
    if (html != nullptr) RETURN_IF_ERROR(WriteFile(html->path, MakeContrastPage(title, contrast)));
    return ToJson(contrast).ToLine();
  });
}

}  // namespace

void BindImpact(nb::module_& module) {
  module.def("impact", Measure, "model"_a, "choice"_a, "inputs"_a.none(), "settings"_a,
             "seconds"_a.none(), "html"_a.none(), "title"_a,
             "Returns JSON. Without inputs, it generates them.");
  module.def("compare", CompareModels, "model"_a, "baseline"_a, "choice"_a, "inputs"_a.none(),
             "settings"_a, "baseline_settings"_a, "seconds"_a.none(), "html"_a.none(), "title"_a,
             "Returns JSON. Without inputs, it generates them.");
}

}  // namespace planish::python
