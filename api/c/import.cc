// TF_GraphImportGraphDef and its kin.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "api/c/shared_graph.h"
#include "api/c/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "ops/builtin_ops.h"

struct TF_ImportGraphDefOptions {
  std::string prefix;
  std::vector<std::pair<std::string, int>> outputs;
  std::vector<std::string> operations;
  std::vector<planish::c::InputMapping> mappings;
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
};

namespace planish::c {
namespace {

// An `index` below 0 asks only for the node.
absl::Status CheckReturned(const Graph& graph, const std::string& name, int index) {
  const auto node = std::ranges::find(graph, name, &Node::name);
  if (node == graph.end() || graph.IsBoundary(*node))
    return InvalidArgument("the GraphDef has no node '", name, "' to return");
  if (index >= node->num_outputs())
    return InvalidArgument("node '", name, "' has no output ", index);
  return absl::OkStatus();
}

absl::StatusOr<TF_ImportGraphDefResults> ImportInto(SharedGraph& graph, const TF_Buffer* graph_def,
                                                    const TF_ImportGraphDefOptions& options) {
  ModelSource source;
  ASSIGN_OR_RETURN(Module module, WithContext(ParseGraphDef(std::string(BytesOf(graph_def)),
                                                            BuiltinOps(), &source.output_shapes),
                                              "the GraphDef"));
  for (const auto& [name, index] : options.outputs)
    RETURN_IF_ERROR(CheckReturned(module.main, name, index));
  for (const std::string& name : options.operations)
    RETURN_IF_ERROR(CheckReturned(module.main, name, -1));
  std::string prefix = options.prefix;
  if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
  RETURN_IF_ERROR(graph.Import({{std::move(module)}, std::move(source)}, prefix, options.mappings));
  TF_ImportGraphDefResults results;
  for (const auto& [name, index] : options.outputs) {
    TF_Output& output = results.outputs.emplace_back(TF_Output{graph.Find(prefix + name), index});
    for (const InputMapping& mapping : options.mappings) {
      if (mapping.node == name && mapping.index == index) output = mapping.replacement;
    }
  }
  for (const std::string& name : options.operations)
    results.operations.push_back(graph.Find(prefix + name));
  return results;
}

}  // namespace
}  // namespace planish::c

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() { return new TF_ImportGraphDefOptions; }
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  options->prefix = prefix;
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* /*options*/,
                                              const char* /*device*/) {}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                             int index, TF_Output replacement) {
  std::erase_if(options->mappings,
                [&](const auto& old) { return old.node == name && old.index == index; });
  options->mappings.push_back({name, index, replacement});
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                             int index) {
  options->outputs.emplace_back(name, index);
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return static_cast<int>(options->outputs.size());
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* name) {
  options->operations.emplace_back(name);
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return static_cast<int>(options->operations.size());
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  return planish::c::Reported(status, [&]() -> absl::StatusOr<TF_ImportGraphDefResults*> {
    ASSIGN_OR_RETURN(
        TF_ImportGraphDefResults made,
        planish::c::ImportInto(*graph->shared, graph_def,
                               options != nullptr ? *options : TF_ImportGraphDefOptions()));
    return new TF_ImportGraphDefResults(std::move(made));
  });
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  delete TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int num_outputs,
                                             TF_Status* status) {
  if (num_outputs != TF_ImportGraphDefOptionsNumReturnOutputs(options))
    return TF_SetStatus(status, TF_INVALID_ARGUMENT,
                        "the options return another number of outputs");
  const std::unique_ptr<TF_ImportGraphDefResults> results(
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status));
  if (results != nullptr) std::ranges::copy(results->outputs, outputs);
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs) {
  *count = static_cast<int>(results->outputs.size());
  *outputs = results->outputs.data();
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** operations) {
  *count = static_cast<int>(results->operations.size());
  *operations = results->operations.data();
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }
