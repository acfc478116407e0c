// Two kinds of op whose kernel and lowering both follow from one description.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/strided_view.h"
#include "ops/op.h"

namespace planish::array {

// What a view of free sizes is made from, for a kernel or for a lowering.
class ViewContext : public OpContext {
 public:
  explicit ViewContext(const OpContext& kernel) : OpContext(kernel) {}
  explicit ViewContext(const LoweringContext& lowering)
      : OpContext(lowering), lowering_(&lowering) {}

  // The elements of a static input.
  SymDims Sizes(int input) const;
  // As Builder's.
  int64_t Fixed(const SymInt& size) const;
  bool AssumeAtMost(const SymInt& a, const SymInt& b) const;

 private:
  const LoweringContext* lowering_ = nullptr;
};

// Each output holds, in order, the elements that a view selects from input `source`. The op gets
// kMovesElements and kInfallible.
struct StridedOp {
  std::string signature;
  Traits traits = 0;
  ShapeRule shape;
  int source = 0;
  // One view an output, from the view of the whole source. The shape rule has passed.
  std::function<std::vector<StridedView>(const OpContext&, const StridedView&)> views;
  // In its place, for an op that copes with free sizes. It gets kFreeSizes.
  std::function<std::vector<SymView>(const ViewContext&, const SymView&)> free_views;
};

// Each output holds integers that follow from the inputs' shapes and the static inputs.
struct PrecomputedOp {
  std::string signature;
  Traits traits = 0;
  ShapeRule shape;
  // The shape rule has passed.
  std::function<Dims(const OpContext&, int output)> values;
  // For inputs of free sizes, of which no constants can be made.
  Lowering lower;
};

void Add(OpTable& ops, StridedOp op);
void Add(OpTable& ops, PrecomputedOp op);

}  // namespace planish::array
