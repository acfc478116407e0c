// Everything that `optimize` does before it reports.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "api/export/verifier.h"
#include "frontends/load_model.h"
#include "offline/export.h"

namespace planish::cli {

struct Export {
  ModelFormat format;
  ExportedModel exported;
  std::vector<VerifiedSignature> verified;
};

// Loads the model, optimizes the part that the arguments select, and writes it.
absl::StatusOr<Export> WriteOptimized(const Arguments& arguments);

}  // namespace planish::cli
