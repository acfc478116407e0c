// Reads what an earlier process made of a graph, or else has it optimized and keeps the result.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/planish/cache_entry.h"
#include "runtime/cache/key.h"
#include "runtime/cache/reporting_folder.h"

namespace planish {

// Serves one selection: first `Select`, then `Specialize`. Only the optimizer's errors are errors;
// the cache's go into the folder's report.
class CachedOptimizer {
 public:
  // Takes a variable as a constant, or declines to.
  using Freeze = std::function<std::optional<Tensor>(const std::string& key)>;

  // The folder must outlive it.
  CachedOptimizer(ReportingFolder& folder, ThreadPool& pool);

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

 private:
  std::optional<CacheEntry> Find(const absl::StatusOr<CacheKey>& key, const OpRegistry& ops);
  void Keep(const absl::StatusOr<CacheKey>& key, const CacheEntry& entry);

  ReportingFolder& folder_;
  // Until the first specialization, since it keeps old weights alive.
  std::optional<KeyMaker> keys_;
  std::atomic<bool> has_specialized_ = false;
};

}  // namespace planish
