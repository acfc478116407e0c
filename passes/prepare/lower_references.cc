#include "passes/prepare/lower_references.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/inference.h"
#include "ops/state/variable.h"
#include "passes/analysis/pass_throughs.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

enum class Role {
  // Takes only values.
  kNone,
  kDeclares,
  // These take a reference, and give it back.
  kForwards,
  kWrites,
  // Takes a reference, and gives a value.
  kConsumes,
};

struct Translation {
  Role role = Role::kNone;
  // The op that does the same with a handle.
  absl::string_view op;
};

const Translation& TranslationOf(const Node& node) {
  using enum Role;
  static constexpr Translation kUnchanged;
  static const auto& table = *new absl::flat_hash_map<absl::string_view, Translation>{
      {"Variable", {kDeclares, "VarHandleOp"}},
      {"VariableV2", {kDeclares, "VarHandleOp"}},
      {"TemporaryVariable", {kDeclares, "VarHandleOp"}},
      {"Identity", {kForwards, "Identity"}},
      {"Switch", {kForwards, "Switch"}},
      {"Enter", {kForwards, "Enter"}},
      {"RefIdentity", {kForwards, "Identity"}},
      {"RefSwitch", {kForwards, "Switch"}},
      {"RefMerge", {kForwards, "Merge"}},
      {"RefEnter", {kForwards, "Enter"}},
      {"RefExit", {kForwards, "Exit"}},
      {"RefNextIteration", {kForwards, "NextIteration"}},
      {"Assign", {kWrites, "AssignVariableOp"}},
      {"AssignAdd", {kWrites, "AssignAddVariableOp"}},
      {"AssignSub", {kWrites, "AssignSubVariableOp"}},
      {"StridedSliceAssign", {kWrites, "ResourceStridedSliceAssign"}},
      {"ScatterUpdate", {kWrites, "ResourceScatterUpdate"}},
      {"ScatterAdd", {kWrites, "ResourceScatterAdd"}},
      {"ScatterSub", {kWrites, "ResourceScatterSub"}},
      {"ScatterMul", {kWrites, "ResourceScatterMul"}},
      {"ScatterDiv", {kWrites, "ResourceScatterDiv"}},
      {"ScatterMin", {kWrites, "ResourceScatterMin"}},
      {"ScatterMax", {kWrites, "ResourceScatterMax"}},
      {"ScatterNdUpdate", {kWrites, "ResourceScatterNdUpdate"}},
      {"ScatterNdAdd", {kWrites, "ResourceScatterNdAdd"}},
      {"ScatterNdSub", {kWrites, "ResourceScatterNdSub"}},
      {"ScatterNdMin", {kWrites, "ResourceScatterNdMin"}},
      {"ScatterNdMax", {kWrites, "ResourceScatterNdMax"}},
      {"CountUpTo", {kConsumes, "ResourceCountUpTo"}},
      {"IsVariableInitialized", {kConsumes, "VarIsInitializedOp"}},
      {"DestroyTemporaryVariable", {kConsumes, "ReadVariableOp"}}};
  const auto entry = table.find(node.op().name());
  return entry != table.end() && !node.Has(kOpaque) ? entry->second : kUnchanged;
}

Role RoleOf(const Node& node) { return TranslationOf(node).role; }

bool MayBeVariable(const OpDef& op) { return op.Has(kStateful); }

// The leading inputs that may be references.
absl::Span<Value* const> ReferenceInputs(const Node& node) {
  if (RoleOf(node) == Role::kNone) return {};
  return node.Is("RefMerge") ? node.inputs() : node.inputs().subspan(0, 1);
}

ValueList ReferenceOutputs(const Node& node) {
  if (RoleOf(node) == Role::kConsumes) return {};
  return node.Is("RefMerge") ? ValueList{node.output(0)} : node.outputs();
}

NodeList ReferenceUsers(const Node& node) {
  NodeList users;
  for (const Value* output : ReferenceOutputs(node)) {
    for (const auto& [user, index] : output->uses()) {
      if (index < std::ssize(ReferenceInputs(*user))) users.push_back(user);
    }
  }
  return users;
}

bool IsView(const Node& node) { return SharesBuffer(node) && node.num_outputs() == 1; }

// Whether the node takes a tensor, as it is, into a branch or into every iteration of a loop.
bool EntersRegion(const Node& node) {
  return !node.Has(kOpaque) &&
         (node.Is("Switch") || (node.Is("Enter") && node.attrs().Bool("is_constant")));
}

