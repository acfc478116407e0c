// Decides which values live in memory, and fuses the rest into the nests that use them.
//
//   a = MatMul(x, w)                     for (row, column):
//   b = Add(a, View(bias))       ==>       sum = 0; for k: sum += x[row, k] * w[k, column]
//   c = Max(b, View(0))                    c[row, column] = max(sum + bias[column], 0)
//
// Views become addressing. A convolution is a matmul over a view of overlapping patches, and
// pooling a reduction over one, so nothing here or later knows of them.
#pragma once

#include "jit/ir/loop_nest.h"
#include "primitives/program.h"

namespace planish::jit {

struct FusionOptions {
  // Whether a cheap value may be computed more than once to keep it out of memory.
  bool may_recompute = false;
};

NestProgram Fuse(const prim::Program& program, const FusionOptions& options);

}  // namespace planish::jit
