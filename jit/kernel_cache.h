// Compiles each distinct nest once, however many layers, clusters and shapes have it.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/thread_pool.h"
#include "jit/codegen/object_code.h"
#include "jit/schedule/code_key.h"
#include "runtime/exec/code_store.h"

namespace planish::jit {

// Holds no code alive: a nest is forgotten once no cluster uses the object that it came in.
// Thread-safe.
class KernelCache {
 public:
  explicit KernelCache(Target target) : target_(std::move(target)) {}

  const Target& target() const { return target_; }

  // One kernel for each nest. If there is a store, what is not loaded is looked for there, and
  // kept there.
  absl::StatusOr<std::vector<NestCode>> Get(absl::Span<const ScheduledNest> nests, ThreadPool& pool,
                                            CodeStore* store);

 private:
  struct Entry {
    NestFunction function;
    int64_t bytes;
    std::weak_ptr<void> owner;
  };

  const Target target_;
  std::mutex mutex_;
  absl::flat_hash_map<CodeKey, Entry> entries_;
};

}  // namespace planish::jit
