#include "api/export/key_names.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/export_names.h"
#include "graph/builder.h"
#include "graph/names.h"

namespace planish {
namespace {

class KeyNamer {
 public:
  explicit KeyNamer(Module& module) : ops_(*module.ops), graph_(module.main) {
    for (Node* node : graph_.Operations()) nodes_.emplace(names_.Claim(node->name()), node);
  }

  absl::Status Name(Endpoint& endpoint, bool is_input) {
    if (!Vacate(endpoint.key)) return absl::OkStatus();
    const TensorName name = TensorName::Parse(endpoint.tensor);
    Node* node = nodes_.at(name.node);
    Value* value = node->output(name.port);
    ASSIGN_OR_RETURN(Node * alias,
                     GraphBuilder(ops_, graph_).Add("Identity", endpoint.key, {value}));
    graph_.AddControlResult(alias);
    if (is_input) {
      value->ReplaceAllUsesWith(alias->output());
      alias->SetInput(0, value);
    }
    // Other tools take only a placeholder for an input.
    if (is_input && node->Has(kFeedable)) {
      alias->set_name(node->name());
      node->set_name(endpoint.key);
      std::swap(node, alias);
      nodes_[node->name()] = node;
    }
    nodes_[endpoint.key] = alias;
    endpoint.tensor = endpoint.key + ":0";
    return absl::OkStatus();
  }

 private:
  // Renames any inner node that has the name. Returns whether the name is then free to use.
  bool Vacate(const std::string& name) {
    const auto bearer = nodes_.find(name);
    if (bearer == nodes_.end()) return IsLegalName(name);
    if (graph_.IsControlResult(*bearer->second) || bearer->second->Has(kStateful)) return false;
    bearer->second->set_name(names_.Claim(name));
    return true;
  }

  const OpRegistry& ops_;
  Graph& graph_;
  NameUniquer names_;
  absl::flat_hash_map<std::string, Node*> nodes_;
};

}  // namespace

absl::Status NameTensorsAfterKeys(const Choice& choice, Model& model) {
  if (model.signatures.size() != 1) return absl::OkStatus();
  EntryPoint& signature = model.signatures.begin()->second;
  KeyNamer namer(model.module);
  for (const bool is_input : {true, false}) {
    for (Endpoint& endpoint : is_input ? signature.inputs : signature.outputs) {
      if (std::ranges::count(is_input ? choice.feeds : choice.fetches, endpoint.key) > 0)
        RETURN_IF_ERROR(namer.Name(endpoint, is_input));
    }
  }
  return model.module.main.SortTopologically();
}

}  // namespace planish
