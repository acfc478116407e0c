// Recognizes a cluster when its graph is planned again in another process.
#pragma once

#include <string>

#include "jit/aot/blob_index.h"
#include "primitives/program.h"

namespace planish::jit {

// Equal only for programs that compute the same. A constant in a blob is known by its place, so no
// weight is read.
std::string ProgramKey(const prim::Program& program, const BlobIndex& weights);

}  // namespace planish::jit
