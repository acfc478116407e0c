// Other encodings to UTF-8.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace planish {

// A number that is no character becomes U+FFFD.
void AppendUtf8(char32_t code_point, std::string& text);

// Drops a byte-order mark and converts UTF-16. Anything else, binary data too, stays as it is.
std::string NormalizeEncoding(std::string bytes);

}  // namespace planish
