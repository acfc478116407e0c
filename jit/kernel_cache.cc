#include "jit/kernel_cache.h"

#include <string>

#include "core/status.h"
#include "formats/io/bytes.h"
#include "jit/codegen/loader.h"

namespace planish::jit {
namespace {

// All that decides the nests' objects, but for the build and how the threads divide them.
std::string SourceOf(absl::Span<const NamedNest> nests, const Target& target) {
  ByteWriter out;
  // By binding them all, this stops compiling when a field is added.
  const auto& [triple, cpu, features, resources] = target;
  const auto& [vector_bytes, vector_registers, l1_bytes, l2_bytes, l3_bytes_per_cycle,
               has_integer_dots, has_bfloat16_dot] = resources;
  out.Strings({triple, cpu, features});
  // The rest reach the code only through its schedule.
  out.Ints(Dims{vector_bytes, vector_registers, has_integer_dots, has_bfloat16_dot});
  for (const auto& [symbol, code] : nests) {
    out.String(symbol);
    out.Ints(CodeKey(*code).words());
  }
  return std::move(out).bytes();
}

absl::StatusOr<std::vector<NestCode>> CompileAndLoad(absl::Span<const NamedNest> nests,
                                                     const Target& target, ThreadPool& pool,
                                                     CodeStore* store) {
  const auto compile = [&] { return CompileToObjects(nests, target, pool); };
  ASSIGN_OR_RETURN(const CodeStore::Objects objects,
                   store != nullptr ? store->Get(SourceOf(nests, target), compile) : compile());
  std::vector<std::string> symbols;
  for (const NamedNest& nest : nests) symbols.push_back(nest.symbol);
  return LoadObjects(objects, symbols);
}

}  // namespace

absl::StatusOr<std::vector<NestCode>> KernelCache::Get(absl::Span<const ScheduledNest> nests,
                                                       ThreadPool& pool, CodeStore* store) {
  const DistinctNests distinct(nests);
  std::vector<NestCode> found(distinct.firsts.size());
  std::vector<size_t> missing;
  std::vector<NamedNest> named;

  std::unique_lock lock(mutex_);
  absl::erase_if(entries_, [](const auto& entry) { return entry.second.owner.expired(); });
  for (size_t i = 0; i < found.size(); ++i) {
    if (const auto entry = entries_.find(distinct.keys[i]); entry != entries_.end()) {
      const auto& [function, bytes, owner] = entry->second;
      found[i] = {function, bytes, owner.lock()};
    }
    if (found[i].owner != nullptr) continue;
    missing.push_back(i);
    named.push_back({absl::StrCat("nest", named.size()), &nests[distinct.firsts[i]]});
  }
  // Compiling may pause. Two threads that miss the same nest both compile it.
  lock.unlock();
  if (!missing.empty()) {
    ASSIGN_OR_RETURN(const std::vector<NestCode> compiled,
                     CompileAndLoad(named, target_, pool, store));
    const std::lock_guard relock(mutex_);
    for (size_t i = 0; i < missing.size(); ++i) {
      const auto& [function, bytes, owner] = found[missing[i]] = compiled[i];
      entries_.insert_or_assign(distinct.keys[missing[i]], Entry{function, bytes, owner});
    }
  }

  std::vector<NestCode> kernels;
  kernels.reserve(nests.size());
  for (const int group : distinct.groups) kernels.push_back(found[group]);
  return kernels;
}

}  // namespace planish::jit
