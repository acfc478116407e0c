// Reads what an earlier process made of a graph, or else has it optimized and keeps the result.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/planish/cache_entry.h"
#include "runtime/cache/folder.h"
#include "runtime/cache/key.h"

namespace planish {

struct CacheReport {
  int hits = 0;
  int misses = 0;
  // What the hits took to optimize when they were made, less all the time spent on the cache.
  double saved_ms = 0;
  // Why an entry was rebuilt or not kept, each once.
  std::vector<std::string> problems;
};

// Serves one selection: first `Select`, then `Specialize`. Only the optimizer's errors are errors;
// the cache's go into the report.
class CachedOptimizer {
 public:
  // Takes a variable as a constant, or declines to.
  using Freeze = std::function<std::optional<Tensor>(const std::string& key)>;

  CachedOptimizer(CacheFolder folder, ThreadPool& pool);

  // `variables` has the present value of each that `freeze` may give. Either way, `freeze` is
  // called for every variable that the result has as a constant.
  absl::StatusOr<CacheEntry> Select(
      const Module& module, const OptimizerOptions& options, const Selection& selection,
      const VariableValues& variables, const Freeze& freeze,
      absl::FunctionRef<absl::StatusOr<Module>(const Freeze&)> optimize);

  // Only the first call, which is for the main graph, uses the cache: a server that meets
  // thousands of shapes must not wait for the disk, or fill it. Thread-safe.
  absl::Status Specialize(Module& module, const OptimizerOptions& options,
                          absl::Span<const Shape> shapes,
                          absl::FunctionRef<absl::Status()> optimize);

  CacheReport report() const;

 private:
  std::optional<CacheEntry> Find(const absl::StatusOr<CacheKey>& key, const OpRegistry& ops);
  void Keep(const absl::StatusOr<CacheKey>& key, const CacheEntry& entry);
  void Count(bool is_hit, double saved_ms);
  void Note(std::string problem);

  const CacheFolder folder_;
  // Until the first specialization, since it keeps old weights alive.
  std::optional<KeyMaker> keys_;
  std::atomic<bool> has_specialized_ = false;
  mutable std::mutex mutex_;
  CacheReport report_;
};

}  // namespace planish
