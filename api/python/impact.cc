// planish.impact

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

std::string Measure(const LoadedModel& loaded, const Choice& choice,
                    const std::optional<NamedValues>& inputs, const Settings& settings,
                    double seconds, const Destination* html, const std::string& title) {
  Borrower borrower;
  std::vector<NamedTensor> arguments;
  for (const auto& [name, value] : inputs.value_or(NamedValues()))
    arguments.push_back({name, borrower.Borrow(name, value, DType::kUnknown)});
  const MissingValues missing = inputs ? MissingValues::kFail : MissingValues::kGenerate;

  return WithoutGil([&]() -> absl::StatusOr<std::string> {
    if (html != nullptr) {
      RETURN_IF_ERROR(html->CheckSpares(loaded.model.files.graph));
      RETURN_IF_ERROR(html->CheckSparesModels());
    }
    ASSIGN_OR_RETURN(const Workload workload,
                     MakeWorkload(loaded.model.Clone(), choice, arguments, missing, settings));
    ASSIGN_OR_RETURN(const Impact impact, MeasureImpact(workload, settings.session, seconds));
    if (html != nullptr) {
      ASSIGN_OR_RETURN(const std::string page,
                       MakeImpactPage(title, impact, workload, settings.session));
      RETURN_IF_ERROR(WriteFile(html->path, page));
    }
    return ToJson(impact).ToLine();
  });
}

}  // namespace

void BindImpact(nb::module_& module) {
  module.def("impact", Measure, "model"_a, "choice"_a, "inputs"_a.none(), "settings"_a, "seconds"_a,
             "html"_a.none(), "title"_a, "Returns JSON. Without inputs, it generates them.");
}

}  // namespace planish::python
