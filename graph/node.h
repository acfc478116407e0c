// Nodes and the values that connect them.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/tensor.h"
#include "graph/attr.h"
#include "graph/node_pool.h"
#include "graph/op_def.h"
#include "graph/origin.h"

namespace planish {

class Node;
using NodeStore = std::list<Node, PoolAllocator<Node>>;

struct Use {
  Node* user;
  int index;  // Among the user's inputs, or among its control inputs.
};

// One output of a node. It knows its uses, in no particular order.
class Value {
 public:
  Node* node() const { return node_; }
  int index() const { return index_; }

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  void set_type(TensorType type) { type_ = std::move(type); }

  absl::Span<const Use> uses() const { return uses_; }
  void ReplaceAllUsesWith(Value* replacement);

  // The tensor, if a Const produces this value; otherwise null.
  const Tensor* constant() const;

 private:
  friend class Node;

  // A control edge is a use of a value that carries nothing, so both kinds share their upkeep.
  static constexpr int kControlIndex = -1;

  Node* node_ = nullptr;
  int index_ = kControlIndex;
  TensorType type_;
  absl::InlinedVector<Use, 2> uses_;
};

using ValueList = absl::InlinedVector<Value*, 4>;
using NodeList = absl::InlinedVector<Node*, 4>;

// Everything that makes a node, apart from its edges.
struct NodeSpec {
  // A registered op is borrowed; an opaque one is shared between a node and its copies.
  std::shared_ptr<const OpDef> op;
  std::string name;
  AttrMap attrs;
  std::vector<TensorType> output_types;
  Origins origins;
};

// A handle to an op that outlives every graph.
inline std::shared_ptr<const OpDef> Borrow(const OpDef& op) {
  return {std::shared_ptr<void>(), &op};
}

class Node {
 public:
  // Graph::Insert makes nodes. One that is made alone can have no edges.
  Node(int id, NodeSpec spec, std::vector<int>* maybe_unused = nullptr);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  // Unique in its graph and below Graph::id_limit(): an index for side tables.
  int id() const { return id_; }

  const OpDef& op() const { return *op_; }
  // Whether the node's op has that name, or is an alias of the op that does.
  bool Is(absl::string_view op_name) const { return op_->Is(op_name); }
  bool Has(Traits any_of) const {
    return op_->Has(any_of) || ((any_of & kConditionalTraits) != 0 && op_->trait_rule &&
                                (op_->trait_rule(*this) & any_of) != 0);
  }

  // A label. Names need not be unique until the graph is printed or exported.
  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }

  const AttrMap& attrs() const { return attrs_; }
  AttrMap& mutable_attrs() { return attrs_; }

  const Origins& origins() const { return origins_; }
  // Records that this node now does `other`'s work too.
  void AddOriginsOf(const Node& other);
  // For messages, in the user's names: "node 'dense/MatMul' (MatMul)".
  std::string Describe() const;

  absl::Span<Value* const> inputs() const { return inputs_.values; }
  Value* input(int index) const { return inputs_.values[index]; }
  int num_inputs() const { return static_cast<int>(inputs_.values.size()); }
  // Null leaves the input open, for a back edge whose source does not exist yet.
  void AddInput(Value* value) { Append(inputs_, value); }
  void SetInput(int index, Value* value) { Relink(inputs_, index, value); }

  // Outputs belong to the graph's structure, which a const Node does not protect.
  Value* output(int index = 0) const { return &outputs_[index]; }
  ValueList outputs() const;
  int num_outputs() const { return num_outputs_; }

  // The nodes that must finish first, each once.
  NodeList control_inputs() const;
  bool has_control_inputs() const { return !control_inputs_.values.empty(); }
  // Counts a source as often as it has an edge to this node.
  int num_control_edges() const { return static_cast<int>(control_inputs_.values.size()); }
  void AddControlInput(Node* source) { Append(control_inputs_, &source->control_); }
  void AddControlInputs(absl::Span<Node* const> sources);
  void ClearControlInputs() { Clear(control_inputs_); }

  // The nodes that wait for this one. A node may be listed more than once.
  absl::Span<const Use> control_uses() const { return control_.uses(); }
  void ReplaceControlUsesWith(Node* replacement) {
    control_.ReplaceAllUsesWith(&replacement->control_);
  }

  // Moves every use of the outputs, and every control use, to a node with as many outputs.
  void ReplaceAllUsesWith(Node* replacement);
  bool is_used() const;

  // Calls `visit(Node*)` for the source of each data and control edge.
  template <typename Visitor>
  void ForEachPredecessor(Visitor&& visit) const {
    for (const Value* value : inputs_.values) visit(value->node());
    for (const Value* value : control_inputs_.values) visit(value->node());
  }

  NodeSpec spec() const;

 private:
  friend class Graph;
  friend class Value;

  struct Edges {
    absl::InlinedVector<Value*, 2> values;
    // Where each edge stands in its value's use list, so that it unlinks in constant time.
    absl::InlinedVector<int, 4> positions;
  };

  Edges& EdgesLike(const Value& value) {
    return value.index_ == Value::kControlIndex ? control_inputs_ : inputs_;
  }
  void Append(Edges& edges, Value* value);
  void Relink(Edges& edges, int index, Value* value);
  void Clear(Edges& edges);
  void DropAllInputs();

  int id_;
  int num_outputs_;
  std::shared_ptr<const OpDef> op_;
  std::string name_;
  AttrMap attrs_;
  Origins origins_;
  Edges inputs_;
  Edges control_inputs_;
  // Points to one of the next two.
  Value* outputs_;
  Value only_output_;
  std::unique_ptr<Value[]> several_outputs_;
  Value control_;
  NodeStore::iterator position_;
  // The graph's list, which a node joins when one of its values loses its last use.
  std::vector<int>* maybe_unused_;
};

// Drops repeats, keeping the order of first appearance.
void RemoveDuplicates(NodeList& nodes);

}  // namespace planish
