// What `max_error` chose, as JSON. docs/max-error.md has the fields.
#pragma once

#include <optional>

#include "formats/report/json.h"
#include "offline/precision_search.h"

namespace planish {

// Null if there was no search.
Json DescribePrecisions(const std::optional<PrecisionChoice>& choice);

}  // namespace planish
