// Cuts the main graph down to a selection, by TensorFlow's rules for feeds and fetches.
//
// Feeding "a" and fetching "b":
//
//   graph() {                                    graph(%a: float32[*]) {
//     %x = Placeholder() {dtype = float32}         %b = Exp(%a)
//     %a = Neg(%x)                                 return %b as b
//     %b = Exp(%a)                               }
//     %c = Log(%a)
//     return
//   }
#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "graph/selection.h"
#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kPrunePass = "prune";

// Feeds become parameters and fetches results, in order and named as spelled; targets become
// control results. A placeholder's parameter has its declared shape, and any other has none.
struct Prune {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  Selection selection;
  // Otherwise a PlaceholderWithDefault that is not fed becomes an Identity.
  bool keeps_defaults_feedable = false;
  // Those that stay feedable all the same, by name.
  absl::flat_hash_set<std::string> feedable_defaults;
};

// Adds to the selection every node that nothing uses: as fetches, if its outputs are known.
void SelectUnusedNodes(const Graph& graph, Selection& selection);

}  // namespace planish
