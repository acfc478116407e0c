// The host's passes and decompositions, as the pipeline and the loader take them.
#pragma once

#include "absl/status/statusor.h"
#include "api/options/plugins.h"
#include "planish/model.h"

namespace planish {

absl::StatusOr<Plugins> PluginsOf(const v1::Options& options);
absl::StatusOr<Plugins> PluginsOf(const v1::LoadOptions& options);

}  // namespace planish
