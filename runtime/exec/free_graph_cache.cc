#include "runtime/exec/free_graph_cache.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/free_memory.h"
#include "core/status.h"
#include "runtime/exec/graph_runner.h"

namespace planish {
namespace {

constexpr size_t kMaxExamples = 16;
constexpr size_t kMaxFamilies = 4;
constexpr int kMaxAttempts = 6;

}  // namespace

FreeGraphCache::FreeGraphCache(const Graph& graph, const OpRegistry& ops,
                               const PlanningPolicy& policy, absl::Span<const ShapePattern> stored)
    : graph_(graph), ops_(ops), policy_(policy) {
  const Dims order = ParametersByName(graph);
  for (const ShapePattern& by_name : stored) {
    if (by_name.size() != order.size()) continue;
    ShapePattern& pattern = stored_.emplace_back(order.size());
    for (size_t i = 0; i < order.size(); ++i) pattern[order[i]] = by_name[i];
  }
}

const ShapePattern* FreeGraphCache::StoredPatternOf(absl::Span<const TensorType> types) const {
  const auto found = std::ranges::find_if(
      stored_, [&](const ShapePattern& pattern) { return Match(pattern, types).has_value(); });
  return found != stored_.end() ? &*found : nullptr;
}

absl::Status FreeGraphCache::Declare(const ShapePattern& pattern) {
  ASSIGN_OR_RETURN(std::shared_ptr<const FreeGraph> free,
                   FreeGraph::Compile(graph_, ops_, pattern, policy_));
  const std::lock_guard lock(mutex_);
  if (free != nullptr) compiled_.push_back(std::move(free));
  return absl::OkStatus();
}

FreeGraphCache::Family* FreeGraphCache::FamilyOf(absl::Span<const TensorType> types) {
  std::vector<bool> zeros;
  for (const TensorType& type : types) {
    for (const int64_t dim : type.shape.dims()) zeros.push_back(dim == 0);
  }
  return families_.size() < kMaxFamilies || families_.contains(zeros) ? &families_[zeros] : nullptr;
}

void FreeGraphCache::AddExample(std::vector<TensorType> types) {
  const std::lock_guard lock(mutex_);
  Family* family = FamilyOf(types);
  if (family != nullptr && family->attempts == 0 && family->examples.size() < kMaxExamples)
    family->examples.push_back(std::move(types));
}

absl::StatusOr<std::shared_ptr<const FreeGraph>> FreeGraphCache::Find(
    const std::vector<TensorType>& types) {
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<const FreeGraph>& free : compiled_) {
    if (Match(free->pattern(), types)) return free;
  }
  Family* family = FamilyOf(types);
  if (family == nullptr || family->attempts >= kMaxAttempts + std::ssize(stored_)) return nullptr;
  const ShapePattern* stored = StoredPatternOf(types);
  if (stored == nullptr && family->examples.empty()) {
    family->examples.push_back(types);
    return absl::UnavailableError("one shape shows no pattern");
  }
  // Stored code is only looked up, which is quick, and there may be no other.
  const bool is_lookup = stored != nullptr && !policy_.compiler->makes_code();
  if (is_compiling_ && !is_lookup) return absl::UnavailableError("another thread is compiling");
  // Shapes that can't be compiled for, such as wrong ones, must not spoil later patterns.
  std::vector<std::vector<TensorType>> examples = family->examples;
  examples.push_back(types);
  const std::optional<ShapePattern> pattern = stored != nullptr ? *stored : Generalize(examples);

  is_compiling_ = true;
  lock.unlock();
  const absl::Cleanup even_if_unwound = [&] {
    if (!lock) lock.lock();
    is_compiling_ = false;
  };
  absl::StatusOr<std::shared_ptr<const FreeGraph>> free = nullptr;
  if (pattern) free = FreeGraph::Compile(graph_, ops_, *pattern, policy_);
  ReturnFreeMemory();
  lock.lock();
  ++family->attempts;
  if (!free.ok() || *free == nullptr) return nullptr;
  family->examples = std::move(examples);
  return compiled_.emplace_back(*std::move(free));
}

}  // namespace planish
