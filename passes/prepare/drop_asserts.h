// Removes a model's checks, and the work that only they need. It runs only on request, since an
// input that they would have refused then gives an answer.
//
//   %ok = Less(%x, %limit)
//   %check = Assert(%ok, %x)
//   %y = Neg(%x) after(%check)                 %y = Neg(%x)
#pragma once

#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kDropAssertsPass = "drop-asserts";

// Checks are Assert, CheckNumerics, and whatever is waited for though it has no effect.
absl::StatusOr<bool> DropAsserts(Module& module, PassContext& context);

}  // namespace planish
