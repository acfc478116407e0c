#include "passes/prepare/written_variables.h"

#include "core/status.h"
#include "graph/names.h"
#include "passes/prepare/lower_references.h"

namespace planish {

absl::StatusOr<VariableSet> FindVariablesWrittenBySignatures(const Model& model) {
  absl::flat_hash_set<absl::string_view> outputs;
  for (const auto& [key, signature] : model.signatures) {
    for (const Endpoint& output : signature.outputs) {
      outputs.insert(TensorName::Parse(output.tensor).node);
    }
    outputs.insert(signature.targets.begin(), signature.targets.end());
  }
  if (outputs.empty()) return VariableSet();
  const Module& module = model.module;
  Graph graph = module.main.Clone();
  graph.ClearResults();
  for (Node* node : graph.Operations()) {
    if (outputs.contains(node->name())) graph.AddControlResult(node);
  }
  graph.EraseUnreachable();
  RETURN_IF_ERROR(LowerReferences(module).Lower(*module.ops, graph).status());
  const CallGraph calls(module);
  return FindWrittenVariables(graph, module, calls, PassThroughs(module, calls));
}

}  // namespace planish
