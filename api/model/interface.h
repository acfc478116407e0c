// The names by which a user refers to a model's tensors.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/model/choice.h"
#include "graph/model.h"
#include "graph/selection.h"

namespace planish {

inline constexpr char kDefaultSignature[] = "serving_default";

// A signature, or for a bare graph its likely inputs and outputs, keyed by their own names.
struct Interface {
  // A name that is no key is taken for a tensor's.
  absl::StatusOr<Endpoint> FindInput(const std::string& name, const Graph& graph) const;
  absl::StatusOr<Endpoint> FindOutput(const std::string& name, const Graph& graph) const;
  // The outputs that were chosen, or else all of them.
  absl::StatusOr<std::vector<Endpoint>> Fetches(const Choice& choice, const Graph& graph) const;

  // Empty for a bare graph.
  std::string signature;
  std::vector<Endpoint> inputs;
  std::vector<Endpoint> outputs;
  // The signature's targets, unless fetches were chosen.
  std::vector<std::string> targets;
};

// The key of the only signature, or else "serving_default", or else "__call__". It is
// "serving_default" too if the model has none of these.
std::string DefaultKey(const std::map<std::string, EntryPoint>& signatures);

// The chosen signature, or else the default one. With fetches none is needed.
absl::StatusOr<Interface> ChooseInterface(const Choice& choice, const Model& model);

// The model's own signatures. A bare graph's likely inputs and outputs make its default one.
std::map<std::string, EntryPoint> SignaturesOf(const Model& model);

// Replaces each feed and fetch that is a key of the default signature with its tensor.
Selection ResolveKeys(const Model& model, Selection selection);

absl::Status CheckHasSignature(const std::map<std::string, EntryPoint>& signatures,
                               const std::string& key);

// The error for a name that is none of a signature's keys. `role` is "input" or "output".
absl::Status NoSuchKey(const std::string& signature, absl::string_view role,
                       const std::string& name, const std::vector<Endpoint>& endpoints);

}  // namespace planish
