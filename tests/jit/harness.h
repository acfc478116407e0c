// Compiles and runs programs of primitives.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "jit/schedule/target.h"
#include "primitives/program.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish {

// The host's own target, then every narrower one that it can run. Those have small caches, so that
// small matmuls take the paths of large ones.
std::vector<jit::Target> RunnableTargets();
// Each vector width that the host runs, with and without the dot instructions.
std::vector<jit::Target> DotTargets();

// The JIT, which here verifies the result of every stage, and checks that the text forms of the
// primitives and of the scheduled nests read back as what they were.
std::unique_ptr<ClusterCompiler> MakeCheckedCompiler(const jit::Target& target);
// How many programs with free sizes all those have compiled.
int FreeProgramsChecked();

// Fails with kAborted if a guard does. Each argument and result ends at an unmapped page, so code
// that runs past one crashes.
absl::StatusOr<std::vector<Tensor>> CompileAndRun(const prim::Program& program,
                                                  absl::Span<const Tensor> arguments,
                                                  absl::Span<const TensorType> result_types,
                                                  const jit::Target& target,
                                                  const CompileOptions& options = {});

}  // namespace planish
