#include "api/edit/handles.h"

#include "core/status.h"
#include "graph/module.h"

namespace planish::edit {

absl::Status Scope::CheckOpen() const {
  if (is_open_) return absl::OkStatus();
  return FailedPrecondition(
      "the handle is stale: the pass, rule or decomposition that was given it has returned");
}

absl::StatusOr<Node*> NodeRef::Get() const {
  RETURN_IF_ERROR(scope_->CheckOpen());
  if (!scope_->WasErased(graph_, id_)) return node_;
  return FailedPrecondition("the handle is stale: its node was erased");
}

absl::StatusOr<Node*> NodeRef::GetIn(const Graph& graph) const {
  ASSIGN_OR_RETURN(Node * node, Get());
  if (graph_ == &graph) return node;
  return InvalidArgument(node->Describe(), " belongs to another graph");
}

absl::StatusOr<AttrMap> NodeRef::attrs() const {
  ASSIGN_OR_RETURN(const Node* node, Get());
  if (node->Has(kOpaque)) return node->attrs();
  AttrMap declared;
  for (const auto& [name, attr] : node->attrs()) {
    if (node->op().signature.FindAttr(name) != nullptr) declared.Set(name, attr);
  }
  return declared;
}

absl::StatusOr<std::vector<ValueRef>> NodeRef::inputs() const {
  ASSIGN_OR_RETURN(const Node* node, Get());
  return RefsTo(scope_, *graph_, node->inputs());
}

absl::StatusOr<std::vector<ValueRef>> NodeRef::outputs() const {
  ASSIGN_OR_RETURN(const Node* node, Get());
  return RefsTo(scope_, *graph_, node->outputs());
}

absl::StatusOr<std::vector<NodeRef>> NodeRef::control_inputs() const {
  ASSIGN_OR_RETURN(const Node* node, Get());
  return RefsTo(scope_, *graph_, node->control_inputs());
}

absl::StatusOr<std::vector<std::string>> NodeRef::callees() const {
  ASSIGN_OR_RETURN(const Node* node, Get());
  std::vector<std::string> names;
  ForEachCallee(*node, [&](const std::string& name) { names.push_back(name); });
  return names;
}

absl::StatusOr<Value*> ValueRef::Get() const { return GetIn(*node_.graph_); }

absl::StatusOr<Value*> ValueRef::GetIn(const Graph& graph) const {
  ASSIGN_OR_RETURN(const Node* node, node_.GetIn(graph));
  return node->output(index_);
}

absl::StatusOr<std::vector<NodeRef>> ValueRef::users() const {
  ASSIGN_OR_RETURN(const Value* value, Get());
  NodeList users;
  for (const Use& use : value->uses()) {
    if (use.user != node_.graph_->return_node()) users.push_back(use.user);
  }
  RemoveDuplicates(users);
  return RefsTo(node_.scope_, *node_.graph_, users);
}

std::vector<NodeRef> RefsTo(const std::shared_ptr<const Scope>& scope, const Graph& graph,
                            absl::Span<Node* const> nodes) {
  std::vector<NodeRef> refs;
  refs.reserve(nodes.size());
  for (Node* node : nodes) refs.emplace_back(scope, graph, *node);
  return refs;
}

std::vector<ValueRef> RefsTo(const std::shared_ptr<const Scope>& scope, const Graph& graph,
                             absl::Span<Value* const> values) {
  std::vector<ValueRef> refs;
  refs.reserve(values.size());
  for (const Value* value : values) refs.emplace_back(scope, graph, *value);
  return refs;
}

}  // namespace planish::edit
