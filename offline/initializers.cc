#include "offline/initializers.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"

namespace planish {
namespace {

bool IsResource(const Value* value) { return value->dtype() == DType::kResource; }

// A copy of it would be another variable or table.
bool DeclaresState(const Node& node) {
  // Only its name tells that an unknown op is a table.
  return node.Has(kDeclaresTable) ||
         (node.Has(kOpaque) && absl::StrContains(node.op().name(), "HashTable")) ||
         (std::ranges::any_of(node.outputs(), IsResource) &&
          std::ranges::none_of(node.inputs(), IsResource));
}

bool IsSource(const Node& node) {
  return node.num_inputs() == 0 && !node.has_control_inputs() && node.num_outputs() > 0 &&
         !node.Has(kCall);
}

class Joiner {
 public:
  explicit Joiner(Model& model) : ops_(*model.module.ops), graph_(model.module.main) {
    for (Node* node : graph_.Operations()) by_name_.emplace(names_.Claim(node->name()), node);
    for (const Asset& asset : model.assets) assets_.insert(TensorName::Parse(asset.tensor).node);
  }

  // Returns a node that waits for the run, which in turn waits for `earlier`, if there is one.
  absl::StatusOr<Node*> Add(const SetupRun& run, Node* earlier) {
    NodeList targets;
    for (const std::string& name : run.targets) {
      const auto node = by_name_.find(name);
      if (node == by_name_.end()) return NotFound("the graph has no initializer '", name, "'");
      targets.push_back(node->second);
    }
    if (earlier != nullptr) {
      targets = CopyAfter(earlier, targets);
      targets.push_back(earlier);
    }
    ASSIGN_OR_RETURN(Node * done,
                     GraphBuilder(ops_, graph_).Add("NoOp", names_.Claim("init/all"), {}));
    done->AddControlInputs(targets);
    return done;
  }

 private:
  // Copies, since a signature or an earlier run that shares a node must not come to wait too.
  NodeList CopyAfter(Node* earlier, NodeList targets) {
    const std::vector<Node*> originals = NodesToCopy(targets);
    absl::flat_hash_map<const Node*, Node*> copies;
    for (const Node* node : originals) {
      NodeSpec spec = node->spec();
      spec.name = names_.Claim(spec.name);
      copies[node] = graph_.Insert(std::move(spec), {});
    }
    const auto heir = [&](Node* node) { return copies.contains(node) ? copies.at(node) : node; };
    for (const Node* node : originals) {
      Node& copy = *copies.at(node);
      for (const Value* input : node->inputs())
        copy.AddInput(heir(input->node())->output(input->index()));
      for (Node* source : node->control_inputs()) copy.AddControlInput(heir(source));
      bool is_first = true;
      node->ForEachPredecessor([&](const Node* source) { is_first &= !copies.contains(source); });
      if (is_first) copy.AddControlInput(earlier);
    }
    std::ranges::transform(targets, targets.begin(), heir);
    return targets;
  }

  // What the targets need, short of the nodes that stand for a value or for state. In order.
  std::vector<Node*> NodesToCopy(NodeList pending) const {
    NodeMap<bool> is_copied(graph_);
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      const bool is_shared = IsSource(node) || DeclaresState(node) || node.Has(kFeedable) ||
                             assets_.contains(node.name());
      if (is_shared || std::exchange(is_copied[&node], true)) continue;
      node.ForEachPredecessor([&](Node* source) { pending.push_back(source); });
    }
    std::vector<Node*> nodes = graph_.Operations();
    std::erase_if(nodes, [&](const Node* node) { return !is_copied[node]; });
    return nodes;
  }

  const OpRegistry& ops_;
  Graph& graph_;
  NameUniquer names_;
  absl::flat_hash_map<absl::string_view, Node*> by_name_;
  absl::flat_hash_set<absl::string_view> assets_;
};

}  // namespace

absl::Status JoinInitializers(Model& model) {
  std::vector<SetupRun>& runs = model.setup;
  if (runs.empty() || (runs.size() == 1 && runs[0].targets.size() == 1)) return absl::OkStatus();
  Joiner joiner(model);
  Node* done = nullptr;
  for (const SetupRun& run : runs) {
    ASSIGN_OR_RETURN(done, joiner.Add(run, done));
  }
  runs = {{.targets = {done->name()}}};
  return absl::OkStatus();
}

}  // namespace planish
