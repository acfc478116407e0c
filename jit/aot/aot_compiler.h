// A cluster compiler that only looks code up, in a compiled file.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "formats/planish/container.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish {

// The code that this release wrote for the fastest target that this CPU runs; null if there is
// none.
const CodeSection* FindUsableCode(const Container& container);

// Sets `options` to those that the code was made under. Other clusters go to `fallback`, or without
// one to their ops' kernels.
absl::StatusOr<std::unique_ptr<ClusterCompiler>> MakeAotCompiler(
    const Container& container, const CodeSection& section,
    std::unique_ptr<ClusterCompiler> fallback, OptimizerOptions& options);

}  // namespace planish
