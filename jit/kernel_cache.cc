#include "jit/kernel_cache.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "jit/codegen/loader.h"
#include "jit/schedule/variable_sizes.h"

namespace planish::jit {
namespace {

absl::StatusOr<LoadedCode> CompileAndLoad(absl::Span<const NamedNest> nests, const Target& target,
                                          ThreadPool& pool) {
  ASSIGN_OR_RETURN(const std::vector<std::string> objects, CompileToObjects(nests, target, pool));
  std::vector<std::string> symbols;
  for (const NamedNest& nest : nests) symbols.push_back(nest.symbol);
  return LoadObjects(objects, symbols);
}

}  // namespace

absl::StatusOr<std::vector<NestCode>> KernelCache::Get(absl::Span<const ScheduledNest> nests,
                                                       ThreadPool& pool) {
  std::vector<std::string> keys;
  for (const ScheduledNest& nest : nests) keys.push_back(CodeKey(nest));

  std::unique_lock lock(mutex_);
  absl::erase_if(entries_, [](const auto& entry) { return entry.second.owner.expired(); });
  absl::flat_hash_map<absl::string_view, NestCode> found;
  std::vector<NamedNest> missing;
  std::vector<absl::string_view> missing_keys;
  for (size_t i = 0; i < nests.size(); ++i) {
    const auto [kernel, is_new] = found.try_emplace(keys[i]);
    if (!is_new) continue;
    if (const auto entry = entries_.find(keys[i]); entry != entries_.end()) {
      kernel->second = {entry->second.function, entry->second.owner.lock()};
    }
    if (kernel->second.owner == nullptr) {
      missing.push_back({absl::StrCat("nest", i), &nests[i]});
      missing_keys.push_back(keys[i]);
    }
  }
  if (!missing.empty()) {
    // Compiling may pause. Two threads that miss the same nest both compile it.
    lock.unlock();
    ASSIGN_OR_RETURN(const LoadedCode code, CompileAndLoad(missing, target_, pool));
    lock.lock();
    for (size_t i = 0; i < missing.size(); ++i) {
      found[missing_keys[i]] = {code.functions[i], code.owner};
      entries_[missing_keys[i]] = {code.functions[i], code.owner};
    }
  }

  std::vector<NestCode> kernels;
  kernels.reserve(keys.size());
  for (const std::string& key : keys) kernels.push_back(found[key]);
  return kernels;
}

}  // namespace planish::jit
