#include "graph/weight_files.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/weight_file.h"

namespace planish {

void MoveConstantsToFiles(Module& module) {
  // Each original was there from the start, so no two that differ have one address.
  absl::flat_hash_map<std::pair<const void*, TensorType>, Tensor> moved;
  for (Graph* graph : module.Graphs()) {
    for (Node* node : graph->Operations()) {
      if (!node->Has(kConstant)) continue;
      const Tensor& value = *node->output()->constant();
      const std::pair<const void*, TensorType> key(value.raw(), {value.dtype(), {value.size()}});
      const auto known = moved.find(key);
      Tensor copy = known != moved.end() ? known->second : InWeightFile(value);
      if (copy.raw() == value.raw()) continue;
      moved.try_emplace(key, copy);
      node->mutable_attrs().Set("value", copy.Reshaped(value.shape()));
    }
  }
}

std::vector<Tensor> ConstantsInFiles(const Module& module) {
  std::vector<Tensor> constants;
  for (const Graph* graph : module.Graphs()) {
    for (const Node& node : *graph) {
      if (node.Has(kConstant) && IsInWeightFile(*node.output()->constant()))
        constants.push_back(*node.output()->constant());
    }
  }
  return constants;
}

void DropPagesUnlessUsed(absl::Span<const Tensor> weights, const Module& module) {
  if (weights.empty()) return;
  absl::flat_hash_set<const void*> used;
  for (const Tensor& constant : ConstantsInFiles(module)) used.insert(constant.owner().get());
  for (const Tensor& tensor : weights) {
    if (!used.contains(tensor.owner().get())) DropPages(tensor);
  }
}

}  // namespace planish
