#include "runtime/layer_names.h"

namespace planish {

LayerNames::LayerNames(const Module& original) {
  for (const Graph* graph : original.Graphs()) {
    for (const Node& node : *graph) {
      if (node.Has(kCall)) calls_.insert(node.origins().front().node_name());
    }
  }
}

std::string LayerNames::Of(const Node& node) const {
  const Origin& origin = node.origins().front();
  std::string name = origin.node_name();
  for (const Origin* call = origin.caller(); call != nullptr && calls_.contains(call->node_name());
       call = call->caller()) {
    name.insert(0, call->node_name() + "/");
  }
  return name;
}

}  // namespace planish
