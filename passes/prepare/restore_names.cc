#include "passes/prepare/restore_names.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"

namespace planish {
namespace {

// All that the selection asks of one node name.
struct Request {
  // By port: the parameter, and the position among the results.
  std::map<int, Value*> feeds;
  std::map<int, int> fetches;
  Node* target = nullptr;

  bool must_run() const { return !fetches.empty() || target != nullptr; }
  int num_ports() const {
    return 1 + std::max(feeds.empty() ? -1 : feeds.rbegin()->first,
                        fetches.empty() ? -1 : fetches.rbegin()->first);
  }
};

std::map<std::string, Request> RequestsOf(const Graph& graph) {
  std::map<std::string, Request> requests;
  for (const Node* parameter : graph.parameters()) {
    const TensorName name = TensorName::Parse(parameter->name());
    requests[std::string(name.node)].feeds[name.port] = parameter->output();
  }
  for (int i = 0; i < std::ssize(graph.results()); ++i) {
    const TensorName name = TensorName::Parse(graph.result_names()[i]);
    Request& request = requests[std::string(name.node)];
    if (!request.feeds.contains(name.port)) request.fetches[name.port] = i;
  }
  for (Node* target : graph.control_results()) requests[target->name()].target = target;
  return requests;
}

class BoundaryNamer {
 public:
  BoundaryNamer(Module& module, PassContext& context)
      : ops_(*module.ops),
        graph_(module.main),
        builder_(*module.ops, module.main),
        context_(context),
        requests_(RequestsOf(module.main)) {}

  absl::Status Run() {
    std::vector<Node*> bearers;
    // Feeds go first, since a fetch may be of a parameter.
    for (const bool with_feeds : {true, false}) {
      for (const auto& [name, request] : requests_) {
        if (request.feeds.empty() == with_feeds) continue;
        const absl::StatusOr<Node*> bearer = FindOrAddBearer(name, request);
        RETURN_IF_ERROR(WithContext(bearer.status(), "can't keep the name '", name, "'"));
        bearers.push_back(*bearer);
        is_bearer_.insert(*bearer);
      }
    }
    graph_.ClearResults();
    graph_.EraseParameters();
    // An order that a second export would keep, even if it makes the bearers or constants anew:
    // the graph's ends come last, by name, and a constant just before its first reader.
    for (Node* bearer : bearers) {
      if (!bearer->is_used() && !bearer->Is("Placeholder")) graph_.MoveToEnd(bearer);
    }
    for (Node* node : graph_.Operations()) {
      if (node->Has(kConstant) && node->is_used()) graph_.MoveToEnd(node);
    }
    for (Node* bearer : bearers) graph_.AddControlResult(bearer);
    return graph_.SortTopologically();
  }

 private:
  absl::StatusOr<Node*> FindOrAddBearer(const std::string& name, const Request& request) {
    if (request.feeds.empty()) {
      if (Node* producer = SoleProducer(request); producer && CanRename(*producer, name)) {
        producer->set_name(name);
        return producer;
      }
    } else if (request.num_ports() == 1 && !request.must_run()) {
      ASSIGN_OR_RETURN(Node * placeholder, AddPlaceholder(name, request.feeds.at(0)->type()));
      request.feeds.at(0)->node()->ReplaceAllUsesWith(placeholder);
      return placeholder;
    }
    return AddIdentity(name, request);
  }

  // The node that is the target and has every fetch on the right port, if there is one.
  Node* SoleProducer(const Request& request) const {
    Node* producer = request.target;
    for (const auto& [port, result] : request.fetches) {
      const Value* value = graph_.results()[result];
      if (producer == nullptr) producer = value->node();
      if (value->node() != producer || value->index() != port) return nullptr;
    }
    return producer;
  }

  // A placeholder is fed by its name, and state such as a variable is found by it.
  bool CanRename(const Node& node, const std::string& name) const {
    if (node.name() == name) return true;
    if (node.Has(kFeedable | kStateful) || is_bearer_.contains(&node)) return false;
    const auto own = requests_.find(node.name());
    return own == requests_.end() || SoleProducer(own->second) != &node;
  }

