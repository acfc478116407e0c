// Learns which dimensions are free from the shapes that come up, and compiles a graph for those.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/exec/free_graph.h"

namespace planish {

// Thread-safe. It holds no lock while it compiles.
class FreeGraphCache {
 public:
  // The first three must outlive it. `stored` is as ClusterCompiler::stored_patterns gives it.
  FreeGraphCache(const Graph& graph, const OpRegistry& ops, const PlanningPolicy& policy,
                 absl::Span<const ShapePattern> stored);

  // For shapes that have code of their own.
  void AddExample(std::vector<TensorType> types);
  // Whether a compiled file has declared these types free.
  bool IsStored(absl::Span<const TensorType> types) const {
    return StoredPatternOf(types) != nullptr;
  }
  // Compiles for a pattern that is known ahead.
  absl::Status Declare(const ShapePattern& pattern);
  // Compiles anew if the types show that more is free than was thought. Null if the graph needs
  // constant sizes. Unavailable if it is too early to tell, as while another thread compiles it.
  absl::StatusOr<std::shared_ptr<const FreeGraph>> Find(const std::vector<TensorType>& types);

 private:
  // The shapes that have a 0 in the same places. No symbol is 0, so each family has its own
  // patterns, as a decoder's first step does with its empty cache.
  struct Family {
    std::vector<std::vector<TensorType>> examples;
    int attempts = 0;
  };

  // Null if there are too many.
  Family* FamilyOf(absl::Span<const TensorType> types);
  const ShapePattern* StoredPatternOf(absl::Span<const TensorType> types) const;

  const Graph& graph_;
  const OpRegistry& ops_;
  const PlanningPolicy& policy_;
  // In the order of the graph's parameters.
  std::vector<ShapePattern> stored_;
  std::mutex mutex_;
  std::map<std::vector<bool>, Family> families_;
  std::vector<std::shared_ptr<const FreeGraph>> compiled_;
  bool is_compiling_ = false;
};

}  // namespace planish
