#include "jit/transforms/weight_cache.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "core/status.h"
#include "core/weight_file.h"

namespace planish::jit {
namespace {

// The entry owns the tensors that Get gives.
Tensor ResultOf(const std::shared_ptr<WeightCache::Entry>& entry) {
  Tensor& result = entry->result;
  return Tensor::Wrap(result.dtype(), result.shape(), result.mutable_raw(), entry);
}

}  // namespace

const std::shared_ptr<WeightCache>& WeightCache::OfProcess() {
  // Never destroyed, since other threads may still be compiling at exit.
  static const auto& cache = *new std::shared_ptr(std::make_shared<WeightCache>());
  return cache;
}

absl::StatusOr<Tensor> WeightCache::Get(const Tensor& weights, const WeightForm& form, Maker make) {
  if (weights.owner() == nullptr) return make();
  const auto entry = std::make_shared<Entry>(weights.Reshaped({weights.size()}), form);
  const size_t hash = absl::HashOf(entry->weights);
  const auto has_these_weights = [&](const std::shared_ptr<Entry>& other) {
    return other->weights.raw() == weights.raw() && other->weights.type() == entry->weights.type();
  };

  std::unique_lock lock(mutex_);
  Entries known = Find(hash, form);
  lock.unlock();
  if (const auto same = std::ranges::find_if(known, has_these_weights); same != known.end())
    return ResultOf(*same);

  // Folding gives each choice of fetches equal weights at another address. They get an entry of
  // their own, so that they are compared only once.
  for (const std::shared_ptr<Entry>& other : known) {
    if (other->weights == entry->weights) entry->result = other->result;
    DropPages(other->weights);
    if (entry->result.has_value()) break;
  }
  if (!entry->result.has_value()) {
    ASSIGN_OR_RETURN(entry->result, make());
  }

  lock.lock();
  known = Find(hash, form);
  if (const auto same = std::ranges::find_if(known, has_these_weights); same != known.end())
    return ResultOf(*same);
  Add(hash, entry);
  return ResultOf(entry);
}

std::vector<WeightCache::Entry> WeightCache::Contents() {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> contents;
  for (const auto& [hash, weak] : entries_) {
    if (const std::shared_ptr<Entry> entry = weak.lock()) contents.push_back(*entry);
  }
  return contents;
}

WeightCache::Entries WeightCache::Find(size_t hash, const WeightForm& form) const {
  Entries found;
  for (auto [each, end] = entries_.equal_range(hash); each != end; ++each) {
    std::shared_ptr<Entry> entry = each->second.lock();
    if (entry != nullptr && entry->form == form) found.push_back(std::move(entry));
  }
  return found;
}

void WeightCache::Add(size_t hash, const std::shared_ptr<Entry>& entry) {
  entries_.emplace(hash, entry);
  if (entries_.size() < 2 * size_after_sweep_) return;
  std::erase_if(entries_, [](const auto& each) { return each.second.expired(); });
  size_after_sweep_ = entries_.size();
}

}  // namespace planish::jit
