#include "api/edit/text.h"

#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "graph/text/parser.h"
#include "ops/lower.h"
#include "passes/prepare/restore_names.h"
#include "runtime/exec/kernel_evaluator.h"

namespace planish::edit {
namespace {

// A result without a name gets its value's.
void NameResults(Graph& graph) {
  const ValueList values(graph.results().begin(), graph.results().end());
  const std::vector<std::string> names = graph.result_names();
  graph.KeepResults(std::vector(values.size(), false));
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string own = absl::StrCat(values[i]->node()->name(), ":", values[i]->index());
    graph.AddResult(names[i].empty() ? own : names[i], values[i]);
  }
}

}  // namespace

absl::StatusOr<LoadedModel> ModelFromText(absl::string_view text, const OpRegistry& ops,
                                          const LoadOptions& options) {
  ASSIGN_OR_RETURN(Module module, ParseModule(text, ops));
  if (module.producer_version == 0) module.producer_version = kGraphDefVersion;
  NameResults(module.main);
  const OptimizerOptions defaults;
  const KernelEvaluator evaluator;
  const LoweringOracle oracle;
  const PipelineContext pipeline{defaults, evaluator, oracle};
  PassContext context(pipeline, kRestoreNamesPass);
  RETURN_IF_ERROR(RestoreNames(module, context).status());
  module.main.ClearResults();
  LoadedModel loaded{{std::move(module)}};
  loaded.model.files.allowed_folders = options.allowed_folders;
  AddInitializers(options, loaded.model);
  return loaded;
}

}  // namespace planish::edit
