#include "passes/cluster/outlining.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "passes/analysis/dependences.h"
#include "passes/analysis/in_place.h"

namespace planish {
namespace {

using Check = absl::FunctionRef<absl::Status(const Node&)>;
using Refusal = absl::FunctionRef<void(const Node&, absl::string_view)>;

class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int Find(int element) {
    while (parents_[element] != element) element = parents_[element] = parents_[parents_[element]];
    return element;
  }
  void Unite(int a, int b) { parents_[Find(a)] = Find(b); }

 private:
  std::vector<int> parents_;
};

// Decides which nodes go together.
class Partitioner {
 public:
  Partitioner(const Module& module, Check check, Refusal refuse)
      : graph_(module.main),
        calls_(module),
        dependences_(graph_, calls_),
        check_(check),
        refuse_(refuse),
        places_(graph_) {}

  std::vector<Members> Run(Grouping grouping, size_t max_members) {
    NumberStages();
    std::vector<Members> clusters = Group(grouping, max_members);
    for (Members& members : clusters) TrimViews(members);
    // Nodes that are only waited for give a cluster nothing to compute.
    std::erase_if(clusters, [&](const Members& members) {
      return std::ranges::none_of(members, [&](const Node* node) { return IsReadOutside(*node); });
    });
    return clusters;
  }

 private:
  static constexpr int kOutside = -1;

  using Zone = std::pair<int, LiveConditions::Id>;

  struct Place {
    bool is_candidate = false;
    // For a node that is not a candidate: the first stage that may read it.
    int stage = 0;
    int cluster = kOutside;
  };

  absl::Status CheckCandidate(const Node& node) const {
    if (node.attrs().HasFlag("_XlaCompile", false)) {
      return Unimplemented("it is marked _XlaCompile=false");
    }
    RETURN_IF_ERROR(check_(node));
    if (calls_.HasEffects(node) && !IsAssert(node)) return Unimplemented("it has an effect");
    return absl::OkStatus();
  }

  void NumberStages() {
    const InPlaceOrder order = OrderForInPlace(graph_);
    for (Node* node : order.nodes) {
      Place& place = places_[node];
      // Constants belong to no cluster: each one that reads them gets a copy.
      if (!node->Has(kConstant)) {
        const absl::Status status = CheckCandidate(*node);
        place.is_candidate = status.ok();
        if (status.ok()) {
          candidates_.push_back(node);
        } else {
          refuse_(*node, status.message());
        }
      }
      const auto follow = [&](const Node* source) {
        const bool leaves_candidates = places_[source].is_candidate && !place.is_candidate;
        place.stage = std::max(place.stage, places_[source].stage + (leaves_candidates ? 1 : 0));
      };
      node->ForEachPredecessor(follow);
      // A cluster that read a tensor both before and after its update would force a copy.
      if (const auto readers = order.anti_dependences.find(node);
          readers != order.anti_dependences.end()) {
        std::ranges::for_each(readers->second, follow);
      }
    }
  }

  // A cluster runs or is dead as a whole. Within a stage, edges lead only to narrower conditions.
  Zone ZoneOf(const Node& node) const {
    return {places_[&node].stage, dependences_.ConditionOf(node)};
  }

  DisjointSets ConnectWithinZones() const {
    DisjointSets components(graph_.id_limit());
    for (const Node* node : candidates_) {
      node->ForEachPredecessor([&](const Node* source) {
        if (places_[source].is_candidate && ZoneOf(*source) == ZoneOf(*node)) {
          components.Unite(node->id(), source->id());
        }
      });
    }
    return components;
  }

  // A group that is too large is cut along the order, so edges between its parts point one way.
  std::vector<Members> Group(Grouping grouping, size_t max_members) {
    DisjointSets components = ConnectWithinZones();
    std::vector<Members> clusters;
    absl::flat_hash_map<std::pair<Zone, int>, int> open_clusters;
    for (Node* node : candidates_) {
      Place& place = places_[node];
      const int component = grouping == Grouping::kWidest ? 0 : components.Find(node->id());
      int& open = open_clusters.try_emplace({ZoneOf(*node), component}, kOutside).first->second;
      if (open == kOutside || clusters[open].size() == max_members) {
        open = static_cast<int>(clusters.size());
        clusters.emplace_back();
      }
      place.cluster = open;
      clusters[open].push_back(node);
    }
    return clusters;
  }

  // A view that only passes through its cluster would cost a copy there, and is free outside.
  void TrimViews(Members& members) {
    absl::flat_hash_set<const Node*> views_of_inputs;
    for (const Node* member : members) {
      const auto is_input = [&](const Value* value) {
        return places_[value->node()].cluster != places_[member].cluster ||
               views_of_inputs.contains(value->node());
      };
      if (member->Has(kView) && std::ranges::all_of(member->inputs(), is_input) &&
          !member->has_control_inputs() && IsWorthReusing(member->output()->type())) {
        views_of_inputs.insert(member);
      }
    }
    for (auto member = members.rbegin(); member != members.rend(); ++member) {
      if (!(*member)->Has(kView)) continue;
      const bool passes_through = views_of_inputs.contains(*member) && IsReadOutside(**member);
      if (IsNeededInside(**member) && !passes_through) continue;
      places_[*member].cluster = kOutside;
      refuse_(**member, "it is a view, which is free outside a cluster");
    }
    std::erase_if(members, [&](const Node* node) { return places_[node].cluster == kOutside; });
  }

