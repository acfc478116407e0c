#include "jit/aot/aot_compiler.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/status.h"
#include "jit/aot/code_section.h"
#include "jit/aot/program_key.h"
#include "jit/aot/targets.h"
#include "jit/exec/executable.h"
#include "jit/exec/executable_memory.h"
#include "jit/exec/perf_map.h"
#include "jit/transforms/derived_constants.h"

namespace planish {
namespace jit {
namespace {

// The packed weights are shared with the other sessions of the process, and with the JIT.
absl::StatusOr<LaunchList> WithPackedWeights(const AotCluster& cluster, ThreadPool& pool) {
  LaunchList list = cluster.list;
  RETURN_IF_ERROR(DeriveConstants(cluster.forms, list.buffers, *WeightCache::OfProcess(), &pool));
  return list;
}

class AotCompiler : public ClusterCompiler {
 public:
  AotCompiler(const Container& container, AotCode code, std::vector<NestCode> functions,
              std::unique_ptr<ClusterCompiler> fallback)
      : weights_(container.blobs),
        code_(std::move(code)),
        functions_(std::move(functions)),
        fallback_(std::move(fallback)) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override {
    const auto entry = code_.clusters.find(ProgramKey(program, weights_));
    if (entry == code_.clusters.end()) {
      return fallback_ != nullptr ? fallback_->Compile(program, options, pool) : nullptr;
    }
    ASSIGN_OR_RETURN(LaunchList list, WithPackedWeights(entry->second, pool));
    ASSIGN_OR_RETURN(std::vector<NestCode> nests, TakeCode(entry->second, options));
    return MakeExecutable(std::move(list), std::move(nests), pool.threads());
  }

  absl::StatusOr<std::unique_ptr<FreeCluster>> CompileFree(const prim::Program& program,
                                                           const CompileOptions& options,
                                                           ThreadPool& pool) override {
    const auto entry = code_.clusters.find(ProgramKey(program, weights_));
    if (entry == code_.clusters.end() || entry->second.free.empty()) {
      return fallback_ != nullptr ? fallback_->CompileFree(program, options, pool) : nullptr;
    }
    ASSIGN_OR_RETURN(LaunchList list, WithPackedWeights(entry->second, pool));
    ASSIGN_OR_RETURN(std::vector<NestCode> nests, TakeCode(entry->second, options));
    return MakeFreeCluster({std::move(list), entry->second.free}, std::move(nests), pool.threads());
  }

  absl::Span<const ShapePattern> stored_patterns() const override { return code_.patterns; }
  bool makes_code() const override { return fallback_ != nullptr; }
  bool Expects(absl::Span<const TensorType> feeds) const override {
    return std::ranges::count(code_.declared_feeds, FeedsKey(feeds)) > 0;
  }
  int aot_clusters() const override { return found_; }

 private:
  absl::StatusOr<std::vector<NestCode>> TakeCode(const AotCluster& cluster,
                                                 const CompileOptions& options) {
    std::vector<NestCode> nests;
    nests.reserve(cluster.functions.size());
    for (const int function : cluster.functions) nests.push_back(functions_.at(function));
    RETURN_IF_ERROR(NameForPerf(cluster.list.launches, nests, options.describe_source));
    ++found_;
    return nests;
  }

  const BlobIndex weights_;
  const AotCode code_;
  const std::vector<NestCode> functions_;
  const std::unique_ptr<ClusterCompiler> fallback_;
  std::atomic<int> found_ = 0;
};

}  // namespace
}  // namespace jit

const CodeSection* FindUsableCode(const Container& container) {
  if (!jit::CanMakeMemoryExecutable()) return nullptr;
  for (const jit::NamedTarget& target : jit::NamedTargets()) {
    for (const CodeSection& section : container.code) {
      if (target.runs_here && section.target == target.name &&
          section.release == jit::CodeRelease())
        return &section;
    }
  }
  return nullptr;
}

absl::StatusOr<std::unique_ptr<ClusterCompiler>> MakeAotCompiler(
    const Container& container, const CodeSection& section,
    std::unique_ptr<ClusterCompiler> fallback, OptimizerOptions& options) {
  ASSIGN_OR_RETURN(jit::AotCode code, jit::AotCode::Parse(section.contents, container.blobs));
  ASSIGN_OR_RETURN(std::vector<jit::NestCode> functions, LoadImage(code.image));
  options = code.options;
  return std::make_unique<jit::AotCompiler>(container, std::move(code), std::move(functions),
                                            std::move(fallback));
}

}  // namespace planish