  absl::StatusOr<Node*> AddIdentity(const std::string& name, const Request& request) {
    ValueList inputs(request.num_ports(), nullptr);
    for (const auto& [port, result] : request.fetches) {
      inputs[port] = graph_.results()[result];
      RETURN_IF_ERROR(CheckTypeIsKnown(inputs[port]->type()));
    }
    for (const auto& [port, parameter] : request.feeds) {
      // If the node runs for another port's sake, all its inputs do, so none may need a feed.
      const std::string label = absl::StrCat(name, "/feed_", port);
      ASSIGN_OR_RETURN(Node * source, request.must_run()
                                          ? AddEmptyDefault(label, parameter->type())
                                          : AddPlaceholder(label, parameter->type()));
      inputs[port] = source->output();
    }
    // Nobody asked for the ports in between.
    std::ranges::replace(inputs, nullptr, static_cast<Value*>(inputs.back()));

    ASSIGN_OR_RETURN(Node * identity,
                     builder_.Add(inputs.size() == 1 ? "Identity" : "IdentityN", name, inputs));
    if (request.target != nullptr) identity->AddControlInput(request.target);
    for (const auto& [port, parameter] : request.feeds) {
      parameter->ReplaceAllUsesWith(identity->output(port));
      parameter->node()->ReplaceControlUsesWith(identity);
    }
    context_.Count("identities added");
    return identity;
  }

  absl::StatusOr<Node*> AddPlaceholder(const std::string& name, const TensorType& type) {
    RETURN_IF_ERROR(CheckTypeIsKnown(type));
    // First, where a second export would put it too.
    ASSIGN_OR_RETURN(NodeSpec spec,
                     MakeNodeSpec(*ops_.Find("Placeholder"), name,
                                  {{"dtype", type.dtype}, {"shape", type.shape}}, {}));
    spec.output_types = {type};
    return graph_.Insert(std::move(spec), {}, first_operation_);
  }

  // Unlike a bare constant, it says nothing about the shape of what will be fed.
  absl::StatusOr<Node*> AddEmptyDefault(const std::string& name, const TensorType& type) {
    RETURN_IF_ERROR(CheckTypeIsKnown(type));
    ASSIGN_OR_RETURN(Tensor empty, Tensor::Allocate(type.dtype, {0}));
    ASSIGN_OR_RETURN(Value * constant, builder_.Constant(name + "/default", std::move(empty)));
    return builder_.Add("PlaceholderWithDefault", name, {constant}, {{"shape", Shape::Unranked()}});
  }

  static absl::Status CheckTypeIsKnown(const TensorType& type) {
    if (type.dtype != DType::kUnknown) return absl::OkStatus();
    return InvalidArgument("it belongs to an unknown op, and nothing tells its type");
  }

  const OpRegistry& ops_;
  Graph& graph_;
  Node* const first_operation_ = &*std::next(graph_.begin(), std::ssize(graph_.parameters()));
  GraphBuilder builder_;
  PassContext& context_;
  const std::map<std::string, Request> requests_;
  absl::flat_hash_set<const Node*> is_bearer_;
};

bool HasItsOriginalName(const Node& node) {
  const Origin& origin = node.origins().front();
  return origin.caller() == nullptr && origin.node_name() == node.name();
}

// The boundary has first pick, then the user's own nodes, then those that passes made.
void MakeNamesUnique(Graph& graph) {
  NameUniquer uniquer(graph.num_operations());
  NodeMap<bool> is_named(graph);
  const auto claim = [&](Node* node) {
    if (std::exchange(is_named[node], true) || uniquer.TryBorrow(node->name())) return;
    node->set_name(uniquer.Claim(node->name()));
  };
  for (Node* parameter : graph.parameters()) claim(parameter);
  for (Node* node : graph.control_results()) claim(node);
  const std::vector<Node*> nodes = graph.Operations();
  for (Node* node : nodes) {
    if (HasItsOriginalName(*node)) claim(node);
  }
  for (Node* node : nodes) claim(node);
}

}  // namespace

absl::StatusOr<bool> RestoreNames(Module& module, PassContext& context) {
  RETURN_IF_ERROR(BoundaryNamer(module, context).Run());
  for (Graph* graph : module.Graphs()) MakeNamesUnique(*graph);
  return true;
}

}  // namespace planish
