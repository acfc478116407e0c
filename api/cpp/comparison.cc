#include "planish/comparison.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "api/cpp/conversions.h"
#include "api/cpp/model_impl.h"
#include "api/cpp/options.h"
#include "api/impact/impact_json.h"
#include "core/cancellation.h"

namespace planish::v1 {
namespace {

Comparison Describe(const Contrast& contrast) {
  const planish::Comparison& latency = contrast.latency;
  Comparison comparison{static_cast<Comparison::Verdict>(latency.verdict()),
                        latency.ratio,
                        latency.low,
                        latency.high,
                        contrast.OutputChange().value_or(INFINITY),
                        contrast.Summary(),
                        ToJson(contrast).ToString()};
  for (const std::string& warning : contrast.warnings)
    absl::StrAppend(&comparison.summary, " ", warning);
  return comparison;
}

}  // namespace

Result<Comparison> Model::Compare(const Model& against, const CompareOptions& options) const {
  return PublicResult<Comparison>([&]() -> absl::StatusOr<Comparison> {
    ASSIGN_OR_RETURN(const Settings settings, FromPublic(options.options));
    ASSIGN_OR_RETURN(
        const Settings baseline_settings,
        FromPublic(options.against_options ? *options.against_options : options.options));
    ContrastRequest request{impl_->loaded.model,
                            settings,
                            against.impl_->loaded.model,
                            baseline_settings,
                            {.fetches = options.fetches}};
    if (!options.signature.empty()) request.choice.signatures = {options.signature};
    request.missing = options.inputs.empty() ? MissingValues::kGenerate : MissingValues::kFail;
    for (const auto& [name, tensor] : options.inputs) {
      ASSIGN_OR_RETURN(planish::Tensor value,
                       WithContext(FromPublic(tensor), "input '", name, "'"));
      request.arguments.emplace_back(name, std::move(value));
    }
    ASSIGN_OR_RETURN(const Timer timer,
                     TimeForAtMost(options.seconds.value_or(kDefaultContrastSeconds)));
    ASSIGN_OR_RETURN(const Contrast contrast,
                     Cancellable(Cancellation(settings.timeout_seconds, options.options.cancel),
                                 [&] { return MeasureContrast(request, timer); }));
    return Describe(contrast);
  });
}

}  // namespace planish::v1
