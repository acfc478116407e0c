// The JIT, with a count of its calls.
#pragma once

#include <memory>

#include "jit/compiler.h"

namespace planish {

struct CompileCounts {
  int exact = 0;
  int free = 0;
};

class CountingCompiler : public ClusterCompiler {
 public:
  explicit CountingCompiler(CompileCounts& counts) : counts_(counts) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override {
    ++counts_.exact;
    return jit_->Compile(program, options, pool);
  }
  absl::StatusOr<std::unique_ptr<FreeCluster>> CompileFree(const prim::Program& program,
                                                           const CompileOptions& options,
                                                           ThreadPool& pool) override {
    ++counts_.free;
    return jit_->CompileFree(program, options, pool);
  }

 private:
  CompileCounts& counts_;
  const std::unique_ptr<ClusterCompiler> jit_ = MakeJitCompiler();
};

}  // namespace planish
