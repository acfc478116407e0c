// Text in any of Unicode's encodings to UTF-8.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace planish {

// Converts from the encoding that a byte-order mark names, and drops the mark. Bytes without one,
// binary data too, stay as they are.
absl::StatusOr<std::string> DecodeText(std::string bytes);

}  // namespace planish
