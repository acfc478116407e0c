// Two kinds of op whose kernel and lowering both follow from one description.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/strided_view.h"
#include "ops/op.h"

namespace planish::array {

// Each output holds, in order, the elements that a view selects from input `source`. The op gets
// kMovesElements and kInfallible.
struct StridedOp {
  std::string signature;
  Traits traits = 0;
  ShapeRule shape;
  int source = 0;
  // One view an output, from the view of the whole source. The shape rule has passed.
  std::function<std::vector<StridedView>(const OpContext&, const StridedView&)> views;
};

// Each output holds integers that follow from the inputs' shapes and the static inputs.
struct PrecomputedOp {
  std::string signature;
  Traits traits = 0;
  ShapeRule shape;
  // The shape rule has passed.
  std::function<Dims(const OpContext&, int output)> values;
};

void Add(OpTable& ops, StridedOp op);
void Add(OpTable& ops, PrecomputedOp op);

}  // namespace planish::array
