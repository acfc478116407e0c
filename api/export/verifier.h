// Which signatures a verification runs, and on which inputs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/model/binding.h"
#include "api/options/settings.h"
#include "offline/export.h"
#include "offline/verification.h"

namespace planish {

struct VerifiedSignature {
  // Empty for a bare graph.
  std::string key;
  Verification verification;
};

struct VerifyRequest {
  // For values by key. Without any, they are generated.
  static VerifyRequest On(std::vector<NamedTensor> inputs, std::optional<double> tolerance);

  // Gives the inputs that these outputs need.
  std::function<absl::StatusOr<BoundRun>(const Module&, const Interface&, std::vector<Endpoint>)>
      bind;
  // Whether the user gave values, which are then for the signature that a run would choose.
  bool has_values = false;
  std::optional<double> tolerance;
};

struct Verifier {
  // Fails if any results differ.
  absl::StatusOr<std::vector<VerifiedSignature>> Check(const Model& written, const Choice& choice,
                                                       const Settings& settings,
                                                       const VerifyRequest& verify) const;

  // What was exported, and how.
  Model original;
  ExportRequest request;
  // The signatures as the passes left them.
  std::map<std::string, EntryPoint> signatures;
};

}  // namespace planish
