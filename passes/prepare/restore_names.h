// Turns the main graph's boundary back into named nodes, as a GraphDef has them.
//
//   graph(%x: float32[2]) {              graph() {
//     %e = Exp(%x)                         %x = Placeholder() {dtype = float32, shape = shape[2]}
//     return %e as a, %e as b              %a = Exp(%x)
//   }                                      %b = Identity(%a)
//                                          return after(%x, %a, %b)
//                                        }
#pragma once

#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kRestoreNamesPass = "restore-names";

// Every feed, fetch and target works under its name afterwards, and the nodes that bear those names
// are the control results. Names are unique within each graph.
absl::StatusOr<bool> RestoreNames(Module& module, PassContext& context);

}  // namespace planish
