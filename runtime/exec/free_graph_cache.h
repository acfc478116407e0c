// Learns which dimensions are free from the shapes that come up, and compiles a graph for those.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/exec/free_graph.h"

namespace planish {

// Thread-safe. It holds no lock while it compiles.
class FreeGraphCache {
 public:
  // The three must outlive it.
  FreeGraphCache(const Graph& graph, const OpRegistry& ops, const PlanningPolicy& policy);

  // For shapes that have code of their own.
  void AddExample(std::vector<TensorType> types);
  // Whether a compiled file has declared these types free.
  bool IsStored(absl::Span<const TensorType> types) const {
    return StoredPatternOf(types) != nullptr;
  }
  // Compiles for a pattern that is known ahead.
  absl::Status Declare(const ShapePattern& pattern);
  // Compiles anew if the types show that more is free than was thought. Null if the graph needs
  // constant sizes, or while another thread compiles it.
  std::shared_ptr<const FreeGraph> Find(const std::vector<TensorType>& types);

 private:
  const ShapePattern* StoredPatternOf(absl::Span<const TensorType> types) const;

  const Graph& graph_;
  const OpRegistry& ops_;
  const PlanningPolicy& policy_;
  // In the order of the graph's parameters.
  std::vector<ShapePattern> stored_;
  std::mutex mutex_;
  std::vector<std::vector<TensorType>> examples_;
  std::vector<std::shared_ptr<const FreeGraph>> compiled_;
  int failures_ = 0;
  bool is_compiling_ = false;
};

}  // namespace planish
