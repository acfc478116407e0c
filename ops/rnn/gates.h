// What the formulas of recurrent cells share.
#pragma once

#include "ops/decomposition/decomposition.h"

namespace planish {

inline Term MatMul(Term rows, Term matrix, bool is_transposed = false) {
  return rows.formula->Apply("MatMul", {rows, matrix}, {{"transpose_b", is_transposed}});
}

// Cuts [batch, count * units] into its `count` gates.
inline Terms SplitGates(Term gates, int count) {
  Formula& f = *gates.formula;
  const Term first = f.Apply("Split", {f.Int(1), gates}, {{"num_split", count}});
  Terms parts;
  for (int i = 0; i < count; ++i) parts.push_back(f.Output(first, i));
  return parts;
}

}  // namespace planish
