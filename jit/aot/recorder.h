// A cluster compiler that keeps what it is asked for, to be written into a file.
#pragma once

#include <mutex>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "formats/planish/container.h"
#include "jit/aot/code_section.h"
#include "jit/aot/targets.h"
#include "jit/schedule/code_key.h"
#include "jit/transforms/packing.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish::jit {

// The code may be for another CPU, so the session runs its clusters op by op.
class Recorder : public ClusterCompiler {
 public:
  // The session's model is the container's. Unless it is to `prepack`, the file has no form of a
  // blob that is quick to derive.
  Recorder(const Container& container, const std::vector<NamedTarget>& targets, bool prepack);

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override;
  absl::StatusOr<std::unique_ptr<FreeCluster>> CompileFree(const prim::Program& program,
                                                           const CompileOptions& options,
                                                           ThreadPool& pool) override;

  // The feeds are in the order of their names.
  void Declare(ShapePattern feeds) { patterns_.push_back(std::move(feeds)); }
  void Declare(absl::Span<const TensorType> feeds) { declared_.push_back(FeedsKey(feeds)); }
  int clusters() const { return static_cast<int>(sections_.front().code.clusters.size()); }

  // Generates the code, and adds a section for each target with the blobs that it needs.
  absl::Status AddCodeTo(Container& container, const OptimizerOptions& options, ThreadPool& pool);

 private:
  struct Section {
    void Add(const std::string& key, AotCluster cluster, std::vector<ScheduledNest> launched);

    NamedTarget target;
    AotCode code;
    // Each distinct nest, and its position.
    std::vector<ScheduledNest> nests;
    absl::flat_hash_map<CodeKey, int> positions;
  };

  // Gives each buffer that holds such a form its blob and the form's recipe instead.
  void LeaveFormsToSessions();

  const BlobIndex weights_;
  const bool prepack_;
  WeightCache packed_;
  std::vector<std::string> declared_;
  std::vector<ShapePattern> patterns_;
  std::mutex mutex_;
  std::vector<Section> sections_;
};

// The fastest target that runs here, with the sizes of this CPU's caches.
NamedTarget DefaultTarget(Precision precision);

}  // namespace planish::jit
