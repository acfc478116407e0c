// Turns nodes into primitives.
#pragma once

#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "core/options.h"
#include "graph/backend.h"
#include "graph/graph.h"
#include "primitives/builder.h"

namespace planish {

// Gives the arithmetic of a node's matmuls and convolutions. If it is empty, all are float32.
using ArithmeticChooser = std::function<Arithmetic(const Node&)>;

prim::FastAlgorithms ChooseFastAlgorithms(const Graph& graph, JitLevel level,
                                          const ArithmeticChooser& arithmetic_of);

// The program that computes the graph's results from its parameters. Every shape must be static.
absl::StatusOr<prim::Program> LowerGraph(const Graph& graph, JitLevel level = JitLevel::kOn2,
                                         const ArithmeticChooser& arithmetic_of = {});

// The operations on floats in the node's lowering, if it has one. Any function counts as one.
std::optional<int64_t> CountFlops(const Node& node);

// A node can be compiled exactly if it can be lowered, so this tries.
class LoweringOracle : public CompilabilityOracle {
 public:
  absl::Status CanCompile(const Node& node, bool keeps_bits) const override;
};

}  // namespace planish
