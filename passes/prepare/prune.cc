#include "passes/prepare/prune.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/limits.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// An opaque node's output may have a type only by virtue of what reads it.
DType DTypeOf(const Value& value) {
  if (value.dtype() != DType::kUnknown) return value.dtype();
  for (const auto& [user, index] : value.uses()) {
    const auto ports = user->op().signature.InputPorts(user->attrs());
    if (ports.ok() && index < std::ssize(*ports)) return (*ports)[index].dtype;
  }
  return DType::kUnknown;
}

absl::Status UseDefaults(const OpRegistry& ops, Graph& graph,
                         const absl::flat_hash_set<std::string>& exceptions = {}) {
  if (!graph.HasOp([](const OpDef& op) { return op.Is("PlaceholderWithDefault"); }))
    return absl::OkStatus();
  for (Node* node : graph.Operations()) {
    if (!node->Is("PlaceholderWithDefault") || exceptions.contains(node->name())) continue;
    ASSIGN_OR_RETURN(Node * identity, InsertStandIn(ops, graph, *node, "Identity", node->inputs(),
                                                    {{"T", node->output()->dtype()}}));
    identity->AddControlInputs(node->control_inputs());
    node->ReplaceAllUsesWith(identity);
    graph.Erase(node);
  }
  return absl::OkStatus();
}

class Pruner {
 public:
  explicit Pruner(Module& module) : ops_(*module.ops), graph_(module.main) {}

  absl::Status Select(const Selection& selection) {
    RETURN_IF_ERROR(RemoveBoundary());
    absl::flat_hash_set<absl::string_view> wanted(selection.targets.begin(),
                                                  selection.targets.end());
    for (const auto* tensors : {&selection.feeds, &selection.fetches}) {
      for (const std::string& tensor : *tensors) wanted.insert(TensorName::Parse(tensor).node);
    }
    for (Node& node : graph_) {
      if (!graph_.IsBoundary(node) && wanted.contains(node.name()))
        nodes_.emplace(node.name(), &node);
    }

    for (const std::string& feed : selection.feeds) {
      RETURN_IF_ERROR(WithContext(Feed(feed), "can't feed '", feed, "'"));
    }
    for (const std::string& fetch : selection.fetches) {
      RETURN_IF_ERROR(WithContext(Fetch(fetch), "can't fetch '", fetch, "'"));
    }
    for (const std::string& target : selection.targets) {
      const absl::StatusOr<Node*> node = FindNode(target, absl::StatusCode::kNotFound);
      RETURN_IF_ERROR(WithContext(node.status(), "can't run '", target, "'"));
      graph_.AddControlResult(*node);
    }
    graph_.EraseUnreachable();
    for (Node* node : graph_.Operations()) {
      DropControlInputs(*node, [&](const Node& source) { return graph_.IsBoundary(source); });
    }
    return absl::OkStatus();
  }

  // No shape below a feed of unknown shape may be taken on trust, not even an opaque node's.
  void InferShapesAfresh() {
    NodeMap<bool> is_below_inner_feed(graph_);
    for (const Node* parameter : inner_feeds_) is_below_inner_feed[parameter] = true;
    for (Node* node : graph_.Operations()) {
      node->ForEachPredecessor(
          [&](const Node* source) { is_below_inner_feed[node] |= is_below_inner_feed[source]; });
      if (is_below_inner_feed[node]) {
        for (Value* output : node->outputs()) output->set_type({output->dtype()});
      }
      UpdateShapes(*node);
    }
  }

 private:
  // A graph in the text form may come with parameters and results of its own.
  absl::Status RemoveBoundary() {
    graph_.ClearResults();
    for (Node* parameter : graph_.parameters()) {
      const TensorType& type = parameter->output()->type();
      ASSIGN_OR_RETURN(Node * placeholder,
                       InsertStandIn(ops_, graph_, *parameter, "Placeholder", {},
                                     {{"dtype", type.dtype}, {"shape", type.shape}}));
      parameter->ReplaceAllUsesWith(placeholder);
    }
    graph_.EraseParameters();
    return absl::OkStatus();
  }

