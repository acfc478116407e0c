#include "runtime/cache/cached_optimizer.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/stopwatch.h"

namespace planish {

CachedOptimizer::CachedOptimizer(ReportingFolder& folder, ThreadPool& pool)
    : folder_(folder), keys_(std::in_place, pool) {}

absl::StatusOr<CacheEntry> CachedOptimizer::Select(
    const Module& module, const OptimizerOptions& options, const Selection& selection,
    const VariableValues& variables, const Freeze& freeze,
    absl::FunctionRef<absl::StatusOr<Module>(const Freeze&)> optimize) {
  const Stopwatch stopwatch;
  // Another thread may write a variable after the key has been made.
  const auto agrees_with_key = [&](const std::string& name, const std::optional<Tensor>& value) {
    const auto keyed = variables.find(name);
    return keyed != variables.end() ? value == keyed->second : !value;
  };
  const absl::StatusOr<CacheKey> key = keys_->ForSelection(module, options, selection, variables);
  std::optional<CacheEntry> found = Find(key, *module.ops);
  if (found && std::ranges::all_of(found->frozen_variables, [&](const std::string& name) {
        return agrees_with_key(name, freeze(name));
      })) {
    folder_.Count(EntryKind::kGraph, /*is_hit=*/true,
                  found->optimize_ms - stopwatch.milliseconds());
    return *std::move(found);
  }

  const Stopwatch optimizing;
  std::vector<std::string> frozen;
  std::optional<std::string> changing;
  ASSIGN_OR_RETURN(Module optimized, optimize([&](const std::string& name) {
                     std::optional<Tensor> value = freeze(name);
                     if (value) frozen.push_back(name);
                     if (!agrees_with_key(name, value)) changing = name;
                     return value;
                   }));
  CacheEntry entry{std::move(optimized), std::move(frozen), optimizing.milliseconds()};
  if (changing) {
    folder_.Note("not kept", FailedPrecondition("variable '", *changing, "' is changing"));
  } else {
    Keep(key, entry);
  }
  folder_.Count(EntryKind::kGraph, /*is_hit=*/false, entry.optimize_ms - stopwatch.milliseconds());
  return entry;
}

absl::Status CachedOptimizer::Specialize(Module& module, const OptimizerOptions& options,
                                         absl::Span<const Shape> shapes,
                                         absl::FunctionRef<absl::Status()> optimize) {
  if (has_specialized_.exchange(true)) return optimize();
  const Stopwatch stopwatch;
  const absl::StatusOr<CacheKey> key = keys_->ForShapes(module, options, shapes);
  keys_.reset();
  if (std::optional<CacheEntry> found = Find(key, *module.ops)) {
    module = std::move(found->module);
    folder_.Count(EntryKind::kGraph, /*is_hit=*/true,
                  found->optimize_ms - stopwatch.milliseconds());
    return absl::OkStatus();
  }

  const Stopwatch optimizing;
  RETURN_IF_ERROR(optimize());
  CacheEntry entry{.module = std::move(module), .optimize_ms = optimizing.milliseconds()};
  Keep(key, entry);
  module = std::move(entry.module);
  folder_.Count(EntryKind::kGraph, /*is_hit=*/false, entry.optimize_ms - stopwatch.milliseconds());
  return absl::OkStatus();
}

std::optional<CacheEntry> CachedOptimizer::Find(const absl::StatusOr<CacheKey>& key,
                                                const OpRegistry& ops) {
  if (!key.ok()) {
    folder_.Note("not used", key.status());
    return std::nullopt;
  }
  return folder_.Find<CacheEntry>(key->text, EntryKind::kGraph, [&](absl::string_view bytes) {
    return ParseCacheEntry(bytes, key->text, ops, key->weights.tensors());
  });
}

void CachedOptimizer::Keep(const absl::StatusOr<CacheKey>& key, const CacheEntry& entry) {
  if (!key.ok()) return;
  folder_.Keep(key->text, EntryKind::kGraph, SerializeCacheEntry(entry, key->text, key->weights));
}

}  // namespace planish
