#include "api/edit/editor.h"

#include <algorithm>

#include "core/status.h"

namespace planish::edit {

bool Editor::has_changed() const {
  return std::ranges::any_of(editors_, [](const auto& each) { return each.second.has_changed(); });
}

absl::Status Editor::Settle() {
  const auto settle = [&](Graph& graph) {
    return editors_.contains(&graph) ? EditorOf(graph).Settle(KeptNodesOf(graph))
                                     : absl::OkStatus();
  };
  for (auto& [name, function] : module_.functions)
    RETURN_IF_ERROR(WithContext(settle(function.body), "function '", name, "'"));
  return settle(module_.main);
}

absl::StatusOr<LoadedModel> Editor::Commit() {
  return FailedPrecondition("a pass commits its edits by returning");
}

GraphEditor& Editor::EditorOf(Graph& graph) {
  return editors_.try_emplace(&graph, *module_.ops, graph, *this).first->second;
}

ValueList Editor::InputsOf(Graph& graph) {
  ValueList inputs;
  for (const Node* parameter : graph.parameters()) inputs.push_back(parameter->output());
  return inputs;
}

absl::StatusOr<std::vector<NodeRef>> GraphRef::nodes() const {
  RETURN_IF_ERROR(status());
  // A user may need the nodes in order to undo a cycle.
  if (editor_->has_changed()) graph_->SortTopologically().IgnoreError();
  return RefsTo(editor_, *graph_, graph_->Operations());
}

absl::StatusOr<std::vector<ValueRef>> GraphRef::inputs() const {
  RETURN_IF_ERROR(status());
  return RefsTo(editor_, *graph_, editor_->InputsOf(*graph_));
}

absl::StatusOr<std::vector<ValueRef>> GraphRef::outputs() const {
  RETURN_IF_ERROR(status());
  return RefsTo(editor_, *graph_, graph_->results());
}

absl::StatusOr<std::map<std::string, GraphRef>> GraphRef::functions() const {
  RETURN_IF_ERROR(status());
  std::map<std::string, GraphRef> bodies;
  for (auto& [name, function] : editor_->module().functions)
    bodies.emplace(name, GraphRef(editor_, function.body));
  return bodies;
}

absl::StatusOr<NodeRef> GraphRef::FindNode(const std::string& name) const {
  RETURN_IF_ERROR(status());
  ASSIGN_OR_RETURN(Node * node, editor_->EditorOf(*graph_).FindNode(name));
  return NodeRef(editor_, *graph_, *node);
}

absl::StatusOr<ValueRef> GraphRef::FindValue(const std::string& name) const {
  RETURN_IF_ERROR(status());
  return RefTo(editor_->EditorOf(*graph_).FindValue(name));
}

absl::StatusOr<ValueRef> GraphRef::Add(const Expr& expr, const std::string& name) const {
  RETURN_IF_ERROR(status());
  return RefTo(editor_->Add(*graph_, expr, name));
}

absl::StatusOr<ValueRef> GraphRef::Replace(const ValueRef& old, const Expr& replacement) const {
  RETURN_IF_ERROR(status());
  ASSIGN_OR_RETURN(Value * value, old.GetIn(*graph_));
  // A copy, which leaves out the uses that the replacement adds.
  const std::vector<Use> uses(value->uses().begin(), value->uses().end());
  return RefTo(WithContext(
      editor_->EditorOf(*graph_).Redirect(*value, uses, replacement, editor_->keeps_shapes()),
      "replacing ", value->node()->Describe()));
}

absl::Status GraphRef::SetInput(const NodeRef& node, int index, const Expr& input) const {
  RETURN_IF_ERROR(status());
  ASSIGN_OR_RETURN(Node * user, node.GetIn(*graph_));
  if (index < 0 || index >= user->num_inputs())
    return InvalidArgument(user->Describe(), " has no input ", index);
  const absl::StatusOr<Value*> value = editor_->EditorOf(*graph_).Redirect(
      *user->input(index), {{user, index}}, input, editor_->keeps_shapes());
  return WithContext(value.status(), "input ", index, " of ", user->Describe());
}

absl::Status GraphRef::Erase(const NodeRef& node) const {
  RETURN_IF_ERROR(status());
  ASSIGN_OR_RETURN(Node * doomed, node.GetIn(*graph_));
  const std::string description = doomed->Describe();
  return WithContext(editor_->Erase(*graph_, *doomed), "can't erase ", description);
}

absl::StatusOr<LoadedModel> GraphRef::Commit() const {
  RETURN_IF_ERROR(status());
  return editor_->Commit();
}

absl::StatusOr<ValueRef> GraphRef::RefTo(const absl::StatusOr<Value*>& value) const {
  RETURN_IF_ERROR(value.status());
  return ValueRef(editor_, *graph_, **value);
}

}  // namespace planish::edit
