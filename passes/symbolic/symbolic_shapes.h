// Follows unknown dimensions through a graph, and into and out of the small integer tensors that
// shape arithmetic works on.
//
//   %x: float32[?,?,8]                  dimensions  b, n, 8
//   %r = Relu(%x)                       dimensions  b, n, 8
//   %s = Shape(%r)                      elements    b, n, 8
//   %p = Prod(%s, 0)                    elements    8 * b * n
//
// What it says of a value holds whenever that value is computed. It assumes that a size fits the
// integer type in which the graph computes it.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "passes/analysis/symbolic_size.h"
#include "passes/rewrite/rewriter.h"

namespace planish {

struct SymbolicValue {
  // Nothing if the value's rank is unknown.
  std::optional<SymbolicDims> dims;
  // Only for a small constant, and for the result of shape arithmetic that can't fail.
  std::optional<PartialSizes> elements;
};

// It works on demand, and looks at each node once.
class SymbolicShapes {
 public:
  SymbolicShapes() = default;
  // For a graph that only grows meanwhile.
  SymbolicShapes(const Module& module, const Graph& graph, const NodeEvaluator& evaluator)
      : module_(&module), graph_(&graph), evaluator_(&evaluator) {}

  // Makes a rule's function of one that needs this analysis.
  auto Bind(ValueList (*rule)(Node&, Rewrite&, SymbolicShapes&)) {
    return [this, rule](Node& root, Rewrite& rewrite) {
      Enter(rewrite);
      return rule(root, rewrite, *this);
    };
  }

  const std::optional<SymbolicDims>& DimsOf(Value* value) { return Of(value).dims; }
  const std::optional<PartialSizes>& ElementsOf(Value* value) { return Of(value).elements; }
  // Nothing unless every element is known.
  std::optional<SymbolicDims> SizesIn(Value* value);
  bool HaveEqualDims(Value* a, Value* b);

  struct Dimension {
    Value* value;
    int axis;
  };
  // The first dimension that had this size, if the size is a plain symbol. The caller must not have
  // replaced any node with unknown dimensions.
  std::optional<Dimension> OriginOf(const SymbolicSize& size) const;

  // Lets the rewrite skip the shape arithmetic behind `value`. Returns the values that it measures.
  ValueList SkipArithmetic(Value* value, Rewrite& rewrite);

 private:
  void Enter(const Rewrite& rewrite);
  const SymbolicValue& Of(Value* value);
  // The inputs must be known, if they count.
  std::vector<SymbolicValue> Analyze(const Node& node);
  SymbolicDims NameUnknownDims(Value* value, const Shape& shape, const PartialSizes& derived);

  const Module* module_ = nullptr;
  const Graph* graph_ = nullptr;
  const NodeEvaluator* evaluator_ = nullptr;
  // Each node's outputs, by its id.
  absl::node_hash_map<int, std::vector<SymbolicValue>> values_;
  // For each symbol, the first dimension that had it.
  std::vector<Dimension> origins_;
};

}  // namespace planish