// The nodes that a variable reaches by references. The plain forms of Switch and Enter need to hand
// one on only if the variable `is_overwritten`, and a loop variable's Enter never does.
absl::flat_hash_set<const Node*> NodesReachedBy(const Node& variable, bool is_overwritten) {
  absl::flat_hash_set<const Node*> reached = {&variable};
  for (std::vector<const Node*> pending = {&variable}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    for (const Node* user : ReferenceUsers(*node)) {
      const bool is_plain = user->Is("Switch") || user->Is("Enter");
      if (is_plain && !(is_overwritten && EntersRegion(*user))) continue;
      if (reached.insert(user).second) pending.push_back(user);
    }
  }
  return reached;
}

bool Writes(const Node* node) { return RoleOf(*node) == Role::kWrites || node->Is("CountUpTo"); }

class Lowerer {
 public:
  Lowerer(const OpRegistry& ops, Graph& graph, const absl::flat_hash_set<std::string>& resized)
      : ops_(ops), graph_(graph), resized_(resized) {}

  absl::StatusOr<int> Run() {
    std::vector<Node*> nodes = graph_.Operations();
    ChooseMembers(nodes);
    if (!overwritten_.empty()) {
      for (Node* node : nodes) RETURN_IF_ERROR(SinkViews(node));
      nodes = graph_.Operations();
      ChooseMembers(nodes);
    }
    if (members_.empty()) return 0;
    int variables = 0;
    for (Node* node : nodes) {
      if (!members_.contains(node)) continue;
      variables += RoleOf(*node) == Role::kDeclares ? 1 : 0;
      RETURN_IF_ERROR(Translate(*node));
    }
    CloseLoops();
    RETURN_IF_ERROR(InsertReads());
    graph_.EraseIf([&](const Node& node) { return members_.contains(&node); });
    UpdateShapes(graph_);
    return variables;
  }

 private:
  // Takes the nodes that a variable reaches by references, less those connected to an obstacle.
  void ChooseMembers(const std::vector<Node*>& nodes) {
    members_.clear();
    for (const Node* node : nodes) {
      if (RoleOf(*node) != Role::kDeclares) continue;
      absl::flat_hash_set<const Node*> reached = NodesReachedBy(*node, /*is_overwritten=*/false);
      // Assigning another shape replaces the buffer.
      if (std::ranges::any_of(reached, Writes) &&
          !resized_.contains(node->origins().front().node_name())) {
        reached = NodesReachedBy(*node, /*is_overwritten=*/true);
        overwritten_.insert(reached.begin(), reached.end());
      }
      members_.insert(reached.begin(), reached.end());
    }
    std::vector<const Node*> pending;
    for (const Node* node : members_) {
      if (IsObstacle(*node)) pending.push_back(node);
    }
    while (!pending.empty()) {
      const Node* node = pending.back();
      pending.pop_back();
      if (members_.erase(node) == 0) continue;
      for (const Node* user : ReferenceUsers(*node)) pending.push_back(user);
      for (const Value* input : ReferenceInputs(*node)) pending.push_back(input->node());
    }
  }

  bool SharesOverwrittenBuffer(const Node* node) const {
    while (!overwritten_.contains(node) && (IsView(*node) || EntersRegion(*node)))
      node = node->input(0)->node();
    return overwritten_.contains(node);
  }

  // Moves the views before a Switch or Enter behind it, so that it takes the reference itself.
  absl::Status SinkViews(Node* entry) {
    while (EntersRegion(*entry)) {
      Node& view = *entry->input(0)->node();
      if (!IsView(view) || overwritten_.contains(&view) || !SharesOverwrittenBuffer(&view)) break;
      NodeList entries;
      for (Value* operand : view.inputs()) {
        ValueList inputs(entry->inputs().begin(), entry->inputs().end());
        inputs[0] = operand;
        AttrMap attrs = entry->attrs();
        attrs.Set("T", operand->dtype());
        ASSIGN_OR_RETURN(entries.emplace_back(),
                         InsertStandIn(ops_, graph_, *entry, entry->op().name(), inputs, attrs));
        entries.back()->AddControlInputs(entry->control_inputs());
        entries.back()->AddControlInputs(view.control_inputs());
      }
      for (Value* output : entry->outputs()) {
        ValueList inputs;
        for (const Node* each : entries) inputs.push_back(each->output(output->index()));
        output->ReplaceAllUsesWith(graph_.Insert(view.spec(), inputs, entry)->output());
      }
      entry->ReplaceControlUsesWith(entries[0]);
      graph_.Erase(std::exchange(entry, entries[0]));
    }
    return absl::OkStatus();
  }

