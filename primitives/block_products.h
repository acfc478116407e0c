// Matmuls that decode their weights from blocks in registers, so that only the codes are kept.
#pragma once

#include "primitives/block_weights.h"
#include "primitives/builder.h"

namespace planish::prim {

struct BlockWeights {
  BlockLayout layout;
  Array words;
  Array scales;
  Array zero_points;
};

// [rows, k] of float32 times the weights, as [rows, panels * kPanelWidth]. If the builder's
// arithmetic is int8, or `allows_int8`, each block of a row is rounded to eight bits first.
Array BlockMatMul(Builder& b, const Array& x, const BlockWeights& weights, bool allows_int8);

}  // namespace planish::prim