  bool IsReadOutside(const Node& node) const {
    const auto is_outside = [&](const Use& use) { return !AreTogether(*use.user, node); };
    return std::ranges::any_of(node.outputs(), [&](const Value* output) {
      return std::ranges::any_of(output->uses(), is_outside);
    });
  }

  // Whether a node of its cluster reads it, or waits for it.
  bool IsNeededInside(const Node& node) const {
    const auto is_inside = [&](const Use& use) { return AreTogether(*use.user, node); };
    return std::ranges::any_of(node.control_uses(), is_inside) ||
           std::ranges::any_of(node.outputs(), [&](const Value* output) {
             return std::ranges::any_of(output->uses(), is_inside);
           });
  }

  bool AreTogether(const Node& a, const Node& b) const {
    return places_[&a].cluster == places_[&b].cluster;
  }

  const Graph& graph_;
  const CallGraph calls_;
  const Dependences dependences_;
  const Check check_;
  const Refusal refuse_;
  NodeMap<Place> places_;
  std::vector<Node*> candidates_;
};

// Moves one cluster's nodes into a function. The call may end up out of order.
class Outliner {
 public:
  Outliner(Module& module, const std::string& name)
      : module_(module), name_(name), body_(module.functions[name].body) {}

  absl::StatusOr<Node*> Run(const Members& members, const OpDef& op) {
    for (const Node* member : members) {
      ValueList inputs;
      for (Value* input : member->inputs()) inputs.push_back(Import(input));
      Node* copy = copies_[member] = body_.Insert(member->spec(), inputs);
      ImportControlEdges(*member, *copy);
    }
    ValueList escaping;
    for (const Node* member : members) {
      for (Value* output : member->outputs()) {
        const auto is_outside = [&](const Use& use) { return !copies_.contains(use.user); };
        if (std::ranges::none_of(output->uses(), is_outside)) continue;
        escaping.push_back(output);
        body_.AddResult("", Import(output));
      }
    }

    ASSIGN_OR_RETURN(Node * call, AddCall(op, members, escaping));
    for (int i = 0; i < call->num_outputs(); ++i) escaping[i]->ReplaceAllUsesWith(call->output(i));
    for (auto member = members.rbegin(); member != members.rend(); ++member) {
      (*member)->ReplaceControlUsesWith(call);
      module_.main.Erase(*member);
    }
    return call;
  }

 private:
  // The call waits for all that its members waited for, and runs each that anything waits for.
  void ImportControlEdges(const Node& member, Node& copy) {
    for (Node* source : member.control_inputs()) {
      if (const auto inside = copies_.find(source); inside != copies_.end()) {
        copy.AddControlInput(inside->second);
      } else {
        awaited_.push_back(source);
      }
    }
    if (!member.control_uses().empty()) body_.AddControlResult(&copy);
  }

  // The body's counterpart of a value of the main graph.
  Value* Import(Value* value) {
    Node* source = value->node();
    if (const auto copy = copies_.find(source); copy != copies_.end()) {
      return copy->second->output(value->index());
    }
    Value*& imported = imports_[value];
    if (imported != nullptr) return imported;
    if (source->Has(kConstant)) {
      if (source->has_control_inputs()) awaited_.push_back(source);
      imported = body_.Insert(source->spec(), {})->output();
    } else {
      arguments_.push_back(value);
      imported = body_.AddParameter(source->name(), value->type());
    }
    return imported;
  }

  absl::StatusOr<Node*> AddCall(const OpDef& op, const Members& members, const ValueList& results) {
    AttrMap attrs = {{"f", FunctionRef{name_}}, {"Tout", Attr::ListOf(DTypesOf(results))}};
    ASSIGN_OR_RETURN(NodeSpec spec,
                     MakeNodeSpec(op, name_, std::move(attrs), DTypesOf(arguments_)));
    for (size_t i = 0; i < results.size(); ++i) spec.output_types[i] = results[i]->type();
    for (const Node* member : members) {
      spec.origins.insert(spec.origins.end(), member->origins().begin(), member->origins().end());
    }
    Node* call = module_.main.Insert(std::move(spec), arguments_, members.back());
    call->AddControlInputs(awaited_);
    return call;
  }

  Module& module_;
  const std::string& name_;
  Graph& body_;
  absl::flat_hash_map<const Node*, Node*> copies_;
  absl::flat_hash_map<const Value*, Value*> imports_;
  ValueList arguments_;
  NodeList awaited_;
};

}  // namespace

bool IsAssert(const Node& node) { return node.Has(kCheck) && node.num_outputs() == 0; }

std::vector<Members> Partition(const Module& module, Grouping grouping, size_t max_members,
                               Check check, Refusal refuse) {
  return Partitioner(module, check, refuse).Run(grouping, max_members);
}

absl::StatusOr<NodeList> Outline(Module& module, const std::vector<Members>& groups,
                                 absl::string_view op, absl::string_view prefix) {
  const OpDef* definition = module.ops->Find(op);
  if (definition == nullptr) return NotFound("unknown op ", op);
  NameUniquer names;
  for (const auto& [name, function] : module.functions) names.Claim(name);
  NodeList calls;
  for (const Members& members : groups) {
    const std::string name = names.Claim(absl::StrCat(prefix, calls.size()));
    ASSIGN_OR_RETURN(Node * call, Outliner(module, name).Run(members, *definition));
    calls.push_back(call);
  }
  RETURN_IF_ERROR(module.main.SortTopologically());
  return calls;
}

}  // namespace planish
