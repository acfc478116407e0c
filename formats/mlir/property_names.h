// An operation's own attributes are stored without their names, in the order of those.
#pragma once

#include <vector>

#include "absl/strings/string_view.h"

namespace planish::mlir {

// For a versioned name of VHLO, such as "pad_v1". Empty if we need none of its attributes.
std::vector<absl::string_view> PropertyNames(absl::string_view op);

}  // namespace planish::mlir
