// A model from the text form.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "frontends/load_model.h"

namespace planish::edit {

// A bare graph. The main graph's parameters become placeholders, and its results named nodes.
absl::StatusOr<LoadedModel> ModelFromText(absl::string_view text, const OpRegistry& ops,
                                          const LoadOptions& options);

}  // namespace planish::edit
