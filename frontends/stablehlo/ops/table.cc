#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {

const Translation* FindTranslation(absl::string_view op) {
  static const auto* const table = [] {
    auto* entries = new absl::flat_hash_map<absl::string_view, Translation>;
    for (const auto family : {ArrayOps, ControlOps, ElementwiseOps, IndexingOps, ProductOps,
                              ReductionOps, SortingOps}) {
      for (const Translation& each : family()) entries->emplace(each.op, each);
    }
    return entries;
  }();
  const auto found = table->find(op);
  return found != table->end() ? &found->second : nullptr;
}

}  // namespace planish::stablehlo
