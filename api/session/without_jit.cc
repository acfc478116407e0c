#include "api/session/max_error.h"
#include "api/session/session.h"
#include "core/status.h"

namespace planish {

std::unique_ptr<ClusterCompiler> MakeDefaultCompiler() { return nullptr; }
std::unique_ptr<ClusterCompiler> MakeIsolatedCompiler() { return nullptr; }

absl::StatusOr<std::optional<PrecisionChoice>> ApplySamples(
    const Model& /*model*/, const ModelSource& /*source*/, const Choice& /*choice*/,
    Settings& settings,
    SearchProgress /*progress*/) {  // NOLINT(performance-unnecessary-value-param)
  if (!settings.samples) return std::nullopt;
  return Unimplemented(
      "samples: the search for precisions needs the JIT, which this library lacks");
}

}  // namespace planish
