// Computes the constants that stand for a form of the weights.
#pragma once

#include <map>
#include <vector>

#include "absl/status/status.h"
#include "core/thread_pool.h"
#include "jit/ir/loop_nest.h"
#include "jit/transforms/weight_cache.h"

namespace planish::jit {

// The form that each of some constant buffers is to have, by the buffer's position.
using BufferForms = std::map<int, WeightForm>;

// Replaces the weights in each of those buffers with their form. The pool, if there is one, works
// on several weights at once.
absl::Status DeriveConstants(const BufferForms& forms, std::vector<Buffer>& buffers,
                             WeightCache& cache, ThreadPool* pool);

}  // namespace planish::jit
