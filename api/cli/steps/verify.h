// What `optimize --verify` runs, and on which inputs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/cli/arguments/arguments.h"
#include "offline/export.h"
#include "offline/verification.h"

namespace planish::cli {

struct VerifiedSignature {
  // Empty for a bare graph.
  std::string key;
  Verification verification;
};

struct Verifier {
  // Fails if any results differ.
  absl::StatusOr<std::vector<VerifiedSignature>> Check(const Arguments& arguments,
                                                       const Model& written) const;

  // What was exported, and how.
  Model original;
  ExportRequest request;
  // The signatures as the passes left them.
  std::map<std::string, EntryPoint> signatures;
};

}  // namespace planish::cli
