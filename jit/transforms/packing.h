// Lays out the RHS of a matmul in the order in which its tiles read it.
#pragma once

#include "absl/status/status.h"
#include "core/thread_pool.h"
#include "jit/schedule/schedule.h"
#include "jit/transforms/weight_cache.h"

namespace planish::jit {

// Points each matmul at a packed copy of its RHS, where that pays. Constant weights are packed now,
// on the pool if there is one, and anything else by a new nest before the matmul. Derived constants
// get their values too.
absl::Status PackMatMuls(ScheduledProgram& program, const Target& target, WeightCache& cache,
                         ThreadPool* pool = nullptr);

}  // namespace planish::jit