  bool IsObstacle(const Node& member) const {
    for (const Value* input : ReferenceInputs(member)) {
      const Node& source = *input->node();
      if (!members_.contains(&source) || std::ranges::count(ReferenceOutputs(source), input) == 0) {
        return true;
      }
    }
    // An unknown op may need the reference, and no read can go on a back edge.
    const auto needs_reference = [&](const Use& use) {
      return (use.user->Has(kOpaque) && !member.Is("Identity")) ||
             (IsBackEdgeSource(member) && !use.user->Is("RefMerge"));
    };
    return std::ranges::any_of(ReferenceOutputs(member), [&](const Value* output) {
      return std::ranges::any_of(output->uses(), needs_reference);
    });
  }

  AttrMap TranslateAttrs(const Node& node) const {
    const auto& [role, op] = TranslationOf(node);
    AttrMap attrs;
    for (const AttrSpec& spec : ops_.Find(op)->signature.attrs) {
      if (const Attr* attr = node.attrs().Find(spec.name)) attrs.Set(spec.name, *attr);
    }
    if (role == Role::kForwards) attrs.Set("T", DType::kResource);
    if (node.Is("DestroyTemporaryVariable")) attrs.Set("dtype", node.output()->dtype());
    if (role != Role::kDeclares) return attrs;

    const std::string& name = node.origins().front().node_name();
    if (node.Is("TemporaryVariable")) {
      attrs.Set("shared_name", kAnonymousName);
    } else if (attrs.String("shared_name").empty()) {
      attrs.Set("shared_name", name);
    }
    attrs.Set("shape", resized_.contains(name) ? Shape::Unranked() : node.output()->shape());
    return attrs;
  }

  absl::Status Translate(Node& node) {
    const auto& [role, op] = TranslationOf(node);
    if (ops_.Find(op) == nullptr) return NotFound("unknown op ", op);
    ValueList inputs(node.inputs().begin(), node.inputs().end());
    const size_t references = ReferenceInputs(node).size();
    Value* any_handle = nullptr;
    for (size_t i = 0; i < references; ++i) {
      const auto handle = handles_.find(inputs[i]);
      inputs[i] = handle != handles_.end() ? (any_handle = handle->second) : nullptr;
    }
    if (references > 0 && any_handle == nullptr) {
      return InvalidArgument(node.Describe(), " has no input but back edges");
    }
    std::ranges::replace(inputs, nullptr, any_handle);  // Until CloseLoops.

    ASSIGN_OR_RETURN(Node * heir,
                     InsertStandIn(ops_, graph_, node, op, inputs, TranslateAttrs(node)));
    heir->AddControlInputs(node.control_inputs());
    if (node.Is("RefMerge")) merges_.emplace_back(&node, heir);
    if (Writes(&node)) writes_.insert(heir);
    if (role == Role::kWrites && !node.output()->uses().empty()) {
      Node* write = heir;
      write->set_name(node.name() + "/write");
      ASSIGN_OR_RETURN(heir, InsertStandIn(ops_, graph_, node, "Identity", {inputs[0]}));
      heir->AddControlInput(write);
    }

    const int reference_outputs = static_cast<int>(ReferenceOutputs(node).size());
    for (int port = 0; port < heir->num_outputs(); ++port) {
      if (port < reference_outputs) {
        handles_[node.output(port)] = heir->output(port);
      } else {
        node.output(port)->ReplaceAllUsesWith(heir->output(port));
      }
    }
    node.ReplaceControlUsesWith(heir);
    return absl::OkStatus();
  }

  void CloseLoops() {
    for (const auto& [merge, heir] : merges_) {
      for (int i = 0; i < merge->num_inputs(); ++i) heir->SetInput(i, handles_.at(merge->input(i)));
    }
  }

  absl::Status InsertReads() {
    NodeMap<bool> follows_write(graph_);
    std::vector<Node*> users = graph_.Operations();
    users.push_back(graph_.return_node());
    for (Node* user : users) {
      if (members_.contains(user)) continue;
      NodeList control_deps;
      for (Node* source : SourcesOf(*user)) {
        if (follows_write[source]) control_deps.push_back(source);
      }
      follows_write[user] = !control_deps.empty() || writes_.contains(user) ||
                            (user->Is("Merge") && !writes_.empty());  // Through its back edge.
      // Neither waits for its other inputs: a Merge's may be dead, and fetches are independent.
      if (user->Is("Merge") || user == graph_.return_node()) control_deps.clear();
      if (IsView(*user) && ShowsWrites(user->input(0))) {
        viewed_[user->output()] = user->input(0);
      } else if (!control_deps.empty() || user == graph_.return_node()) {
        RETURN_IF_ERROR(RemakeViews(*user, control_deps));
      }
      RETURN_IF_ERROR(ReadInputs(*user, std::move(control_deps)));
    }
    return absl::OkStatus();
  }