  absl::Status Feed(const std::string& spelling) {
    const TensorName name = TensorName::Parse(spelling);
    ASSIGN_OR_RETURN(Value * value, FindValue(name));
    Value*& parameter = feeds_[{name.node, name.port}];
    if (parameter != nullptr) return InvalidArgument("it is fed more than once");

    Node* producer = value->node();
    const bool is_placeholder = producer->Has(kFeedable);
    parameter = graph_.AddParameter(
        spelling, {DTypeOf(*value), is_placeholder ? value->shape() : Shape::Unranked()});
    if (!is_placeholder) inner_feeds_.push_back(parameter->node());
    value->ReplaceAllUsesWith(parameter);
    // Any other producer still runs for those who wait for it.
    if (is_placeholder && producer->num_inputs() == 0) {
      producer->ReplaceControlUsesWith(parameter->node());
    }
    return absl::OkStatus();
  }

  absl::Status Fetch(const std::string& spelling) {
    const TensorName name = TensorName::Parse(spelling);
    ASSIGN_OR_RETURN(Value * value, FindValue(name));
    const auto fed = feeds_.find({name.node, name.port});
    graph_.AddResult(spelling, fed != feeds_.end() ? fed->second : value);
    return absl::OkStatus();
  }

  absl::StatusOr<Node*> FindNode(absl::string_view name, absl::StatusCode code_if_missing) const {
    if (const auto entry = nodes_.find(name); entry != nodes_.end()) return entry->second;
    std::vector<absl::string_view> names;
    for (const Node* node : graph_.Operations()) names.push_back(node->name());
    return absl::Status(code_if_missing, absl::StrCat("the graph has no node '", name, "'",
                                                      SuggestNames(name, names)));
  }

  absl::StatusOr<Value*> FindValue(const TensorName& name) {
    ASSIGN_OR_RETURN(Node * node, FindNode(name.node, absl::StatusCode::kInvalidArgument));
    const int count = node->num_outputs();
    if (name.port < count) return node->output(name.port);
    if (node->Has(kOpaque) && name.port < kMaxNodeOutputs) {
      return Widen(node, name.port + 1)->output(name.port);
    }
    return absl::OutOfRangeError(absl::StrCat(node->Describe(), " has ",
                                              count == 0 ? "no" : absl::StrCat("only ", count),
                                              count == 1 ? " output" : " outputs"));
  }

  // An opaque node is known to have only those outputs that the graph reads.
  Node* Widen(Node* node, int num_outputs) {
    NodeSpec spec = node->spec();
    spec.output_types.resize(num_outputs);
    Node* wider = graph_.Insert(std::move(spec), node->inputs(), node);
    wider->AddControlInputs(node->control_inputs());
    node->ReplaceAllUsesWith(wider);
    nodes_.erase(node->name());
    nodes_.emplace(wider->name(), wider);
    graph_.Erase(node);
    return wider;
  }

  const OpRegistry& ops_;
  Graph& graph_;
  // Those that the selection names. Valid until nodes are erased.
  absl::flat_hash_map<absl::string_view, Node*> nodes_;
  // Parameters, by node name and port.
  absl::flat_hash_map<std::pair<absl::string_view, int>, Value*> feeds_;
  std::vector<const Node*> inner_feeds_;
};

}  // namespace

absl::StatusOr<bool> Prune::operator()(Module& module, PassContext& /*context*/) const {
  Pruner pruner(module);
  RETURN_IF_ERROR(pruner.Select(selection));
  if (!keeps_defaults_feedable) {
    RETURN_IF_ERROR(UseDefaults(*module.ops, module.main, feedable_defaults));
  }
  // Nothing can be fed inside a function.
  for (auto& [name, function] : module.functions) {
    RETURN_IF_ERROR(UseDefaults(*module.ops, function.body));
  }
  pruner.InferShapesAfresh();
  return true;
}

void SelectUnusedNodes(const Graph& graph, Selection& selection) {
  NodeMap<bool> is_used(graph);
  const std::vector<Node*> nodes = graph.Operations();
  for (const Node* node : nodes) {
    node->ForEachPredecessor([&](const Node* source) { is_used[source] = true; });
  }
  for (const Node* node : nodes) {
    if (is_used[node]) continue;
    if (node->Has(kOpaque) || node->num_outputs() == 0) {
      selection.targets.push_back(node->name());
      continue;
    }
    for (int port = 0; port < node->num_outputs(); ++port) {
      selection.fetches.push_back(absl::StrCat(node->name(), ":", port));
    }
  }
}

}  // namespace planish
