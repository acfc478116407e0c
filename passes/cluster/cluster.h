// Moves runs of compilable nodes out of the main graph, into functions that the JIT compiles.
//
//   %a = Exp(%x)                         %cluster_0 = _Cluster(%x) {f = @cluster_0}
//   %b = Mul(%a, %x)                     %u = Unique(%cluster_0)
//   %u = Unique(%b)
//                                        func @cluster_0(%x: float32[8]) {
//                                          %a = Exp(%x)
//                                          %b = Mul(%a, %x)
//                                          return %b
//                                        }
#pragma once

#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kClusterPass = "cluster";

// Nodes get stage numbers that rise wherever a path leaves the compilable nodes and comes back, so
// that no cluster within one stage can close a cycle. At ON_1 each connected part of a stage is a
// cluster; at ON_2 the whole stage is.
absl::StatusOr<bool> FormClusters(Module& module, PassContext& context);

}  // namespace planish
