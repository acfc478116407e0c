// What the decompositions of recurrent cells share.
#pragma once

#include "ops/decomposition/decomposition.h"

namespace planish {

inline Term MatMul(Term rows, Term matrix, bool is_transposed = false) {
  return rows.decomposer->Apply("MatMul", {rows, matrix}, {{"transpose_b", is_transposed}});
}

// Cuts [batch, count * units] into its `count` gates.
inline Terms SplitGates(Term gates, int count) {
  Decomposer& d = *gates.decomposer;
  const Term first = d.Apply("Split", {d.Int(1), gates}, {{"num_split", count}});
  Terms parts;
  for (int i = 0; i < count; ++i) parts.push_back(d.Output(first, i));
  return parts;
}

}  // namespace planish
