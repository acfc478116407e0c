// A graph that is compiled whole, once, for all sizes of its free dimensions.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/module.h"
#include "ops/free_lowering.h"
#include "runtime/exec/cluster_compiler.h"
#include "runtime/exec/plan.h"
#include "runtime/exec/shape_pattern.h"

namespace planish {

struct PlanningPolicy;

// The positions of the graph's parameters, in the order of their names.
Dims ParametersByName(const Graph& graph);

// Thread-safe.
class FreeGraph {
 public:
  // Fails if the graph needs constant sizes, and says where. Null if the compiler gives no code.
  static absl::StatusOr<std::shared_ptr<const FreeGraph>> Compile(const Graph& graph,
                                                                  const OpRegistry& ops,
                                                                  ShapePattern pattern,
                                                                  const PlanningPolicy& policy);

  // A plan of one cluster, whose node is put into `main`, an empty graph. Nothing if the code is
  // not for these types, or would need over `max_scratch_bytes`. This object must outlive the plan.
  absl::StatusOr<std::optional<Plan>> PlanFor(absl::Span<const TensorType> types,
                                              int64_t max_scratch_bytes, Graph& main,
                                              CalleeTable& callees) const;

  const ShapePattern& pattern() const { return pattern_; }

  explicit FreeGraph(const OpRegistry& ops) : module_(ops) {}

 private:
  absl::Status WriteCall(absl::Span<const TensorType> types, DimSpan symbols, Graph& main) const;

  // Its one function is the graph, with its parameters and results in the order of their names. A
  // compiled file then has its code for any order of feeds and fetches.
  Module module_;
  // The graph's position for each of those.
  Dims parameter_order_;
  Dims result_order_;
  ShapePattern pattern_;
  std::vector<FreeType> results_;
  std::vector<SymInt> assumptions_;
  std::unique_ptr<FreeCluster> code_;
};

}  // namespace planish
