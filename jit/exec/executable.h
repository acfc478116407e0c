// A compiled cluster: a list of calls to generated functions.
#pragma once

#include <memory>
#include <vector>

#include "jit/exec/launch_list.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish::jit {

// `code` has an entry for each launch. Temporaries get places in the scratch memory by their
// lifetimes. At most `threads` strips of a chain run at once.
std::unique_ptr<CompiledCluster> MakeExecutable(LaunchList list, std::vector<NestCode> code,
                                                int threads);

}  // namespace planish::jit
