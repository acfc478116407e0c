// What the runtime needs from a compiler of clusters.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/free_type.h"
#include "core/options.h"
#include "core/tensor.h"
#include "core/thread_pool.h"
#include "primitives/program.h"
#include "runtime/exec/code_store.h"

namespace planish {

// One call of generated code.
struct ClusterPart {
  // The id of the node, in the cluster's function, that does most of its work.
  int source = 0;
  int64_t flops = 0;
  int64_t bytes = 0;
  // How many threads run such parts side by side. If 1, all threads may share this one.
  int side_by_side = 1;
};

// A buffer in the scratch memory, which a part reads or writes.
struct ScratchUse {
  int buffer;
  absl::Span<const std::byte> memory;
  bool writes;
};

struct ClusterHooks {
  // If set, it is to run each part, on the thread that calls it.
  std::function<void(int part, absl::Span<const ScratchUse> uses, absl::FunctionRef<void()> run)>
      observe;
};

class CompiledCluster {
 public:
  virtual ~CompiledCluster() = default;

  virtual int64_t scratch_bytes() const = 0;
  virtual absl::Span<const ClusterPart> parts() const = 0;
  // The results are allocated and overlap nothing else. Returns false if a guard failed.
  // Many threads may run it at once, each with its own scratch memory.
  virtual bool Run(absl::Span<const Tensor* const> parameters, absl::Span<Tensor* const> results,
                   std::byte* scratch, ThreadPool& pool, const ClusterHooks& hooks) const = 0;
};

// A cluster that was compiled for free sizes.
class FreeCluster {
 public:
  virtual ~FreeCluster() = default;

  // The symbols must meet its program's assumptions. This takes no compiler, and is thread-safe.
  virtual absl::StatusOr<std::unique_ptr<CompiledCluster>> At(DimSpan symbols) const = 0;
};

// Names the node with this id in the cluster's function. The name may hold any bytes.
using SourceDescriber = std::function<std::string(int source)>;
// Receives one listing of a cluster. Its kind, such as "prim" or "ll", can end a file's name.
using ListingWriter = std::function<absl::Status(absl::string_view kind, absl::string_view text)>;

struct CompileOptions {
  // kOn1 or kOn2.
  JitLevel level = JitLevel::kOn2;
  // Many other shapes will follow, so code that they can share beats the fastest code for this one.
  bool shapes_vary = false;
  // Whether to check the result of every stage.
  bool verifies = false;
  // For listings and profilers. It is called only during Compile.
  SourceDescriber describe_source = [](int source) { return "node " + std::to_string(source); };
  // If set, it gets the cluster's primitives, scheduled nests, LLVM IR and assembly.
  ListingWriter dump;
  // If set, it keeps the machine code between processes.
  CodeStore* code_store = nullptr;
};

class ClusterCompiler {
 public:
  virtual ~ClusterCompiler() = default;

  // `pool` may share the work. The cluster may outlive the compiler, and is null if
  // the ops are to run on their kernels after all. Thread-safe.
  virtual absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                                   CompileOptions options,
                                                                   ThreadPool& pool) = 0;
  // The same for a program with free sizes.
  virtual absl::StatusOr<std::unique_ptr<FreeCluster>> CompileFree(
      const prim::Program& /*program*/, const CompileOptions& /*options*/, ThreadPool& /*pool*/) {
    return nullptr;
  }

  // What it computes in when asked for `precision`: that, or one that is faster and no less
  // accurate.
  virtual Precision PrecisionFor(Precision precision) const {
    return precision == Precision::kBFloat16 ? Precision::kInt16 : precision;
  }
  // Whether it has code ready for a graph with these feeds, in any order.
  virtual bool Expects(absl::Span<const TensorType> /*feeds*/) const { return false; }
  // The patterns that it has code for free sizes for, with the feeds in the order of their names.
  virtual absl::Span<const ShapePattern> stored_patterns() const { return {}; }
  // False if it only has code that was made earlier.
  virtual bool makes_code() const { return true; }
  // How many clusters so far have had their code from a file.
  virtual int aot_clusters() const { return 0; }
};

}  // namespace planish
