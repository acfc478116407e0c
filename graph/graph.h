// A dataflow graph: the main graph of a module, or a function's body.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "graph/node.h"

namespace planish {

// Nodes stand in an order in which they can run: each follows its data and control inputs, and
// rewrites keep it so. Only a back edge, the output of a NextIteration, may point the other way.
//
// The graph's boundary is made of nodes too, so that use lists cover it: a parameter is a node
// without inputs, and the results are the inputs of one return node, which is always last.
class Graph {
 public:
  Graph();
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  Graph Clone() const;

  // Every node in order, parameters and the return node included.
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }
  // The nodes other than parameters and the return node, in order. The list is a snapshot, so a
  // loop over it may insert nodes and erase those that it has passed.
  std::vector<Node*> Operations() const;
  int num_operations() const { return static_cast<int>(nodes_.size() - parameters_.size()) - 1; }
  int id_limit() const { return static_cast<int>(by_id_.size()); }
  // Whether some node is of an op that `matches`. It looks at each op once, and at no node.
  bool HasOp(absl::FunctionRef<bool(const OpDef&)> matches) const;

  // Adds a node as specified, without checking it, before `position` or else last. GraphBuilder
  // is the checked way.
  Node* Insert(NodeSpec spec, absl::Span<Value* const> inputs, Node* position = nullptr);
  // The node must be unused.
  void Erase(Node* node);
  // Erases the operations that `doomed` selects. They may be used, but only by one another.
  void EraseIf(absl::FunctionRef<bool(const Node&)> doomed);
  // Erases the operations that no result or control result needs, and returns their number.
  int EraseUnreachable();
  // The node may end up after nodes that read it, until the order is restored.
  void MoveToEnd(Node* node) { nodes_.splice(return_->position_, nodes_, node->position_); }
  // Restores the order, moving as little as it can. Fails, naming a node, if there is a cycle.
  absl::Status SortTopologically();

  absl::Span<Node* const> parameters() const { return parameters_; }
  Value* AddParameter(std::string name, TensorType type);
  // The parameters must be unused.
  void EraseParameters();
  // `is_kept` has an entry for each. The others must be unused.
  void KeepParameters(const std::vector<bool>& is_kept);
  bool IsBoundary(const Node& node) const;

  absl::Span<Value* const> results() const { return return_->inputs(); }
  const std::vector<std::string>& result_names() const { return result_names_; }
  void AddResult(std::string name, Value* value);
  void KeepResults(const std::vector<bool>& is_kept);

  // Nodes that must run though no result needs them: targets, and a function's control outputs.
  NodeList control_results() const { return return_->control_inputs(); }
  void AddControlResult(Node* node) { return_->AddControlInput(node); }
  // Callers ask for a control result by name, so no pass may merge it away.
  bool IsControlResult(const Node& node) const;

  Node* return_node() const { return return_; }
  // Forgets the results and control results.
  void ClearResults();

 private:
  Node* Emplace(NodeStore::iterator position, NodeSpec spec);
  void Forget(Node* node);
  void EraseUnreachableCycles();

  NodeStore nodes_;
  absl::flat_hash_map<const OpDef*, int> op_counts_;
  // Each node by its id, or null once it is erased.
  std::vector<Node*> by_id_;
  // Ids, with repeats. It spares a sweep the nodes that have kept their uses since the last.
  std::unique_ptr<std::vector<int>> maybe_unused_ = std::make_unique<std::vector<int>>();
  std::vector<Node*> parameters_;
  Node* return_ = nullptr;
  std::vector<std::string> result_names_;
};

// Whether edges out of `node` close a TensorFlow 1 loop.
inline bool MakesBackEdges(const OpDef& op) {
  return op.Is("NextIteration") || op.Is("RefNextIteration");
}
inline bool IsBackEdgeSource(const Node& node) { return MakesBackEdges(node.op()); }

// A side table with one entry for each node that the graph had when the table was made.
template <typename T>
class NodeMap {
 public:
  explicit NodeMap(const Graph& graph, const T& initial = T())
      : entries_(graph.id_limit(), {initial}) {}

  T& operator[](const Node* node) { return entries_[node->id()].value; }
  const T& operator[](const Node* node) const { return entries_[node->id()].value; }

 private:
  struct Entry {  // Keeps std::vector<bool> out.
    T value;
  };
  std::vector<Entry> entries_;
};

}  // namespace planish
