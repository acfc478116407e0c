// The generated part of docs/ops.md.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "ops/op_families.h"

namespace planish {

// What comes before this line of the page is written by hand.
inline constexpr absl::string_view kOpListMarker =
    "<!-- `./dev docs` writes the rest of this page. -->\n";

// The page with a table for each family in place of whatever follows the marker.
absl::StatusOr<std::string> WithOpList(absl::string_view page, absl::Span<const OpFamily> families);

}  // namespace planish
