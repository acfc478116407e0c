// The public structs of options, read through the table of options.
#pragma once

#include "absl/status/statusor.h"
#include "api/options/settings.h"
#include "planish/model.h"

namespace planish {

// The pins borrow the elements of the options' tensors.
absl::StatusOr<Settings> FromPublic(const v1::Options& options);
absl::StatusOr<Settings> FromPublic(const v1::LoadOptions& options);

}  // namespace planish
