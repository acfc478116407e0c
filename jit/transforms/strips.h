// Runs chains of nests depth-first, so that what passes between them stays in cache.
//
//   expand:    a = f(x), all rows               for each strip of rows, on any thread:
//   depthwise: b = g(a), all rows      ==>        a' = f(x), the rows that the strip needs
//   project:   y = h(b), all rows                 b' = g(a')
//                                                 y[strip] = h(b')
//
// Only addresses decide, so the same serves Winograd's three steps, attention head by head, and
// softmax row by row. Rows that two strips need are computed twice.
#pragma once

#include "jit/ir/loop_nest.h"
#include "jit/schedule/target.h"

namespace planish::jit {

// Replaces each chain for which that pays with its strips. Where shapes vary, each runs too seldom
// to repay the search, unless strips keep something out of main memory.
void FormStrips(NestProgram& program, const Target& target, int threads, bool shapes_vary);

}  // namespace planish::jit
