#include "passes/control/call_expansion.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/inference.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

bool Reads(const Node& node, const Node* source) {
  return std::ranges::count(node.inputs(), source, &Value::node) > 0;
}

// Names would otherwise grow with the depth of the calls. Origins keep the whole stack.
std::string ScopeOf(const Node& call) {
  constexpr size_t kEnd = 48;
  const absl::string_view name = call.name();
  if (name.size() <= 2 * kEnd + 3) return call.name();
  return absl::StrCat(name.substr(0, kEnd), "...", name.substr(name.size() - kEnd));
}

class CallExpander {
 public:
  CallExpander(const OpRegistry& ops, Graph& graph, Node& call, const Function& callee,
               const CallGraph& calls, Dependences& dependences)
      : ops_(ops),
        graph_(graph),
        call_(call),
        body_(callee.body),
        calls_(calls),
        dependences_(dependences),
        forbids_compiling_(call.attrs().HasFlag("_XlaCompile", false) ||
                           callee.attrs.HasFlag("_XlaCompile", false)),
        images_(callee.body) {}

  absl::StatusOr<std::vector<Node*>> Run() && {
    RETURN_IF_ERROR(Enter());
    for (const Node* node : body_.Operations()) Copy(*node);
    const NodeList effects = LastEffects();
    RETURN_IF_ERROR(ReplaceOutputs(effects));
    if (!call_.control_uses().empty()) RETURN_IF_ERROR(ReplaceControlUses(effects));
    graph_.Erase(&call_);
    return std::move(added_);
  }

 private:
  // What became of a node of the body: a parameter has an argument, and any other a copy.
  struct Image {
    Value* argument = nullptr;
    Node* copy = nullptr;
    // Whether it waits for the call's start, directly or not.
    bool awaits_start = false;
    // Counts only the body's own effects.
    bool follows_effect = false;
  };

  // Binds the parameters, and finds what the body must wait for.
  absl::Status Enter() {
    NodeList control_deps = call_.control_inputs();
    NodeList effects;
    for (int i = 0; i < call_.num_inputs(); ++i) {
      const Node* parameter = body_.parameters()[i];
      Value* argument = images_[parameter].argument = call_.input(i);
      Node* source = argument->node();
      if (IsDataflowControl(*source)) {
        // Only an edge from one side of a Switch tells whether that side is live.
        ASSIGN_OR_RETURN(source, AddIdentity(absl::StrCat("/input_", i), argument,
                                             parameter->output()->dtype(), {}));
      }
      if (dependences_.IsConditional(*source)) {
        control_deps.push_back(source);
      } else if (dependences_.FollowsEffect(*source)) {
        effects.push_back(source);
      }
    }
    ASSIGN_OR_RETURN(start_, Join("/start", std::move(control_deps)));
    ASSIGN_OR_RETURN(earlier_effects_, Join("/arguments", std::move(effects)));
    return absl::OkStatus();
  }

  void Copy(const Node& original) {
    NodeSpec spec = original.spec();
    spec.name = absl::StrCat(scope_, "/", spec.name);
    for (Origin& origin : spec.origins) origin = origin.CalledFrom(call_.origins().front());
    if (forbids_compiling_ && !original.Has(kConstant)) spec.attrs.Set("_XlaCompile", false);
    ValueList inputs;
    for (const Value* input : original.inputs()) inputs.push_back(ImageOf(*input));
    Node* copy = graph_.Insert(std::move(spec), inputs, &call_);
    for (const Node* source : original.control_inputs()) {
      if (images_[source].copy != nullptr) copy->AddControlInput(images_[source].copy);
    }

    Image& image = images_[&original];
    image.copy = copy;
    original.ForEachPredecessor([&](const Node* source) {
      image.awaits_start |= images_[source].awaits_start;
      image.follows_effect |= images_[source].follows_effect;
    });
    // A constant waits for the start only to get into a branch or a frame: it folds better without.
    if (start_ != nullptr && !image.awaits_start &&
        (!original.Has(kConstant) || dependences_.IsConditional(call_))) {
      Await(*copy, start_);
      image.awaits_start = true;
    }
    if (!image.follows_effect && calls_.HasEffects(original)) {
      if (earlier_effects_ != nullptr) Await(*copy, earlier_effects_);
      image.follows_effect = true;
    }
    UpdateShapes(*copy);
    Note(copy);
  }

  static void Await(Node& node, Node* source) {
    if (!Reads(node, source)) node.AddControlInput(source);
  }

  // The nodes that must have finished before the call counts as done.
  NodeList LastEffects() const {
    NodeList effects;
    if (earlier_effects_ != nullptr) effects.push_back(earlier_effects_);
    for (const Node* node : body_.control_results()) {
      if (images_[node].copy != nullptr) effects.push_back(images_[node].copy);
    }
    NodeList used_results;
    for (int i = 0; i < call_.num_outputs(); ++i) {
      const Image& image = images_[body_.results()[i]->node()];
      if (image.follows_effect) effects.push_back(image.copy);
      if (!call_.output(i)->uses().empty()) used_results.push_back(image.copy);
    }
    // A sole result often comes after all of them, and then it needs no further edge.
    if (!effects.empty() && used_results.size() == 1 && used_results[0] != nullptr) {
      effects.push_back(used_results[0]);
    }
    return Latest(std::move(effects));
  }

