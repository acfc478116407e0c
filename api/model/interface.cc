#include "api/model/interface.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "api/model/endpoints.h"
#include "core/status.h"
#include "graph/names.h"

namespace planish {
namespace {

std::string ListSignatures(const std::map<std::string, EntryPoint>& signatures) {
  return absl::StrJoin(signatures, ", ",
                       [](std::string* text, const auto& entry) { *text += entry.first; });
}

absl::StatusOr<Endpoint> Find(const std::string& name, const std::vector<Endpoint>& endpoints,
                              absl::string_view role, const std::string& signature,
                              const Graph& graph) {
  const auto endpoint = std::ranges::find(endpoints, name, &Endpoint::key);
  if (endpoint != endpoints.end()) return *endpoint;
  // Without a signature, the session has the better message.
  const absl::string_view node_name = TensorName::Parse(name).node;
  const auto has_name = [&](const Node& node) { return node.name() == node_name; };
  if (signature.empty() || std::ranges::any_of(graph, has_name)) return Endpoint{name, name};
  return NoSuchKey(signature, role, name, endpoints);
}

void ReplaceKeys(const std::vector<Endpoint>& endpoints, std::vector<std::string>& names) {
  for (std::string& name : names) {
    const auto endpoint = std::ranges::find(endpoints, name, &Endpoint::key);
    if (endpoint != endpoints.end()) name = endpoint->tensor;
  }
}

Interface GuessInterface(const Model& model) {
  absl::flat_hash_set<absl::string_view> fed_by_setup;
  for (const SetupRun& run : model.setup) {
    for (const auto& feed : run.feeds) fed_by_setup.insert(TensorName::Parse(feed.first).node);
  }
  Interface guess;
  for (const Value* input : RequiredInputs(model.module.main)) {
    if (!fed_by_setup.contains(input->node()->name())) guess.inputs.push_back(EndpointOf(*input));
  }
  for (const Value* output : LikelyOutputs(model.module.main)) {
    guess.outputs.push_back(EndpointOf(*output));
  }
  return guess;
}

}  // namespace

absl::StatusOr<Endpoint> Interface::FindInput(const std::string& name, const Graph& graph) const {
  return Find(name, inputs, "input", signature, graph);
}

absl::StatusOr<Endpoint> Interface::FindOutput(const std::string& name, const Graph& graph) const {
  return Find(name, outputs, "output", signature, graph);
}

absl::StatusOr<std::vector<Endpoint>> Interface::Fetches(const Choice& choice,
                                                         const Graph& graph) const {
  if (choice.fetches.empty()) {
    if (!outputs.empty() || !signature.empty()) return outputs;
    return InvalidArgument("no node looks like an output; name one with ", choice.words.fetch);
  }
  std::vector<Endpoint> fetches;
  for (const std::string& name : choice.fetches) {
    ASSIGN_OR_RETURN(fetches.emplace_back(), FindOutput(name, graph));
  }
  return fetches;
}

std::string DefaultKey(const std::map<std::string, EntryPoint>& signatures) {
  if (signatures.size() == 1) return signatures.begin()->first;
  const bool is_callable =
      signatures.contains("__call__") && !signatures.contains(kDefaultSignature);
  return is_callable ? "__call__" : kDefaultSignature;
}

absl::StatusOr<Interface> ChooseInterface(const Choice& choice, const Model& model) {
  if (!choice.signatures.empty())
    RETURN_IF_ERROR(CheckHasSignature(model.signatures, choice.signatures[0]));
  const std::string key =
      choice.signatures.empty() ? DefaultKey(model.signatures) : choice.signatures[0];
  if (const auto entry = model.signatures.find(key); entry != model.signatures.end()) {
    Interface interface{key, entry->second.inputs, entry->second.outputs};
    if (choice.fetches.empty()) interface.targets = entry->second.targets;
    return interface;
  }
  if (!choice.fetches.empty()) return GuessInterface(model);
  if (!model.signatures.empty()) {
    return InvalidArgument("it has no default signature; choose one with ", choice.words.signature,
                           ": ", ListSignatures(model.signatures));
  }
  if (!model.tags.empty()) {
    return InvalidArgument("it has neither signatures nor saved functions; name tensors with ",
                           choice.words.fetch,
                           ", or save it again with tf.saved_model.save(..., signatures=...)");
  }
  return GuessInterface(model);
}

std::map<std::string, EntryPoint> SignaturesOf(const Model& model) {
  if (!model.signatures.empty() || !model.tags.empty()) return model.signatures;
  Interface guess = GuessInterface(model);
  if (guess.outputs.empty()) return {};
  return {{kDefaultSignature, {std::move(guess.inputs), std::move(guess.outputs)}}};
}

Selection ResolveKeys(const Model& model, Selection selection) {
  const auto signature = model.signatures.find(DefaultKey(model.signatures));
  if (signature == model.signatures.end()) return selection;
  ReplaceKeys(signature->second.inputs, selection.feeds);
  ReplaceKeys(signature->second.outputs, selection.fetches);
  return selection;
}

absl::Status CheckHasSignature(const std::map<std::string, EntryPoint>& signatures,
                               const std::string& key) {
  if (signatures.contains(key)) return absl::OkStatus();
  return NotFound("there is no signature '", key, "'; the model has ",
                  signatures.empty() ? "none" : ListSignatures(signatures));
}

absl::Status NoSuchKey(const std::string& signature, absl::string_view role,
                       const std::string& name, const std::vector<Endpoint>& endpoints) {
  const std::string keys = absl::StrJoin(
      endpoints, ", ", [](std::string* text, const Endpoint& each) { *text += each.key; });
  return InvalidArgument("signature '", signature, "' has no ", role, " '", name, "'; it has ",
                         keys.empty() ? "none" : keys);
}

}  // namespace planish
