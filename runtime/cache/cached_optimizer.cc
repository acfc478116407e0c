#include "runtime/cache/cached_optimizer.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/stopwatch.h"

namespace planish {

CachedOptimizer::CachedOptimizer(CacheFolder folder, ThreadPool& pool)
    : folder_(std::move(folder)), keys_(std::in_place, pool) {}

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
    Count(/*is_hit=*/true, found->optimize_ms - stopwatch.milliseconds());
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
    Note(absl::StrCat("not kept: variable '", *changing, "' is changing"));
  } else {
    Keep(key, entry);
  }
  Count(/*is_hit=*/false, entry.optimize_ms - stopwatch.milliseconds());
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
    Count(/*is_hit=*/true, found->optimize_ms - stopwatch.milliseconds());
    return absl::OkStatus();
  }

  const Stopwatch optimizing;
  RETURN_IF_ERROR(optimize());
  CacheEntry entry{.module = std::move(module), .optimize_ms = optimizing.milliseconds()};
  Keep(key, entry);
  module = std::move(entry.module);
  Count(/*is_hit=*/false, entry.optimize_ms - stopwatch.milliseconds());
  return absl::OkStatus();
}

std::optional<CacheEntry> CachedOptimizer::Find(const absl::StatusOr<CacheKey>& key,
                                                const OpRegistry& ops) {
  if (!key.ok()) {
    Note(absl::StrCat("not used: ", key.status().message()));
    return std::nullopt;
  }
  const absl::StatusOr<std::string> bytes = folder_.Read(key->text);
  if (!bytes.ok()) {
    if (!absl::IsNotFound(bytes.status()))
      Note(absl::StrCat("not read: ", bytes.status().message()));
    return std::nullopt;
  }
  absl::StatusOr<CacheEntry> entry =
      ParseCacheEntry(*bytes, key->text, ops, key->weights.tensors());
  if (entry.ok()) return *std::move(entry);
  Note(absl::StrCat("rebuilt ", folder_.PathOf(key->text), ": ", entry.status().message()));
  return std::nullopt;
}

void CachedOptimizer::Keep(const absl::StatusOr<CacheKey>& key, const CacheEntry& entry) {
  if (!key.ok()) return;
  const absl::StatusOr<std::string> bytes = SerializeCacheEntry(entry, key->text, key->weights);
  const absl::Status status = bytes.ok() ? folder_.Write(key->text, *bytes) : bytes.status();
  if (!status.ok()) Note(absl::StrCat("not kept: ", status.message()));
}

void CachedOptimizer::Count(bool is_hit, double saved_ms) {
  const std::lock_guard lock(mutex_);
  ++(is_hit ? report_.hits : report_.misses);
  report_.saved_ms += saved_ms;
}

void CachedOptimizer::Note(std::string problem) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(report_.problems, problem) == 0)
    report_.problems.push_back(std::move(problem));
}

CacheReport CachedOptimizer::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

}  // namespace planish
