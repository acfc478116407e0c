// Checked edits of one graph.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "api/edit/expr.h"

namespace planish::edit {

// An edit that fails changes nothing. New nodes go last, so edits may leave the graph out of order.
class GraphEditor {
 public:
  GraphEditor(const OpRegistry& ops, Graph& graph, Scope& scope);

  absl::StatusOr<Node*> FindNode(absl::string_view name) const;
  // "node" or "node:port".
  absl::StatusOr<Value*> FindValue(absl::string_view name) const;

  // With an empty name, the nodes are named after their ops.
  absl::StatusOr<Value*> Add(const Expr& expr, const std::string& name);
  // Makes `uses`, which are of `old`, read the formula. With `keeps_shape` it must be able to have
  // the shape of `old`.
  absl::StatusOr<Value*> Redirect(Value& old, const std::vector<Use>& uses, const Expr& expr,
                                  bool keeps_shape);
  // Those that wait for the node come to wait for a NoOp of its name.
  absl::Status Erase(Node& node);

  // Restores the order and infers the shapes. Fails on a cycle, and on a node whose operands fitted
  // before the edits and no longer do, if the results or the `kept` nodes need it.
  absl::Status Settle(absl::Span<Node* const> kept);

  bool has_changed() const { return has_changed_; }

 private:
  class Addition;

  std::string FreeName(const std::string& wanted);
  void NoteChange();
  Node* Insert(NodeSpec spec, absl::Span<Value* const> inputs);
  void Remove(Node& node);

  const OpRegistry& ops_;
  Graph& graph_;
  Scope& scope_;
  // Where names repeat, as they may between passes, the first node has it.
  absl::flat_hash_map<std::string, Node*> by_name_;
  // What the last Add was to call its result, so that no other new node takes it.
  std::string reserved_name_;
  int last_suffix_ = 0;
  // The ids of the nodes whose operands were wrong before any edit.
  absl::flat_hash_set<int> misfits_;
  bool has_changed_ = false;
};

}  // namespace planish::edit