  absl::Status ReplaceOutputs(const NodeList& effects) {
    ASSIGN_OR_RETURN(Node * done, Join("/effects", effects));
    for (int i = 0; i < call_.num_outputs(); ++i) {
      Value* output = call_.output(i);
      if (output->uses().empty()) continue;
      const Value& result = *body_.results()[i];
      Value* value = ImageOf(result);
      NodeList awaited;
      if (done != nullptr && done != value->node()) awaited.push_back(done);
      if (start_ != nullptr && start_ != value->node() && !images_[result.node()].awaits_start) {
        awaited.push_back(start_);
      }
      if (!awaited.empty() || value->dtype() != output->dtype()) {
        ASSIGN_OR_RETURN(Node * identity,
                         AddIdentity(absl::StrCat("/output_", i), value, output->dtype(), awaited));
        value = identity->output();
      }
      output->ReplaceAllUsesWith(value);
    }
    return absl::OkStatus();
  }

  absl::Status ReplaceControlUses(NodeList awaited) {
    if (start_ != nullptr) awaited.push_back(start_);
    for (const Value* result : body_.results()) awaited.push_back(ImageOf(*result)->node());
    awaited = Latest(std::move(awaited));
    // A control result is asked for by name, so it needs a node of its own.
    if (awaited.size() != 1 || graph_.IsControlResult(call_)) {
      ASSIGN_OR_RETURN(Node * done, AddNode("NoOp", "", {}, {}, awaited));
      awaited = {done};
    }
    call_.ReplaceControlUsesWith(awaited.front());
    return absl::OkStatus();
  }

  Value* ImageOf(const Value& value) const {
    const Image& image = images_[value.node()];
    return image.copy != nullptr ? image.copy->output(value.index()) : image.argument;
  }

  // Drops the nodes that it is pointless to wait for, or that another of them waits for.
  NodeList Latest(NodeList nodes) const {
    if (nodes.empty()) return nodes;
    const absl::flat_hash_set<const Node*> listed(nodes.begin(), nodes.end());
    absl::flat_hash_set<const Node*> implied;
    for (auto node = added_.rbegin(); node != added_.rend(); ++node) {
      if (!listed.contains(*node) && !implied.contains(*node)) continue;
      (*node)->ForEachPredecessor([&](const Node* source) { implied.insert(source); });
    }
    NodeList latest;
    for (Node* node : nodes) {
      if (implied.insert(node).second && !IsAlwaysReady(graph_, *node)) latest.push_back(node);
    }
    return latest;
  }

  // One node to wait for in place of all these, or null if there is nothing to wait for.
  absl::StatusOr<Node*> Join(absl::string_view suffix, NodeList nodes) {
    nodes = Latest(std::move(nodes));
    if (nodes.size() > 1) return AddNode("NoOp", suffix, {}, {}, nodes);
    return nodes.empty() ? nullptr : nodes.front();
  }

  absl::StatusOr<Node*> AddIdentity(absl::string_view suffix, Value* value, DType dtype,
                                    const NodeList& awaited) {
    return AddNode("Identity", suffix, {value}, {{"T", dtype}}, awaited);
  }

  absl::StatusOr<Node*> AddNode(absl::string_view op_name, absl::string_view suffix,
                                absl::Span<Value* const> inputs, AttrMap attrs,
                                const NodeList& awaited) {
    ASSIGN_OR_RETURN(Node * node,
                     InsertStandIn(ops_, graph_, call_, op_name, inputs, std::move(attrs)));
    node->set_name(absl::StrCat(call_.name(), suffix));
    node->AddControlInputs(awaited);
    Note(node);
    return node;
  }

  void Note(Node* node) {
    added_.push_back(node);
    dependences_.Add(*node);
  }

  const OpRegistry& ops_;
  Graph& graph_;
  Node& call_;
  const Graph& body_;
  const CallGraph& calls_;
  Dependences& dependences_;
  const bool forbids_compiling_;
  const std::string scope_ = ScopeOf(call_);
  NodeMap<Image> images_;
  std::vector<Node*> added_;
  // What the whole body waits for, and what its effects do. Either may be null.
  Node* start_ = nullptr;
  Node* earlier_effects_ = nullptr;
};

}  // namespace

absl::StatusOr<std::vector<Node*>> ExpandCall(const OpRegistry& ops, Graph& graph, Node& call,
                                              const Function& callee, const CallGraph& calls,
                                              Dependences& dependences) {
  return CallExpander(ops, graph, call, callee, calls, dependences).Run();
}

}  // namespace planish
