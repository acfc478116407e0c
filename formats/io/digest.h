// A hash that is long enough to stand for its input.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace planish {

std::string Digest(absl::string_view bytes);

}  // namespace planish