  bool ShowsWrites(const Value* value) const {
    return viewed_.contains(value) ||
           (handles_.contains(value) && overwritten_.contains(value->node()));
  }

  // Gives the user copies of the views among its inputs, which read the variable after
  // `control_deps`.
  absl::Status RemakeViews(Node& user, const NodeList& control_deps) {
    for (int i = 0; i < user.num_inputs(); ++i) {
      Node* reader = &user;
      for (int index = i; viewed_.contains(reader->input(index)); index = 0) {
        const Node& view = *reader->input(index)->node();
        Node* copy = graph_.Insert(view.spec(), view.inputs(), reader);
        copy->AddControlInputs(view.control_inputs());
        copy->SetInput(0, viewed_.at(view.output()));
        reader->SetInput(index, copy->output());
        reader = copy;
      }
      if (reader != &user) RETURN_IF_ERROR(ReadInputs(*reader, control_deps));
    }
    return absl::OkStatus();
  }

  // The node's predecessors, with handles in place of references.
  NodeList SourcesOf(const Node& node) const {
    NodeList sources = node.control_inputs();
    for (const Value* input : node.inputs()) {
      const auto handle = handles_.find(input);
      sources.push_back((handle != handles_.end() ? handle->second : input)->node());
    }
    RemoveDuplicates(sources);
    return sources;
  }

  absl::Status ReadInputs(Node& user, NodeList control_deps) {
    for (int i = 0; i < user.num_inputs(); ++i) {
      const Value* reference = user.input(i);
      const auto handle = handles_.find(reference);
      if (handle == handles_.end()) continue;
      ASSIGN_OR_RETURN(Node * read,
                       InsertStandIn(ops_, graph_, *reference->node(), "ReadVariableOp",
                                     {handle->second}, {{"dtype", reference->dtype()}}, &user));
      read->set_name(read->name() + "/value");
      for (Node* source : control_deps) {
        if (source != handle->second->node()) read->AddControlInput(source);
      }
      if (control_deps.size() > 1) control_deps = {read};
      user.SetInput(i, read->output());
    }
    return absl::OkStatus();
  }

  const OpRegistry& ops_;
  Graph& graph_;
  const absl::flat_hash_set<std::string>& resized_;
  // The nodes to replace.
  absl::flat_hash_set<const Node*> members_;
  // Those of the variables that the graph writes in place.
  absl::flat_hash_set<const Node*> overwritten_;
  // For each reshape or the like of such a variable, the reference or view that it was made of.
  absl::flat_hash_map<const Value*, Value*> viewed_;
  absl::flat_hash_map<const Value*, Value*> handles_;
  absl::flat_hash_set<const Node*> writes_;
  std::vector<std::pair<const Node*, Node*>> merges_;
};

}  // namespace

LowerReferences::LowerReferences(const Module& module) {
  if (!module.main.HasOp(MayBeVariable)) return;
  NodeMap<const Node*> variables(module.main);
  for (const Node& node : module.main) {
    const Node*& variable = variables[&node];
    if (RoleOf(node) == Role::kDeclares) variable = &node;
    if (!ReferenceInputs(node).empty()) variable = variables[node.input(0)->node()];
    if (variable == nullptr || !node.Is("Assign") || node.attrs().Bool("validate_shape")) continue;
    const Shape& assigned = node.input(1)->shape();
    if (!assigned.is_static() || !assigned.IsCompatibleWith(variable->output()->shape())) {
      resized_variables_.insert(variable->origins().front().node_name());
    }
  }
}

absl::StatusOr<int> LowerReferences::Lower(const OpRegistry& ops, Graph& graph) const {
  return Lowerer(ops, graph, resized_variables_).Run();
}

absl::StatusOr<bool> LowerReferences::operator()(Module& module, PassContext& context) const {
  return RewriteGraphsWith(MayBeVariable, module, [&](Graph& graph) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const int variables, Lower(*module.ops, graph));
    if (variables > 0) context.Count("variables lowered", variables);
    return variables > 0;
  });
}

}  // namespace planish
