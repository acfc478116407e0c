#include "frontends/onnx/node_order.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace planish::onnx {
namespace {

void CollectReads(const Node& node, std::vector<absl::string_view>& names) {
  names.insert(names.end(), node.inputs.begin(), node.inputs.end());
  for (const auto& [name, attribute] : node.attributes) {
    const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&attribute);
    if (graph == nullptr) continue;
    std::vector<absl::string_view> inner;
    absl::flat_hash_set<absl::string_view> own;
    for (const Node& each : (*graph)->nodes) {
      CollectReads(each, inner);
      own.insert(each.outputs.begin(), each.outputs.end());
    }
    for (const Declaration& output : (*graph)->outputs) inner.push_back(output.name);
    for (const Declaration& input : (*graph)->inputs) own.insert(input.name);
    for (const auto& [initializer, value] : (*graph)->initializers) own.insert(initializer);
    std::ranges::copy_if(inner, std::back_inserter(names),
                         [&](absl::string_view read) { return !own.contains(read); });
  }
}

}  // namespace

std::vector<const Node*> InOrder(const Graph& graph) {
  absl::flat_hash_map<absl::string_view, const Node*> producers;
  for (const Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) producers.emplace(output, &node);
  }
  producers.erase("");
  std::vector<const Node*> order;
  absl::flat_hash_set<const Node*> seen;
  // The flag says that the node's sources have been placed.
  std::vector<std::pair<const Node*, bool>> pending;
  for (size_t i = graph.nodes.size(); i-- > 0;) pending.emplace_back(&graph.nodes[i], false);
  while (!pending.empty()) {
    const auto [node, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) order.push_back(node);
    if (!seen.insert(node).second) continue;
    pending.emplace_back(node, true);
    std::vector<absl::string_view> reads;
    CollectReads(*node, reads);
    for (const absl::string_view name : reads) {
      if (const auto source = producers.find(name); source != producers.end())
        pending.emplace_back(source->second, false);
    }
  }
  return order;
}

}  // namespace planish::onnx
