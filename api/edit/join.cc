#include "api/edit/join.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "api/edit/absorb.h"
#include "api/edit/graph_editor.h"
#include "api/edit/model_editor.h"
#include "api/model/interface.h"
#include "core/status.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "graph/verifier.h"
#include "passes/rewrite/edits.h"

namespace planish::edit {
namespace {

absl::StatusOr<std::pair<std::string, EntryPoint>> DefaultSignature(const Model& model) {
  const std::map<std::string, EntryPoint> signatures = SignaturesOf(model);
  const std::string key = DefaultKey(signatures);
  RETURN_IF_ERROR(CheckHasSignature(signatures, key));
  return std::pair(key, signatures.at(key));
}

absl::StatusOr<Connections> GuessConnections(const EntryPoint& front, const EntryPoint& back) {
  Connections connections;
  for (const Endpoint& output : front.outputs) {
    if (std::ranges::count(back.inputs, output.key, &Endpoint::key) > 0)
      connections[output.key] = output.key;
  }
  if (!connections.empty()) return connections;
  if (front.outputs.size() == 1 && back.inputs.size() == 1)
    return Connections{{back.inputs[0].key, front.outputs[0].key}};
  return InvalidArgument("no output of the first model has the key of an input of the second; ",
                         "say which are to connect");
}

absl::StatusOr<Endpoint> FindKey(const std::vector<Endpoint>& endpoints, const std::string& key,
                                 const std::string& signature, absl::string_view role) {
  const auto found = std::ranges::find(endpoints, key, &Endpoint::key);
  if (found != endpoints.end()) return *found;
  return NoSuchKey(signature, role, key, endpoints);
}

void AddPrefix(const std::string& prefix, EntryPoint& signature) {
  for (auto* endpoints : {&signature.inputs, &signature.outputs}) {
    for (Endpoint& endpoint : *endpoints) endpoint.tensor.insert(0, prefix);
  }
  for (std::string& target : signature.targets) target.insert(0, prefix);
}

// An Identity takes the placeholder's name, so whatever reads or fetches that gets the output.
absl::Status Connect(const Endpoint& output, const Endpoint& input, Module& module) {
  if (output.type.dtype != input.type.dtype ||
      !output.type.shape.IsCompatibleWith(input.type.shape)) {
    return InvalidArgument("output '", output.key, "' is ", output.type.ToString(), ", but input '",
                           input.key, "' takes ", input.type.ToString());
  }
  Scope unused;
  const GraphEditor index(*module.ops, module.main, unused);
  ASSIGN_OR_RETURN(Value * from, index.FindValue(output.tensor));
  ASSIGN_OR_RETURN(Value * to, index.FindValue(input.tensor));
  Node& placeholder = *to->node();
  if (!placeholder.Has(kFeedable)) {
    to->ReplaceAllUsesWith(from);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(Node * identity,
                   InsertStandIn(*module.ops, module.main, placeholder, "Identity", {from}));
  placeholder.ReplaceAllUsesWith(identity);
  module.main.Erase(&placeholder);
  return absl::OkStatus();
}

void DropSignaturesThatFeed(const Endpoint& connected, Model& model) {
  std::erase_if(model.signatures, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.inputs, [&](const Endpoint& input) {
      return TensorName::Parse(input.tensor) == TensorName::Parse(connected.tensor);
    });
  });
}

// `back` has only the inputs that are not connected.
absl::StatusOr<EntryPoint> JoinedSignature(const EntryPoint& front, EntryPoint back) {
  for (const Endpoint& input : front.inputs) {
    if (std::ranges::count(back.inputs, input.key, &Endpoint::key) > 0)
      return InvalidArgument("both models have an input '", input.key, "'");
    back.inputs.push_back(input);
  }
  std::ranges::sort(back.inputs, {}, &Endpoint::key);
  back.targets.insert(back.targets.end(), front.targets.begin(), front.targets.end());
  if (back.method_name.empty()) back.method_name = "tensorflow/serving/predict";
  return back;
}

}  // namespace

absl::StatusOr<LoadedModel> Join(const LoadedModel& first, const LoadedModel& second,
                                 Connections connections) {
  ASSIGN_OR_RETURN(auto front, WithContext(DefaultSignature(first.model), "the first model"));
  ASSIGN_OR_RETURN(auto back, WithContext(DefaultSignature(second.model), "the second model"));
  if (connections.empty()) {
    ASSIGN_OR_RETURN(connections, GuessConnections(front.second, back.second));
  }
  Model model = second.model.Clone();
  ASSIGN_OR_RETURN(const std::string prefix, Absorb(first.model, model));
  AddPrefix(prefix, front.second);
  for (const auto& [input_key, output_key] : connections) {
    ASSIGN_OR_RETURN(const Endpoint output,
                     WithContext(FindKey(front.second.outputs, output_key, front.first, "output"),
                                 "the first model"));
    ASSIGN_OR_RETURN(const Endpoint input,
                     WithContext(FindKey(back.second.inputs, input_key, back.first, "input"),
                                 "the second model"));
    RETURN_IF_ERROR(Connect(output, input, model.module));
    DropSignaturesThatFeed(input, model);
    std::erase_if(back.second.inputs, [&](const Endpoint& each) { return each.key == input.key; });
  }
  ASSIGN_OR_RETURN(model.signatures[back.first], JoinedSignature(front.second, back.second));
  if (model.tags.empty()) model.tags = {"serve"};
  RETURN_IF_ERROR(model.module.main.SortTopologically());
  UpdateShapes(model.module.main);
  RETURN_IF_ERROR(Verify(model.module));
  return DerivedFrom(second, std::move(model));
}

}  // namespace planish::edit
