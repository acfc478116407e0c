// What the options `pin` and `shape` do to a model.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "api/options/settings.h"
#include "graph/model.h"

namespace planish {

// A key is looked up in `signatures`, or in all of the model's if that is empty. A value is
// converted as a feed is, and a scalar also serves for a tensor of one element.
absl::Status ApplyPins(const Settings& settings, const std::vector<std::string>& signatures,
                       Model& model);

}  // namespace planish
