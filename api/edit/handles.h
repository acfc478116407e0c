// What a user's code holds in place of pointers into a graph. Every use of one is checked.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "graph/graph.h"

namespace planish::edit {

// The time for which handles are good. A graph never gives an id twice, so it tells nodes apart.
class Scope {
 public:
  absl::Status CheckOpen() const;
  bool WasErased(const Graph* graph, int id) const { return erased_.contains({graph, id}); }

  void Close() { is_open_ = false; }
  void NoteErased(const Graph* graph, int id) { erased_.insert({graph, id}); }

 private:
  bool is_open_ = true;
  absl::flat_hash_set<std::pair<const Graph*, int>> erased_;
};

class ValueRef;

class NodeRef {
 public:
  NodeRef(std::shared_ptr<const Scope> scope, const Graph& graph, Node& node)
      : scope_(std::move(scope)), graph_(&graph), node_(&node), id_(node.id()) {}

  absl::StatusOr<Node*> Get() const;
  // Fails too if the node is another graph's.
  absl::StatusOr<Node*> GetIn(const Graph& graph) const;

  // Those that the op declares, or all of an opaque node's.
  absl::StatusOr<AttrMap> attrs() const;
  absl::StatusOr<std::vector<ValueRef>> inputs() const;
  absl::StatusOr<std::vector<ValueRef>> outputs() const;
  absl::StatusOr<std::vector<NodeRef>> control_inputs() const;
  absl::StatusOr<std::vector<std::string>> callees() const;

  bool operator==(const NodeRef& other) const { return graph_ == other.graph_ && id_ == other.id_; }
  int id() const { return id_; }

 private:
  friend class ValueRef;

  std::shared_ptr<const Scope> scope_;
  const Graph* graph_;
  Node* node_;
  int id_;
};

class ValueRef {
 public:
  ValueRef(std::shared_ptr<const Scope> scope, const Graph& graph, const Value& value)
      : node_(std::move(scope), graph, *value.node()), index_(value.index()) {}

  absl::StatusOr<Value*> Get() const;
  absl::StatusOr<Value*> GetIn(const Graph& graph) const;

  const NodeRef& node() const { return node_; }
  int index() const { return index_; }
  // Each once.
  absl::StatusOr<std::vector<NodeRef>> users() const;

  bool operator==(const ValueRef& other) const = default;

 private:
  NodeRef node_;
  int index_;
};

std::vector<NodeRef> RefsTo(const std::shared_ptr<const Scope>& scope, const Graph& graph,
                            absl::Span<Node* const> nodes);
std::vector<ValueRef> RefsTo(const std::shared_ptr<const Scope>& scope, const Graph& graph,
                             absl::Span<Value* const> values);

}  // namespace planish::edit
