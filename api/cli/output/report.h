// Pieces that the commands' reports share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/tensor.h"
#include "formats/report/json.h"

namespace planish::cli {

using Row = std::vector<std::string>;

// `alignment` has an 'l' or an 'r' for each column.
std::string FormatTable(absl::string_view alignment, const std::vector<Row>& rows,
                        absl::string_view indent = "");

// The most memory that the process has had resident so far, or 0 if the system won't say.
int64_t PeakBytes();

// "12.5 KiB"
std::string FormatBytes(int64_t bytes);

}  // namespace planish::cli
