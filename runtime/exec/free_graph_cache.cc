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
constexpr int kMaxAttempts = 6;

}  // namespace

FreeGraphCache::FreeGraphCache(const Graph& graph, const OpRegistry& ops,
                               const PlanningPolicy& policy)
    : graph_(graph), ops_(ops), policy_(policy) {
  const Dims order = ParametersByName(graph);
  for (const ShapePattern& by_name : policy.compiler->stored_patterns()) {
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

void FreeGraphCache::AddExample(std::vector<TensorType> types) {
  const std::lock_guard lock(mutex_);
  if (compiled_.empty() && examples_.size() < kMaxExamples) examples_.push_back(std::move(types));
}

std::shared_ptr<const FreeGraph> FreeGraphCache::Find(const std::vector<TensorType>& types) {
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<const FreeGraph>& free : compiled_) {
    if (Match(free->pattern(), types)) return free;
  }
  const ShapePattern* stored = StoredPatternOf(types);
  // Stored code is only looked up, which is quick, and there may be no other.
  const bool is_lookup = stored != nullptr && !policy_.compiler->makes_code();
  if ((is_compiling_ && !is_lookup) ||
      failures_ + std::ssize(compiled_) >= kMaxAttempts + std::ssize(stored_))
    return nullptr;
  // Shapes that can't be compiled for, such as wrong ones, must not spoil later patterns.
  std::vector<std::vector<TensorType>> examples = examples_;
  examples.push_back(types);
  const std::optional<ShapePattern> pattern = stored != nullptr ? *stored : Generalize(examples);

  is_compiling_ = true;
  lock.unlock();
  const absl::Cleanup even_if_unwound = [&] {
    if (!lock) lock.lock();
    is_compiling_ = false;
  };
  std::shared_ptr<const FreeGraph> free =
      pattern ? FreeGraph::Compile(graph_, ops_, *pattern, policy_).value_or(nullptr) : nullptr;
  ReturnFreeMemory();
  lock.lock();
  if (free == nullptr) {
    ++failures_;
    return nullptr;
  }
  examples_ = std::move(examples);
  return compiled_.emplace_back(std::move(free));
}

}  // namespace planish
