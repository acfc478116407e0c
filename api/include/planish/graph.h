// Walks and edits a copy of a model. docs/graphs.md has examples.
//
// Graphs, nodes and values are handles, for one thread at a time. One goes stale when its node is
// erased, or when the pass, rule or decomposition that was given it returns. Its `status` then says
// so, an edit with it fails, and its other methods give empty answers.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planish/attr.h"
#include "planish/expr.h"
#include "planish/status.h"
#include "planish/tensor.h"

namespace planish::v1 {

class Model;
class Node;

// One output of a node. In a formula it stands for itself.
class Value : public Expr {
 public:
  Status status() const;

  Node node() const;
  // Among the node's outputs.
  int index() const;
  DType dtype() const;
  // Nothing if even the rank is unknown.
  std::optional<Shape> shape() const;
  // If a Const makes this value. The elements are not copied.
  std::optional<Tensor> constant() const;
  std::vector<Node> users() const;

  bool operator==(const Value& other) const;
  bool operator!=(const Value& other) const { return !(*this == other); }

 private:
  friend struct Handles;

  explicit Value(const Expr& leaf) : Expr(leaf) {}
};

class Node {
 public:
  Node(const Node&) = default;
  Node& operator=(const Node&) = default;

  Status status() const;

  std::string name() const;
  std::string op() const;
  Attrs attrs() const;
  std::vector<Value> inputs() const;
  std::vector<Value> outputs() const;
  // The nodes that must finish first.
  std::vector<Node> control_inputs() const;
  // The functions that it calls, as keys of Graph::functions.
  std::vector<std::string> callees() const;

  bool operator==(const Node& other) const;
  bool operator!=(const Node& other) const { return !(*this == other); }

 private:
  friend struct Handles;
  struct Impl;

  explicit Node(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

// A model's main graph, or the body of one of its functions. An edit that fails changes nothing.
class Graph {
 public:
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  Status status() const;

  // Each comes after those that it reads, unless the edits have made a cycle.
  std::vector<Node> nodes() const;
  // A function's parameters and results, or the tensors of the model's signatures.
  std::vector<Value> inputs() const;
  std::vector<Value> outputs() const;
  // All of the model's, by name.
  std::map<std::string, Graph> functions() const;
  Result<Node> FindNode(const std::string& name) const;
  // "node" or "node:port".
  Result<Value> FindValue(const std::string& name) const;

  // Adds the formula's nodes. A name goes to the last, and keeps it in the model even if unused.
  Result<Value> Add(const Expr& expr, const std::string& name = "");
  // Whatever read `old` now reads the replacement, which may itself read `old`. The dtype must stay
  // the same.
  Result<Value> Replace(const Value& old, const Expr& replacement);
  // As Replace, for one reader.
  Status SetInput(const Node& node, int index, const Expr& input);
  // No node may read it.
  Status Erase(const Node& node);

  // The model as it now stands, without the nodes that the edits have left unused. Fails on a cycle
  // or on shapes that no longer fit. Editing may go on afterwards.
  Result<Model> Commit() const;

 private:
  friend struct Handles;
  struct Impl;

  explicit Graph(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

}  // namespace planish::v1
